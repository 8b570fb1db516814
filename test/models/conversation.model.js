import { conversationMachine } from '../../machines/conversation.ts';
import { ROTATION } from '../../machines/policy/advisor/bounds.ts';
import { provide, rewire } from './faults.js';

const WINDOW = 100_000;
const SEND = { type: 'SEND', chars: 3000, windowTokens: WINDOW };
const answer = (state, chars, tokens) => ({ state, cause: '', growth: { chars, tokens } });
// Worded as a rejection is, so that the two lead to the same states.
const failure = (state) => ({ state, cause: 'an error' });
const NEW = { turns: 0, chars: 0, tokens: 0, errors: 0, capsules: 0 };

const carriesCapsule = ({ now }) =>
  Object.values(now.children).some(
    (child) => child?.src === 'send' && child.getSnapshot().input.rotation !== undefined,
  );
const sends = ({ started }) => started.includes('send');

export const model = {
  chart: conversationMachine,
  events: ({ now }) => [now.context.isAsked ? { type: 'WITHDRAW' } : SEND, { type: 'EVICT' }],
  effects: {
    open: [{ state: 'ready', id: 'a' }, { state: 'ready', id: 'b' }, failure('unavailable')],
    checkHealth: ['ready', 'closed', 'unavailable'].map(failure),
    send: [
      answer('ready', 0, 0),
      answer('ready', ROTATION.chars, 0),
      answer('ready', 0, WINDOW),
      failure('unavailable'),
    ],
    close: [undefined],
  },
  errors: { close: [] },
  memory: { ...NEW, open: 0, id: undefined, isFit: false, isRepeat: false, owesCapsule: false },
  remember(step) {
    const { event, memory } = step;
    const { state, id, growth } = event.output ?? {};
    const opened = event.resolved === 'open' && state === 'ready';
    const closed = event.resolved === 'close';
    const wear = opened || closed ? NEW : memory;
    const hasEnded = ['send', 'checkHealth'].includes(event.resolved ?? event.rejected);
    const owesCapsule = closed ? memory.owesCapsule || memory.turns > 0 : memory.owesCapsule && !growth;
    return {
      turns: wear.turns + Number(growth !== undefined),
      chars: wear.chars + (growth?.chars ?? 0),
      tokens: growth?.tokens ?? wear.tokens,
      errors: wear.errors + Number(hasEnded && state !== 'ready'),
      capsules: wear.capsules + Number(sends(step) && carriesCapsule(step)),
      open: closed ? 0 : memory.open + Number(opened),
      id: opened && sends(step) ? id : memory.id,
      isRepeat: opened && id === memory.id,
      isFit: opened || (event.resolved === 'checkHealth' && state === 'ready'),
      owesCapsule,
    };
  },
  isSettled: ({ now, memory }) => now.matches('closed') && memory.open === 0,
  properties: {
    'one conversation is closed before the next is opened': ({ started, memory }) =>
      !started.includes('open') || memory.open === 0,
    'a new conversation is distinct from the last': (step) => !sends(step) || !step.memory.isRepeat,
    'a message goes to a conversation that is new, or was just seen to be well': (step) =>
      !sends(step) || step.memory.isFit,
    'the capsule goes to a successor, and to no other': (step) =>
      !sends(step) || carriesCapsule(step) === step.memory.owesCapsule,
    'a conversation gets the capsule once': ({ memory }) => memory.capsules <= 1,
    'a worn conversation gets no message': (step) => {
      const { turns, chars, tokens, errors } = step.memory;
      return (
        !sends(step) ||
        (turns < ROTATION.turns && chars < ROTATION.chars && errors < ROTATION.errors && tokens < WINDOW)
      );
    },
    'an idle conversation is closed': ({ event, started }) => !event.elapsed || started.includes('close'),
    'no message is left waiting': ({ now }) => !now.context.isAsked || !now.hasTag('resting'),
  },
  faults: {
    'a new conversation is distinct from the last': rewire('states.opening.invoke.onDone.0.guard'),
    'a message goes to a conversation that is new, or was just seen to be well': rewire(
      'states.opening.invoke.onDone.0.guard',
    ),
    'the capsule goes to a successor, and to no other': provide({ guards: { isWorn: () => true } }),
    'a worn conversation gets no message': provide({ guards: { isWorn: () => false } }),
    'an idle conversation is closed': rewire('states.open.states.idle.after.idle.target', '#conversation.closed'),
    'no message is left waiting': provide({ guards: { isAsked: () => false } }),

    'one conversation is closed before the next is opened': rewire('states.rotating', { always: 'opening' }),
    'a conversation gets the capsule once': provide({ guards: { wasNeverAnswered: () => false } }),
  },
};
