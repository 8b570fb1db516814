import { assign, setup } from 'xstate';
import { effect, listener } from './effect.ts';
import { LIMITS } from './policy/limits.ts';

interface ServiceContext {
  /** There is room for one question: a newer one takes the place of one that waits. */
  question: 'none' | 'waiting' | 'taken';
  /** Servers lost since the last answer. */
  failures: number;
}

type ServiceEvent = { type: 'ASK' } | { type: 'READY' } | { type: 'DIED' } | { type: 'EVICT' };

const replace = { target: '#warmService.reaping', actions: 'countFailure' } as const;

/** The life of one warm service: started by a question, checked before each reuse, and ended when idle. */
export const warmServiceMachine = setup({
  types: { context: {} as ServiceContext, events: {} as ServiceEvent },
  actors: {
    /** Takes a lease and starts the server; sends READY after the handshake and DIED when it ends. */
    server: listener(),
    /** Rejects if the server is not fit for another question. */
    checkHealth: effect(),
    /** Puts the newest question to the server. */
    answer: effect(),
    /** Ends the server's processes, and then its lease. Never rejects. */
    reap: effect(),
  },
  guards: {
    isAsked: ({ context }) => context.question === 'waiting',
    keepsFailing: ({ context }) => context.failures > LIMITS.serviceRestarts,
  },
  delays: {
    startTimeout: LIMITS.serviceStartTimeoutMs,
    healthTimeout: LIMITS.serviceHealthTimeoutMs,
    answerTimeout: LIMITS.serviceAnswerTimeoutMs,
    idleTimeout: LIMITS.serviceIdleMs,
    restartWindow: LIMITS.restartWindowMs,
  },
  actions: {
    countFailure: assign(({ context: { failures, question } }) => ({
      failures: failures + 1,
      question: question === 'taken' ? 'waiting' : question,
    })),
    noteAnswer: assign(({ context: { question } }) => ({
      failures: 0,
      question: question === 'taken' ? 'none' : question,
    })),
    /** Tells whoever asked that no answer will come. */
    refuse: () => {},
  },
}).createMachine({
  id: 'warmService',
  context: { question: 'none', failures: 0 },
  initial: 'cold',
  on: { ASK: { actions: assign({ question: 'waiting' }) } },
  states: {
    cold: { always: { guard: 'isAsked', target: 'alive' }, on: { EVICT: 'evicted' } },
    alive: {
      invoke: { src: 'server' },
      initial: 'starting',
      on: { DIED: replace, EVICT: 'evicting' },
      states: {
        starting: { on: { READY: 'answering' }, after: { startTimeout: replace } },
        answering: {
          entry: assign({ question: 'taken' }),
          invoke: { src: 'answer', onDone: { target: 'idle', actions: 'noteAnswer' }, onError: replace },
          after: { answerTimeout: replace },
        },
        idle: { always: { guard: 'isAsked', target: 'checking' }, after: { idleTimeout: '#warmService.reaping' } },
        checking: {
          invoke: { src: 'checkHealth', onDone: 'answering', onError: replace },
          after: { healthTimeout: replace },
        },
      },
    },
    reaping: {
      invoke: { src: 'reap', onDone: [{ guard: 'keepsFailing', target: 'resting' }, { target: 'cold' }] },
      on: { EVICT: 'evicting' },
    },
    resting: {
      entry: ['refuse', assign({ question: 'none', failures: 0 })],
      on: { ASK: { actions: 'refuse' }, EVICT: 'evicted' },
      after: { restartWindow: 'cold' },
    },
    evicting: { invoke: { src: 'reap', onDone: 'evicted' } },
    evicted: { type: 'final', entry: 'refuse' },
  },
});
