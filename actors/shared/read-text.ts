import { readFileSync, statSync } from 'node:fs';

/** Without a byte-order mark. Undefined where there is no such file; any other failure throws. */
export function readText(path: string): string | undefined {
  return isFile(path) ? new TextDecoder().decode(readFileSync(path)) : undefined;
}

function isFile(path: string): boolean {
  try {
    // Most probes miss, and a thrown error costs ten times the system call.
    return statSync(path, { throwIfNoEntry: false })?.isFile() ?? false;
  } catch {
    return false;
  }
}
