// Runs on the pool's threads.
import { readFileSync } from 'node:fs';
import type { Outline } from '../../machines/contracts/outline.ts';
import { digest } from '../shared/digest.ts';
import { hashFile, type HashedFile } from './hash-file.ts';

export { factsOf } from './baseline-facts.ts';

export interface OutlineTask {
  file: string;
  form: 'source' | 'emitted';
}

export interface OutlinedFile {
  /** Of the bytes that were parsed, which may be newer than the caller thinks. */
  digest: string;
  outline: Outline | undefined;
}

export function hashFiles(files: string[]): HashedFile[] {
  return files.map(hashFile);
}

/** Undefined for a file that has gone, or that nests too deeply to walk. */
export async function outlineFile({ file, form }: OutlineTask): Promise<OutlinedFile | undefined> {
  const { outlineOf } = await import('../shared/parsing/outline.ts');
  try {
    const bytes = readFileSync(file);
    return { digest: digest(bytes), outline: outlineOf(file, bytes.toString(), form) };
  } catch {
    return undefined;
  }
}
