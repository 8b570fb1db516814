// Keeps the code that a transformer emitted, for the verifier to parse. All threads share one copy of the same code.
import { existsSync } from 'node:fs';
import path from 'node:path';
import { publish, readText } from './unmocked.ts';

const exists = existsSync;
// oxlint-disable-next-line typescript/unbound-method -- none of them uses `this`
const { basename, dirname, sep } = path;

/** Where the code is, or the first free place for it. Comparing is cheaper than loading `node:crypto` to name it. */
export function findEmitted(log: string, source: string, code: string): { file: string; isSaved: boolean } {
  const stem = `${dirname(log)}${sep}${basename(source)}-${code.length}`;
  for (let variant = 0; ; variant++) {
    const file = `${stem}-${variant}.js`;
    if (!exists(file)) return { file, isSaved: false };
    if (readText(file) === code) return { file, isSaved: true };
  }
}

export function saveEmitted(log: string, source: string, code: string): string {
  const { file, isSaved } = findEmitted(log, source, code);
  return isSaved ? file : publish(file, Buffer.from(code));
}
