import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { runOrThrow, type Place } from '../shared/run-command.ts';
import { applySplices, type SourceFile, type Splice } from '../shared/source-file.ts';
import { restore } from './prepare.ts';

/** The new text of each path; null deletes it. */
export type Change = Record<string, string | null>;

export function spliceFile(file: SourceFile, splices: readonly Splice[]): Change {
  return { [file.path]: applySplices(file.text, splices) };
}

export async function withChange<T>(place: Place, change: Change, action: () => Promise<T>): Promise<T> {
  try {
    for (const [path, text] of Object.entries(change)) {
      if (text === null) rmSync(join(place.cwd, path));
      else writeFileSync(join(place.cwd, path), text);
    }
    return await action();
  } finally {
    await restore(place);
  }
}

/** The present change as a patch, new files included. It touches the index, so call it after the contenders. */
export async function diffOf(place: Place): Promise<string> {
  await runOrThrow(['git', 'add', '--all'], place);
  return (await runOrThrow(['git', 'diff', '--cached'], place)).stdout;
}
