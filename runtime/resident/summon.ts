// The resident that a hook starts: its beginning, in the hook's process, and its end, in its own.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { watch } from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Settings } from '../../actors/shared/actor.ts';
import { statOf } from '../../actors/shared/paths.ts';
import { LIMITS } from '../../machines/policy/limits.ts';
import type { Supervisor } from '../supervisor.ts';
import type { Reply } from './client.ts';
import { flawOf, placeOf } from './place.ts';
import type { Visitor } from './visit.ts';

/** It holds none of the hook's streams, for which a host would wait, and no folder of the project's. */
async function summon({ assetFolder, root, env }: Settings): Promise<void> {
  const args = [path.join(assetFolder, 'cli.cjs'), 'resident', root];
  const options = { cwd: path.parse(root).root, env, detached: true, windowsHide: true };
  const child = spawn(process.execPath, args, { ...options, stdio: ['ignore', 'pipe', 'ignore'] });
  child.on('error', () => undefined).unref();
  await once(child.stdout, 'readable', { signal: AbortSignal.timeout(LIMITS.residentStartMs) }).catch(() => undefined);
  child.stdout.destroy();
}

/** Asks; and where no resident is there, starts one and asks again. */
export async function summoning<Answer>(
  { settings }: Visitor,
  ask: () => Promise<Reply<Answer> | undefined>,
): Promise<Reply<Answer> | undefined> {
  const reply = await ask();
  const isVacant = !reply || ('miss' in reply && reply.miss === 'UNREACHABLE');
  if (!isVacant || !settings.user.resident || flawOf(placeOf(settings))) return reply;
  await summon(settings);
  return await ask();
}

/** Settles also when another resident serves, and on an abort. */
export async function untilIdle(
  supervisor: Supervisor,
  settings: Settings,
  signal: AbortSignal | undefined,
  onDeleted: (() => void) | undefined,
): Promise<void> {
  const { stateFolder, user } = settings;
  const watcher = watch(stateFolder, () => statOf(stateFolder) ?? onDeleted?.());
  using _watcher = { [Symbol.dispose]: () => watcher.close() };
  while (supervisor.idleMs < user.residentIdleMs && !signal?.aborted)
    await sleep(user.residentIdleMs - supervisor.idleMs, undefined, { signal }).catch(() => undefined);
}
