import { assign, setup } from 'xstate';
import type { Allowance, Fingerprints, Spent } from './contracts/advisor.ts';
import { messageOf } from './contracts/fault.ts';
import type { Observation } from './contracts/provider.ts';
import { effect } from './effect.ts';
import { POOL } from './policy/advisor/bounds.ts';
import { afterTurn, evidenceRoom, nextTurn, type EvidenceAmount, type Turn } from './policy/advisor/decide.ts';
import type { Ending } from './policy/advisor/outcome.ts';

export interface ConsultationInput {
  allowance: Allowance;
  spent: Spent;
  deadlineMs: number;
}

interface ConsultationContext extends ConsultationInput {
  now: Fingerprints;
  /** What the next message carries. */
  evidence: EvidenceAmount;
  ending: Ending;
  /** Too much of the deadline has gone for the provider to get a fair wait. */
  isLate: boolean;
  wasAskedInTime: boolean;
}

export interface Release {
  ending: Ending;
  /** The deadline was missed, and not through our own work. */
  blamesProvider: boolean;
}

const turnOf = ({ allowance, spent, now }: ConsultationContext): Turn => nextTurn(allowance, spent, now);
const end = (ending: Ending) =>
  ({ target: '#consultation.releasing', actions: { type: 'end', params: ending } }) as const;
const onError = {
  target: '#consultation.releasing',
  actions: { type: 'fail', params: ({ event }: { event: { error: unknown } }) => event.error },
} as const;

/** One consultation: a turn, and a follow-up where the reply asks for evidence and the budget allows it. */
export const consultationMachine = setup({
  types: {
    context: {} as ConsultationContext,
    input: {} as ConsultationInput,
    output: {} as Pick<ConsultationContext, 'ending' | 'spent'>,
    /** SENT: the provider has been handed the message. */
    events: {} as { type: 'SENT' } | { type: 'CANCEL' },
  },
  actors: {
    /** Waits to be the pool's writer, and for a lease. */
    claim: effect(),
    gather: effect<{ now: Fingerprints; isCached: boolean }>(),
    /** Answers the requests for evidence that are open, within this room. */
    collect: effect<EvidenceAmount, EvidenceAmount>(),
    exchange: effect<Observation>(),
    /** Never rejects. */
    ground: effect<{ wantsEvidence: boolean }>(),
    /** Withdraws the message, and gives back whatever was claimed. Never rejects. */
    release: effect<void, Release>(),
  },
  guards: { hasTurn: ({ context }) => 'kind' in turnOf(context) },
  delays: {
    deadline: ({ context }) => context.deadlineMs,
    fairWait: ({ context }) => context.deadlineMs * POOL.fairWaitShare,
  },
  actions: {
    end: assign((_, ending: Ending) => ({ ending })),
    fail: assign((_, error: unknown) => ({
      ending: { type: 'failed', observation: { state: 'unknown', cause: messageOf(error) } } as const,
    })),
    refuse: assign(({ context }) => {
      const turn = turnOf(context);
      return 'refusal' in turn ? { ending: { type: 'refused', reason: turn.refusal } as const } : {};
    }),
    charge: assign({
      spent: ({ context: { allowance, spent, now, evidence } }) => afterTurn(allowance, spent, now, evidence),
    }),
    noteOverdue: assign(({ context: { deadlineMs } }) => ({
      ending: {
        type: 'overdue',
        observation: { state: 'timeout', cause: `No advice came in ${deadlineMs} ms.` },
      } as const,
    })),
  },
}).createMachine({
  id: 'consultation',
  context: ({ input }) => ({
    ...input,
    now: { evidence: '', workspace: '' },
    evidence: { requests: 0, chars: 0 },
    ending: { type: 'cancelled' },
    isLate: false,
    wasAskedInTime: false,
  }),
  output: ({ context: { ending, spent } }) => ({ ending, spent }),
  initial: 'working',
  states: {
    working: {
      initial: 'queued',
      on: { CANCEL: end({ type: 'cancelled' }) },
      after: {
        fairWait: { actions: assign({ isLate: true }) },
        deadline: { target: 'releasing', actions: 'noteOverdue' },
      },
      states: {
        queued: { invoke: { src: 'claim', onDone: 'gathering', onError } },
        gathering: {
          invoke: {
            src: 'gather',
            onDone: [
              { guard: ({ event }) => event.output.isCached, ...end({ type: 'cached' }) },
              { target: 'deciding', actions: assign({ now: ({ event }) => event.output.now }) },
            ],
            onError,
          },
        },
        deciding: {
          always: [
            { guard: 'hasTurn', target: 'collecting' },
            { target: '#consultation.releasing', actions: 'refuse' },
          ],
        },
        collecting: {
          invoke: {
            src: 'collect',
            input: ({ context }) => evidenceRoom(context.spent),
            onDone: { target: 'exchanging', actions: assign({ evidence: ({ event }) => event.output }) },
            onError,
          },
        },
        exchanging: {
          entry: assign({ wasAskedInTime: ({ context }) => !context.isLate }),
          invoke: {
            src: 'exchange',
            onDone: [
              { guard: ({ event }) => event.output.state === 'ready', target: 'grounding' },
              {
                target: '#consultation.releasing',
                actions: { type: 'end', params: ({ event }) => ({ type: 'failed', observation: event.output }) },
              },
            ],
            onError,
          },
          on: { SENT: { actions: 'charge' } },
        },
        grounding: {
          invoke: {
            src: 'ground',
            onDone: [
              { guard: ({ event }) => event.output.wantsEvidence, target: 'deciding' },
              end({ type: 'answered' }),
            ],
          },
        },
      },
    },
    releasing: {
      invoke: {
        src: 'release',
        input: ({ context: { ending, wasAskedInTime } }) => ({
          ending,
          blamesProvider: ending.type === 'overdue' && wasAskedInTime,
        }),
        onDone: 'settled',
      },
    },
    settled: { type: 'final' },
  },
});
