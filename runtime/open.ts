import type { SupervisorOptions } from './options.ts';
import { prepare } from './prepare.ts';
import type { Supervisor } from './supervisor.ts';

/** Starts no thread and no process: each actor starts when it is first needed. */
export async function createSupervisor(options: SupervisorOptions): Promise<Supervisor> {
  const { start, settings } = await prepare(options, { isOneShot: false });
  const supervisor = await start('workers');
  if (options.offer && settings.user.resident) await supervisor.offer();
  return supervisor;
}

export interface StayOptions {
  /** Called once it serves, or never will. */
  onPlaced?: () => void;
  /** Called when the state folder is deleted, as it is with the project. */
  onDeleted?: () => void;
}

/** Serves the work tree until nobody has needed that for a while. */
export async function stayResident(
  supervision: SupervisorOptions,
  { onPlaced, onDeleted }: StayOptions = {},
): Promise<void> {
  const { start, settings } = await prepare(supervision, { isOneShot: false });
  await using supervisor = await start('workers');
  if (settings.user.resident) await supervisor.offer();
  onPlaced?.();
  await (await import('./resident/summon.ts')).untilIdle(supervisor, settings, supervision.signal, onDeleted);
}
