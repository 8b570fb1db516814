// Taken before any test runs, so that no mock misleads the recorder and no spy counts its calls.
import fs from 'node:fs';
import { threadId } from 'node:worker_threads';

export const { accessSync, realpathSync, statSync } = fs;
// oxlint-disable-next-line typescript/unbound-method -- it does not use `this`
export const { cwd } = process;
const { pid } = process;
// oxlint-disable-next-line typescript/unbound-method -- it does not use `this`
const now = process.hrtime.bigint;
const { closeSync, fstatSync, linkSync, openSync, readFileSync, readSync, writeSync } = fs;

function withOpen<T>(file: string, flags: string, use: (descriptor: number) => T): T {
  const descriptor = openSync(file, flags);
  try {
    return use(descriptor);
  } finally {
    closeSync(descriptor);
  }
}

/** The start of a file, or all of it. `readFileSync` would go through the public functions. */
export function readStart(file: string, length?: number): Buffer {
  return withOpen(file, 'r', (descriptor) => {
    const bytes = Buffer.allocUnsafeSlow(length ?? fstatSync(descriptor).size);
    return bytes.subarray(0, readSync(descriptor, bytes, 0, bytes.length, 0));
  });
}

/** With this encoding, Node reads in one native call. */
export function readText(file: string): string {
  return readFileSync(file, 'utf8');
}

/** Makes `file` appear whole or not at all, and returns a file that holds these bytes, whoever won the name. */
export function publish(file: string, bytes: Buffer): string {
  const own = `${file}.${pid}-${threadId}-${now()}.js`;
  withOpen(own, 'wx', (descriptor) => {
    for (let written = 0; written < bytes.length;) written += writeSync(descriptor, bytes, written);
  });
  try {
    // Unlike a rename, a link never replaces what another thread has just put there.
    linkSync(own, file);
    return file;
  } catch {
    return own;
  }
}
