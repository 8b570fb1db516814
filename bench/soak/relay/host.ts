import path from 'node:path';
import { Worker } from 'node:worker_threads';
import { expose, wrap } from 'comlink';
import type { SharedSettings } from '../../../actors/shared/actor.ts';
import { connect } from '../../../actors/shared/messaging.ts';
import { Kernel } from '../../../runtime/kernel/kernel.ts';
import { inWorker } from '../../../runtime/kernel/placement.ts';
import { Recording } from '../../../runtime/recording/recording.ts';
import { callerService, endpointOf, type BareCaller, type BareEcho, type Load } from './contract.ts';

/** A thread that calls another through the host's thread. */
export interface Relay extends AsyncDisposable {
  drive(load: Load): Promise<number>;
}

const threadIn = (folder: string): string => path.join(folder, 'thread.cjs');

export function openBareRelay(folder: string): Relay {
  const start = (role: string): Worker =>
    new Worker(threadIn(folder), { workerData: { role, isBare: true }, execArgv: [] });
  const [caller, echo] = [start('caller'), start('echo')];
  const [toCaller, target] = [endpointOf(caller), wrap<BareEcho>(endpointOf(echo))];
  expose({ echo: (payload) => target.echo(payload) } satisfies BareEcho, toCaller);
  const remote = wrap<BareCaller>(toCaller);
  return {
    drive: (load) => remote.drive(load),
    async [Symbol.asyncDispose]() {
      await Promise.all([caller.terminate(), echo.terminate()]);
    },
  };
}

/** The supervisor's own kernel and journal, with contracts, deadlines and mailboxes, between two actors that do nothing. */
export function openSupervisedRelay(folder: string): Relay {
  const settings = { stateFolder: folder, root: folder, cores: 1, isOneShot: false } as SharedSettings;
  const recording = new Recording(settings, undefined);
  const kernel = new Kernel({
    children: ['echo', 'caller'].map((role) => ({
      name: role,
      place: inWorker(threadIn(folder), role, { role, isBare: false }, (traced) => recording.take(traced)),
    })),
    reaperScript: '',
    label: 'relay',
    trace: recording.traceOf('supervisor'),
    onMessage: (message) => recording.sent(message),
  });
  const caller = connect(callerService, kernel.sendAs('supervisor'));
  return {
    drive: (load) => caller.drive(load),
    async [Symbol.asyncDispose]() {
      await kernel.close();
      recording.close();
    },
  };
}
