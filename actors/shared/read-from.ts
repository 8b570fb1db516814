import { closeSync, fstatSync, openSync, readSync } from 'node:fs';

/** The bytes of a file from `offset` on; a negative offset counts from its end. */
export function readFrom(file: string, offset: number, mostBytes = Infinity): Buffer {
  const descriptor = openSync(file, 'r');
  try {
    const { size } = fstatSync(descriptor);
    const start = offset < 0 ? Math.max(0, size + offset) : offset;
    const bytes = Buffer.alloc(Math.min(mostBytes, Math.max(0, size - start)));
    return bytes.subarray(0, readSync(descriptor, bytes, 0, bytes.length, start));
  } finally {
    closeSync(descriptor);
  }
}
