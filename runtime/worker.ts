// The entry point of every actor's thread.
import { parentPort, workerData } from 'node:worker_threads';
import type { SharedSettings } from '../actors/shared/actor.ts';
import { link } from '../actors/shared/link.ts';
import { connect } from '../actors/shared/messaging.ts';
import { runProgramsThrough } from '../actors/shared/program.ts';
import { inBatches, openTrace } from '../actors/shared/trace.ts';
import { processesService } from '../machines/contracts/processes.ts';
import type { Send } from '../machines/contracts/service.ts';
import { ACTORS, type ActorName } from './actors.ts';
import { answeringPings } from './kernel/placement.ts';

if (!parentPort) throw new Error('This file is started by the supervisor, as a worker thread.');
const { name, settings, isInspected } = workerData as {
  name: ActorName;
  settings: SharedSettings;
  isInspected: boolean;
};
const port = parentPort;
const trace = openTrace(
  name,
  isInspected,
  inBatches((traced) => port.postMessage({ traced })),
);
// Messages wait in the port until the link listens. A rejection ends the thread, which the kernel sees.
void ACTORS[name].load().then(({ start }) => {
  const actor = start({ ...settings, trace }, (message, signal) => send(message, signal));
  const send: Send = link(port, answeringPings(actor.receive)).send;
  runProgramsThrough(connect(processesService, send).run);
});
