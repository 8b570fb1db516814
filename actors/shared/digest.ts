import { createHash, hash } from 'node:crypto';
import { closeSync, openSync, readSync } from 'node:fs';

/** 132 bits of SHA-256, in characters that are safe in a file name. */
const LENGTH = 22;
const CHUNK_BYTES = 256 * 1024;

export function digest(content: string | Uint8Array): string {
  return hash('sha256', content, 'base64url').slice(0, LENGTH);
}

let chunk: Buffer | undefined;

/** Equal to `digest` of the file's bytes, in constant memory. */
export function digestFile(file: string): string {
  chunk ??= Buffer.allocUnsafe(CHUNK_BYTES);
  const hasher = createHash('sha256');
  const descriptor = openSync(file, 'r');
  try {
    for (let size; (size = readSync(descriptor, chunk)) > 0;) hasher.update(chunk.subarray(0, size));
  } finally {
    closeSync(descriptor);
  }
  return hasher.digest('base64url').slice(0, LENGTH);
}

export function digestOfList(items: string[]): string {
  return digest(items.join('\0'));
}
