import { assign, setup } from 'xstate';
import type { RotationCause } from './contracts/advisor.ts';
import { messageOf } from './contracts/fault.ts';
import type { Observation, Setback } from './contracts/provider.ts';
import { effect } from './effect.ts';
import { ROTATION } from './policy/advisor/bounds.ts';
import { rotationCause, UNWORN, type Wear } from './policy/advisor/rotation.ts';

export interface ConversationContext {
  /** Of the conversation that is open, or was last. */
  id: string | undefined;
  wear: Wear;
  /** Why the one before it ended, until a reply shows that the resume capsule has arrived. */
  rotation: RotationCause | undefined;
  isAsked: boolean;
  /** How the latest message fared. */
  outcome: Observation | undefined;
}

/** `chars` were added to the conversation, and `tokens` is all that it now holds. Absent where no reply came. */
export type Delivery = Observation & { growth?: Pick<Wear, 'chars' | 'tokens'> };

type ConversationEvent =
  | { type: 'SEND'; chars: number; windowTokens: number }
  | { type: 'WITHDRAW' }
  | { type: 'EVICT' };

const NOT_DISTINCT: Setback = { state: 'degraded', cause: 'The provider did not open a new conversation.' };
const broken = (error: unknown): Setback => ({ state: 'unavailable', cause: messageOf(error) });

/** One session's conversation, and those that replace it. */
export const conversationMachine = setup({
  types: { context: {} as ConversationContext, events: {} as ConversationEvent },
  actors: {
    open: effect<{ state: 'ready'; id: string } | Setback>(),
    /** Read-only. */
    checkHealth: effect<Observation>(),
    /** With a `rotation`, the message carries the resume capsule. */
    send: effect<Delivery, Pick<ConversationContext, 'rotation'>>(),
    /** Never rejects. */
    close: effect(),
  },
  guards: {
    isAsked: ({ context }) => context.isAsked,
    isWorn: ({ context, event }) =>
      event.type === 'SEND' && rotationCause(context.wear, event.chars, event.windowTokens) !== undefined,
    // Nobody knows whether its first message arrived, and a second capsule must not follow it.
    wasNeverAnswered: ({ context }) => context.wear.turns === 0,
  },
  delays: { idle: ROTATION.idleMs },
  actions: {
    noteAsked: assign({ isAsked: true, outcome: undefined }),
    settle: assign((_, outcome: Observation | undefined) => ({ isAsked: false, outcome })),
    endFor: assign((_, rotation: RotationCause | undefined) => ({ rotation })),
    noteDelivery: assign(({ context: { wear, rotation } }, { growth, ...outcome }: Delivery) => ({
      isAsked: false,
      outcome,
      rotation: growth ? undefined : rotation,
      wear: {
        turns: wear.turns + Number(growth !== undefined),
        chars: wear.chars + (growth?.chars ?? 0),
        tokens: growth?.tokens ?? wear.tokens,
        errors: wear.errors + Number(outcome.state !== 'ready'),
      },
    })),
  },
}).createMachine({
  id: 'conversation',
  context: { id: undefined, wear: UNWORN, rotation: undefined, isAsked: false, outcome: undefined },
  initial: 'closed',
  on: { SEND: { actions: 'noteAsked' }, WITHDRAW: { actions: { type: 'settle', params: undefined } } },
  states: {
    closed: { tags: 'resting', always: { guard: 'isAsked', target: 'opening' } },
    opening: {
      invoke: {
        src: 'open',
        onDone: [
          {
            guard: ({ context, event: { output } }) => output.state === 'ready' && output.id !== context.id,
            target: 'open.sending',
            actions: assign(({ event: { output } }) => ({ id: 'id' in output ? output.id : undefined, wear: UNWORN })),
          },
          {
            target: 'closing',
            actions: { type: 'settle', params: ({ event }) => ('id' in event.output ? NOT_DISTINCT : event.output) },
          },
        ],
        onError: { target: 'closing', actions: { type: 'settle', params: ({ event }) => broken(event.error) } },
      },
      on: { WITHDRAW: { target: 'closing', actions: { type: 'settle', params: undefined } } },
    },
    open: {
      initial: 'idle',
      states: {
        idle: {
          tags: 'resting',
          always: { guard: 'wasNeverAnswered', target: '#conversation.closing' },
          on: {
            SEND: [
              {
                guard: 'isWorn',
                target: '#conversation.rotating',
                actions: [
                  'noteAsked',
                  {
                    type: 'endFor',
                    params: ({ context, event }) => rotationCause(context.wear, event.chars, event.windowTokens),
                  },
                ],
              },
              { target: 'checking', actions: 'noteAsked' },
            ],
            EVICT: { target: '#conversation.closing', actions: { type: 'endFor', params: 'evicted' } },
          },
          after: { idle: { target: '#conversation.closing', actions: { type: 'endFor', params: 'idle' } } },
        },
        checking: {
          invoke: {
            src: 'checkHealth',
            onDone: [
              { guard: ({ event }) => event.output.state === 'ready', target: 'sending' },
              {
                guard: ({ event }) => event.output.state === 'closed',
                target: '#conversation.rotating',
                actions: { type: 'endFor', params: 'lost' },
              },
              { target: 'idle', actions: { type: 'noteDelivery', params: ({ event }) => event.output } },
            ],
            onError: { target: 'idle', actions: { type: 'noteDelivery', params: ({ event }) => broken(event.error) } },
          },
          on: { WITHDRAW: { target: 'idle', actions: { type: 'settle', params: undefined } } },
        },
        sending: {
          invoke: {
            src: 'send',
            input: ({ context: { rotation } }) => ({ rotation }),
            onDone: { target: 'idle', actions: { type: 'noteDelivery', params: ({ event }) => event.output } },
            onError: { target: 'idle', actions: { type: 'noteDelivery', params: ({ event }) => broken(event.error) } },
          },
          on: { WITHDRAW: { target: 'idle', actions: { type: 'noteDelivery', params: broken('Withdrawn.') } } },
        },
      },
    },
    rotating: { invoke: { src: 'close', onDone: 'closed' } },
    closing: { invoke: { src: 'close', onDone: 'closed' } },
  },
});
