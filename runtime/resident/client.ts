import { randomUUID } from 'node:crypto';
import net from 'node:net';
import { fromCallback, fromPromise, toPromise } from 'xstate';
import { onAbort } from '../../actors/shared/abort.ts';
import type { Settings } from '../../actors/shared/actor.ts';
import { createChart } from '../../actors/shared/chart.ts';
import { isStartedByCheckOf } from '../../actors/shared/lineage.ts';
import { isTreeLocked } from '../../actors/verifier/tree-lock.ts';
import { Progress } from '../../machines/contracts/observer.ts';
import {
  ANSWERS,
  Welcome,
  type AnswerTo,
  type Card,
  type ResidentMethod,
  type ResidentRequest,
} from '../../machines/contracts/resident.ts';
import { residentChoiceMachine, type Choice } from '../../machines/resident-choice.ts';
import { differences, identityOf, proofOf } from './handshake.ts';
import { speak } from './wire.ts';

export interface Question<Method extends ResidentMethod> extends ResidentRequest {
  method: Method;
  timeoutMs: number;
  signal: AbortSignal | undefined;
  onProgress?: (progress: Progress) => void;
}

/** `differs` names what the handshake found to differ. */
export type Reply<Answer> = Choice<Answer> & { differs: string[] };

/** The verifier takes one request at a time. `why` need not wait for it, and a check of this work tree must not, whoever runs that. */
async function suitsResident(method: ResidentMethod, root: string, isVerifying: boolean): Promise<boolean> {
  if (method !== 'verify') return method !== 'why' || !isVerifying;
  return !((isVerifying || (await isTreeLocked(root))) && (await isStartedByCheckOf(root)));
}

/** Puts one question to the resident at `address`. It rejects only for an abort. */
export async function askResident<Method extends ResidentMethod>(
  settings: Settings,
  { address, key }: Pick<Card, 'key'> & { address: string },
  { timeoutMs, signal, onProgress, ...request }: Question<Method>,
): Promise<Reply<AnswerTo<Method>>> {
  const socket = net.connect({ path: address });
  const connection = speak(socket);
  let differs: string[] = [];
  const machine = residentChoiceMachine.provide({
    actors: {
      connection: fromCallback(({ sendBack }) => {
        socket.on('close', () => sendBack({ type: 'LOST' }));
        connection.onNotification('pulse', () => sendBack({ type: 'PULSE' }));
        return () => {
          connection.dispose();
          socket.destroy();
        };
      }),
      greet: fromPromise(async () => {
        const hello = { challenge: randomUUID(), identity: identityOf(settings) };
        const { proof, identity, isVerifying } = Welcome.parse(await connection.sendRequest('hello', hello));
        if (proof !== proofOf(key, hello.challenge)) throw new Error('This is not the resident.');
        differs = differences(hello.identity, identity);
        if (differs.length > 0) return 'MISMATCH';
        return (await suitsResident(request.method, settings.root, isVerifying)) ? 'FIT' : 'UNFIT';
      }),
      ask: fromPromise<unknown>(async () => {
        connection.onNotification('progress', (event: unknown) => onProgress?.(Progress.parse(event)));
        return ANSWERS[request.method].parse(await connection.sendRequest('call', request));
      }),
    },
  });
  const chart = createChart(settings.trace, machine, { label: request.method, input: { timeoutMs } }).start();
  using _cancellation = onAbort(signal, () => chart.send({ type: 'CANCEL' }));
  const choice = (await toPromise(chart)) as Choice<AnswerTo<Method>>;
  signal?.throwIfAborted();
  return { ...choice, differs };
}
