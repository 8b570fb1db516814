// The entry point of every actor's thread.
import { parentPort, workerData } from 'node:worker_threads';
import type { Settings } from '../actors/shared/actor.ts';
import { link } from '../actors/shared/link.ts';
import type { Send } from '../machines/contracts/service.ts';
import { ACTORS, type ActorName } from './actors.ts';
import { answeringPings } from './kernel/placement.ts';

if (!parentPort) throw new Error('This file is started by the supervisor, as a worker thread.');
const { name, settings } = workerData as { name: ActorName; settings: Settings };
const port = parentPort;
// Messages wait in the port until the link listens. A rejection ends the thread, which the kernel sees.
void ACTORS[name].load().then(({ start }) => {
  const actor = start(settings, (message, signal) => send(message, signal));
  const send: Send = link(port, answeringPings(actor.receive));
});
