// This and its neighbours `guard` and `glance` are in the hooks' small bundle: they must not import zod or xstate.
import { readFileSync, realpathSync } from 'node:fs';
import path from 'node:path';
import { statOf } from '../../actors/shared/paths.ts';

export interface Checkout {
  /** The top of the work tree; outside git, the project's folder. */
  top: string;
  /** The folder that holds the state of `ues`, in all its formats. */
  state: string;
  isGit: boolean;
}

export function isDisabled(env: NodeJS.ProcessEnv = process.env): boolean {
  return /^(?:1|true|yes|on)$/i.test(env.UES_DISABLE?.trim() ?? '');
}

function commonFolderOf(dotGit: string): string {
  if (statOf(dotGit)?.isDirectory()) return dotGit;
  const follow = (file: string): string =>
    path.resolve(path.dirname(file), readFileSync(file, 'utf8').replace('gitdir:', '').trim());
  const own = follow(dotGit);
  return statOf(path.join(own, 'commondir')) ? follow(path.join(own, 'commondir')) : own;
}

/** Found from the files alone, which spares starting git. */
export function checkoutAround(folder: string): Checkout {
  const start = realpathSync.native(folder);
  let withState: string | undefined;
  for (let top = start; ; top = path.dirname(top)) {
    const dotGit = path.join(top, '.git');
    if (statOf(dotGit)) return { top, state: path.join(commonFolderOf(dotGit), 'ues'), isGit: true };
    if (statOf(path.join(top, '.ues'))) withState ??= top;
    if (top === path.dirname(top)) break;
  }
  return { top: withState ?? start, state: path.join(withState ?? start, '.ues'), isGit: false };
}

/** Under the state folder. A session has a record for each work tree that it visits. FNV-1a spares loading node:crypto. */
export function recordNameOf({ top }: Checkout, session: string): string {
  let hash = 0xcbf29ce484222325n;
  for (const byte of Buffer.from(`${top}\0${session}`))
    hash = BigInt.asUintN(64, (hash ^ BigInt(byte)) * 0x100000001b3n);
  return path.join('sessions', hash.toString(36));
}
