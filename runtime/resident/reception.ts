import { randomUUID } from 'node:crypto';
import type { Socket } from 'node:net';
import { LRUCache } from 'lru-cache';
import type { MessageConnection } from 'vscode-jsonrpc/node';
import { Fault } from '../../machines/contracts/fault.ts';
import {
  Hello,
  ResidentRequest,
  type Identity,
  type ResidentMethod,
  type Welcome,
} from '../../machines/contracts/resident.ts';
import { Nudge } from '../../machines/contracts/session.ts';
import { LIMITS } from '../../machines/policy/limits.ts';
import type { Session } from '../session/session.ts';
import { handlersFor, type Handlers, type Residence } from './handlers.ts';
import { differences, identityOf, proofOf } from './handshake.ts';
import { speak } from './wire.ts';

/** Answers callers. A connection carries a handshake and one request, which ends when the connection does. */
export class Reception {
  readonly key = randomUUID();
  readonly #residence: Residence;
  readonly #identity: Identity;
  readonly #handlers: Handlers;
  readonly #callers = new Set<Socket>();
  /** Those that hooks have brought here, each with its latest caller's environment. */
  readonly #sessions = new LRUCache<string, Session>({ max: LIMITS.residentCallers });
  #served = 0;
  #calls = 0;
  #usedAtMs = performance.now();

  constructor(residence: Residence) {
    this.#residence = residence;
    this.#identity = identityOf(residence.host.settings);
    this.#handlers = handlersFor(
      residence,
      () => this.#served,
      (session) => this.#sessions.set(session.id, session),
    );
  }

  get idleMs(): number {
    return this.#calls > 0 || this.#residence.isVerifying() ? 0 : performance.now() - this.#usedAtMs;
  }

  admit(socket: Socket): void {
    // The deadline of a request keeps the host alive; a mere connection must not.
    this.#callers.add(socket.unref());
    const hungUp = new AbortController();
    const connection = speak(socket);
    socket.on('close', () => {
      this.#callers.delete(socket);
      hungUp.abort();
    });
    const hear = (given: unknown): boolean => {
      const nudge = Nudge.parse(given);
      const session = this.#sessions.get(nudge.session);
      if (session) this.#usedAtMs = performance.now();
      void session?.hear(nudge);
      return session !== undefined;
    };
    connection.onRequest('nudge', hear);
    connection.onNotification('nudge', (given: unknown) => void hear(given));
    connection.onRequest('hello', (given: unknown): Welcome => {
      const { challenge, identity } = Hello.parse(given);
      if (differences(this.#identity, identity).length === 0)
        connection.onRequest('call', (request: unknown) => this.#answer(connection, request, hungUp.signal));
      return {
        proof: proofOf(this.key, challenge),
        identity: this.#identity,
        isVerifying: this.#residence.isVerifying(),
      };
    });
  }

  dismissAll(): void {
    for (const socket of this.#callers) socket.destroy();
  }

  async #answer(connection: MessageConnection, given: unknown, signal: AbortSignal): Promise<unknown> {
    const request = ResidentRequest.parse(given);
    const method = request.method as ResidentMethod;
    if (!Object.hasOwn(this.#handlers, method)) throw new Fault('BAD_MESSAGE', `There is no call named ${method}.`);
    const notify = (name: string, value: object): void => {
      // The library throws once the other side has gone, which is just before the signal aborts.
      void (async () => await connection.sendNotification(name, value))().catch(() => undefined);
    };
    const pulse = setInterval(() => notify('pulse', {}), LIMITS.residentPulseMs).unref();
    this.#calls++;
    try {
      const answer = await this.#handlers[method](request, {
        signal,
        onProgress: (event) => notify('progress', event),
      });
      if (method !== 'status') this.#served++;
      return answer;
    } finally {
      clearInterval(pulse);
      this.#calls--;
      if (method !== 'status') this.#usedAtMs = performance.now();
    }
  }
}
