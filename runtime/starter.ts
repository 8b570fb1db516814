// Loaded on first use: a command that the resident answers has no need of a kernel.
import type { SharedSettings } from '../actors/shared/actor.ts';
import type { StateFolder } from '../actors/shared/state-folder.ts';
import type { ActorName } from './actors.ts';
import { hostServices } from './host-services.ts';
import type { SupervisorOptions } from './options.ts';
import { Recording } from './recording/recording.ts';
import { Supervisor } from './supervisor.ts';
import { Switchboard, type Threads } from './switchboard.ts';

export interface Starter {
  /** Its supervisors share one journal. */
  start: (threads: Threads, ahead?: ActorName[]) => Supervisor;
  /** One that leaves no journal: a look at the journals must not push one of them out. */
  startUnrecorded: () => Supervisor;
}

export async function openStarter(
  options: SupervisorOptions,
  settings: SharedSettings,
  state: StateFolder,
): Promise<Starter> {
  const inspect = options.inspect && (await import('./recording/host-inspector.ts')).hostInspector(options.inspect);
  const recording = new Recording(settings, inspect);
  return {
    start(threads, ahead = []) {
      const board = new Switchboard(settings, threads, hostServices(options), recording);
      board.startAhead(ahead);
      return new Supervisor(board, state);
    },
    startUnrecorded: () =>
      new Supervisor(new Switchboard(settings, 'calling-thread', {}, new Recording(settings, inspect, false)), state),
  };
}
