// Vite turns each export into a getter, so V8's coverage tells which ones a test read, by whatever road.
import { posix } from 'node:path';
import { EVERY_EXPORT, type Outline, type Parts, type Script } from '../../contracts/outline.ts';
import { isOwnSpecifier, stemOf } from '../paths.ts';

/** The exports that may have been read. Undefined where a variable may have been reached without being named. */
export type ExportReader = (script: Script) => string[] | undefined;

/** The stem that a relative import names. */
export function targetOf(importer: string, specifier: string): string {
  return stemOf(posix.join(posix.dirname(importer), specifier));
}

/** Whether each relative import led where it says: an alias or a folder's manifest can send it elsewhere. */
function resolvedAsWritten(file: string, { imports, exports, stars }: Parts, targets: string[]): boolean {
  const stems = targets
    .map((target) => stemOf(target.replace(/^\/@fs(?=\/)/, '')))
    .filter((stem) => stem.startsWith('/'));
  return [...[...imports, ...exports].flatMap(({ from, isElided }) => (isElided ? [] : (from ?? []))), ...stars]
    .filter((specifier) => isOwnSpecifier(specifier) && !specifier.endsWith('.json'))
    .every((specifier) => stems.some((stem) => targetOf(file, specifier).endsWith(stem)));
}

export function readerOfExports(file: string, { parts }: Outline, { evaluates, vite }: Outline): ExportReader {
  if (!parts || evaluates) return () => undefined;
  if (!vite || !resolvedAsWritten(file, parts, vite.targets)) return () => [EVERY_EXPORT];
  const ends = new Map(vite.getters);
  return ({ ran }) => {
    const ranEnds = new Set<number | undefined>(ran.filter((_, index) => index % 2 === 1)).add(undefined);
    return parts.exports.map(({ name }) => name).filter((name) => ranEnds.has(ends.get(name)));
  };
}

/** What several evaluations of one module read, as a receipt holds it. */
export function joinReads(reads: (string[] | undefined)[]): string | null {
  if (!reads.every((names) => names !== undefined)) return null;
  const all = new Set(reads.flat());
  return all.has(EVERY_EXPORT) ? EVERY_EXPORT : [...all].sort().join(' ');
}
