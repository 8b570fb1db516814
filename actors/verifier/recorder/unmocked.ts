// Taken before any test runs, so that no mock misleads the recorder and no spy counts its calls.
import fs from 'node:fs';

export const { accessSync, realpathSync, statSync } = fs;
// oxlint-disable-next-line typescript/unbound-method -- it does not use `this`
export const { cwd } = process;
const { closeSync, openSync, readSync } = fs;

/** The start of a file. `readFileSync` would go through the public functions. */
export function readStart(file: string, length: number): Buffer {
  const descriptor = openSync(file, 'r');
  try {
    const bytes = Buffer.alloc(length);
    return bytes.subarray(0, readSync(descriptor, bytes));
  } finally {
    closeSync(descriptor);
  }
}
