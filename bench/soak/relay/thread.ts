// Either end of either relay.
import { parentPort, workerData } from 'node:worker_threads';
import { expose, wrap } from 'comlink';
import { link } from '../../../actors/shared/link.ts';
import { connect, serve } from '../../../actors/shared/messaging.ts';
import type { Send } from '../../../machines/contracts/service.ts';
import { answeringPings } from '../../../runtime/kernel/placement.ts';
import { callerService, drive, echoService, endpointOf, PAYLOAD, type BareCaller, type BareEcho } from './contract.ts';

if (!parentPort) throw new Error('This file is started as a worker thread.');
const { role, isBare } = workerData as { role: 'caller' | 'echo'; isBare: boolean };

if (isBare) {
  const endpoint = endpointOf(parentPort);
  const relay = wrap<BareEcho>(endpoint);
  const api: BareCaller & BareEcho = {
    echo: (payload) => payload,
    drive: (load) => drive(() => relay.echo(PAYLOAD), load),
  };
  expose(api, endpoint);
} else {
  const peer = connect(echoService, (message, signal) => send(message, signal));
  const receive =
    role === 'echo'
      ? serve(echoService, { echo: (payload) => payload })
      : serve(callerService, { drive: (load) => drive(() => peer.echo(PAYLOAD), load) });
  const send: Send = link(parentPort, answeringPings(receive)).send;
}
