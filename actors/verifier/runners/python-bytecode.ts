import { rmSync } from 'node:fs';
import path from 'node:path';
import { statOf } from '../../shared/paths.ts';
import { readFrom } from '../../shared/read-from.ts';

const NOT_THE_PROJECTS = ['**/{.git,node_modules,site-packages}', '**/target/{debug,release}'];
/** What Python and pytest add to a module's name. */
const TAG = /\.[a-z]+-?\d+(?:-pytest-.*|\.opt-\d)?\.pyc$/;
/** Where the header holds the source's mtime, in seconds. */
const MTIME_OFFSET = 8;
/** The longest that it takes from reading a source to writing its bytecode. */
const COMPILE_MS = 2000;

function mayBeStale(file: string): boolean {
  const source = statOf(path.join(file, '../..', path.basename(file).replace(TAG, '.py')));
  const compiled = statOf(file);
  if (!source || !compiled || source.ctimeMs < compiled.mtimeMs - COMPILE_MS) return false;
  return readFrom(file, MTIME_OFFSET, 4).readUInt32LE() === Math.floor(source.mtimeMs / 1000);
}

/**
 * Python trusts bytecode on its source's size and the whole seconds of its mtime. After a second edit within one second
 * it would run the old code, and the pass would be kept for the new.
 */
export async function removeStaleBytecode(root: string): Promise<void> {
  const { glob } = await import('tinyglobby');
  const options = { cwd: root, ignore: NOT_THE_PROJECTS, absolute: true, dot: true, followSymbolicLinks: false };
  for (const file of await glob('**/__pycache__/*.pyc', options)) {
    try {
      if (mayBeStale(file)) rmSync(file);
    } catch {
      // It is cut short or gone, so Python will not use it; or it is another user's.
    }
  }
}
