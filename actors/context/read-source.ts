import path from 'node:path';
import { Fault } from '../../machines/contracts/fault.ts';
import { holdsPrivateKey } from '../../machines/policy/secret-files.ts';
import { contain } from '../shared/containment.ts';
import { statOf } from '../shared/paths.ts';
import { readShowable } from './search/read-text.ts';

export interface Source {
  /** POSIX, from the root. */
  path: string;
  text: string;
}

export function containedPath(root: string, target: string): string {
  const contained = contain(root, target);
  if ('refusal' in contained) throw new Fault('BAD_OPTION', contained.refusal);
  return contained.path;
}

/** A file that a caller has named. Throws the reason why it cannot or must not be shown. */
export function readSource(root: string, target: string): Source {
  const file = containedPath(root, target);
  const text = readShowable(root, file);
  if (text === undefined) {
    const stats = statOf(path.join(root, file));
    const why = stats ? (stats.isFile() ? 'is binary, too large or unreadable' : 'is not a file') : 'does not exist';
    throw new Fault('BAD_OPTION', `${file} ${why}.`);
  }
  // A range from the middle of a key would not be known for a secret.
  if (holdsPrivateKey(text)) throw new Fault('BAD_OPTION', `${file} holds a private key.`);
  return { path: file, text };
}

/** A line of a file is shown whole or not at all, since an agent may edit by it. */
export function lineWithin(line: string, maxChars: number): string {
  return line.length > maxChars ? `(a line of ${line.length} characters)` : line;
}
