import path from 'node:path';
import type { Settings } from '../../shared/actor.ts';
import { digest } from '../../shared/digest.ts';
import { fromRoot } from '../../shared/paths.ts';
import { readJsonObject } from '../../shared/read-json-object.ts';

/** The same in every clone: a shallow one has no first commit, and a remote has several spellings. */
export function projectIdOf({ root, gitTop = root }: Settings): string {
  const manifest = readJsonObject(path.join(root, 'package.json'));
  return digest(
    JSON.stringify([manifest && 'values' in manifest ? manifest.values.name : null, fromRoot(gitTop, root)]),
  );
}
