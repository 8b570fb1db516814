// The entry point of every actor's thread.
import { parentPort, workerData } from 'node:worker_threads';
import type { Settings } from '../actors/shared/actor.ts';
import { link } from '../actors/shared/link.ts';
import type { Send } from '../machines/contracts/service.ts';
import { ACTORS, type ActorName } from './actors.ts';
import { answeringPings } from './kernel/placement.ts';

if (!parentPort) throw new Error('This file is started by the supervisor, as a worker thread.');
const { name, settings } = workerData as { name: ActorName; settings: Settings };
const { start } = await ACTORS[name].load();
const actor = start(settings, (message, signal) => send(message, signal));
const send: Send = link(parentPort, answeringPings(actor.receive));
