import { readFileSync } from 'node:fs';
import { statOf } from './paths.ts';

/** UTF-8, without a byte-order mark. Undefined where there is no such file; any other failure throws. */
export function readText(path: string): string | undefined {
  return statOf(path)?.isFile() ? new TextDecoder().decode(readFileSync(path)) : undefined;
}
