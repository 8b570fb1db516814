// What files held before they were changed. None of it is redacted here.
import path from 'node:path';
import { MATERIAL } from '../../machines/policy/advisor/bounds.ts';
import { isSecretFile } from '../../machines/policy/secret-files.ts';
import type { Settings } from '../shared/actor.ts';
import { sendable } from '../shared/containment.ts';
import { git, splitNul } from '../shared/git.ts';
import { statOf } from '../shared/paths.ts';

interface Blob {
  id: string;
  bytes: number;
}

/** By POSIX path from the root. */
export type Blobs = Map<string, Blob>;

export async function blobsOf(root: string, tree: string | null, signal: AbortSignal): Promise<Blobs> {
  const blobs: Blobs = new Map();
  for (const entry of tree ? splitNul(await git(root, ['ls-tree', '-r', '-l', '-z', tree], { signal })) : []) {
    const [, id, bytes, file] = /^\d+ blob (\w+) +(\d+)\t(.*)$/s.exec(entry) ?? [];
    if (id && file) blobs.set(file, { id, bytes: Number(bytes) });
  }
  return blobs;
}

/** Empty for one that is too large. */
export async function textOf(root: string, blob: Blob | undefined, signal: AbortSignal): Promise<string | undefined> {
  if (!blob || blob.bytes > MATERIAL.fileBytes) return blob && '';
  return await git(root, ['cat-file', 'blob', blob.id], { signal });
}

/** The lines of those changed files that are never sent, trimmed. A rename must not bring them out. */
export async function withheldLines(
  settings: Settings,
  blobs: Blobs,
  changed: string[],
  signal: AbortSignal,
): Promise<string[]> {
  // An ignored file that is still there is most often built from the sources, and shares their lines.
  const mayHaveMoved = (file: string): boolean => isSecretFile(file) || !statOf(path.join(settings.root, file));
  const known = changed.filter((file) => blobs.has(file) && mayHaveMoved(file));
  const verdicts = await sendable(settings, known, signal);
  const texts: string[] = [];
  for (const file of known.filter((_, at) => verdicts[at] && 'refusal' in verdicts[at]))
    texts.push((await textOf(settings.root, blobs.get(file), signal)) ?? '');
  const lines = texts.flatMap((text) => text.split('\n').map((line) => line.trim()));
  return lines.filter(({ length }) => length >= MATERIAL.movedLineChars);
}
