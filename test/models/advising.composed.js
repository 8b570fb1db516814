// Two consultations compete for the one writer, a lease and the provider, each with a conversation of its own.
import { assign } from 'xstate';
import { consultationMachine } from '../../machines/consultation.ts';
import { conversationMachine } from '../../machines/conversation.ts';
import { governorMachine } from '../../machines/governor.ts';
import { ROTATION } from '../../machines/policy/advisor/bounds.ts';
import { NOTHING_SPENT } from '../../machines/policy/advisor/decide.ts';
import { providerMachine } from '../../machines/provider.ts';
import { sessionPoolMachine } from '../../machines/session-pool.ts';
import { compose } from './composed.js';
import { inChart, provide, rewire } from './faults.js';

/** Cancellations, timers, failures and rivals, in all. */
const MISHAPS = 2;
const TURNS = { a: 2, b: 1 };
const SESSIONS = Object.keys(TURNS);
const READY = { state: 'ready', cause: '' };
const DOWN = { state: 'unavailable', cause: '' };
const REPLIES = [0, ROTATION.chars].map((chars) => ({ ...READY, growth: { chars, tokens: 0 } }));

const claimOf = (id) => ({ type: 'ACQUIRE', claim: { id, holder: id, class: 'MODEL_CHILD', width: 1 } });
const writes = (system, id) => system.at('pool').context.writers.some((writer) => writer.id === id);
const holds = (system, id) => system.at('governor').context.held.some((lease) => lease.id === id);
const isSending = (system, id) => system.running(`conversation ${id}`, 'send') !== undefined;
const hasJust = (system, effect) => SESSIONS.filter((id) => system.started.includes(`conversation ${id}.${effect}`));
const post = ({ facts }, message) => (facts.mail = [...facts.mail, message]);
const note = ({ facts }, id, news) => (facts[id] = { ...facts[id], ...news });
const observe = ({ facts }, { state }) => (facts.seen = state);

function consultationMoves(system, id) {
  const [part, { hasBegun, hasAsked }, provider] = [`consultation ${id}`, system.facts[id], system.at('provider')];
  const allowance = { mode: 'auto', turns: TURNS[id], consultations: 1, followUps: 2, role: 'root-cause' };
  const isHeard = system.facts.mail.every((message) => (message.claim ?? message).id !== id);
  const ending = (effect, ...rest) => system.endings(part, effect, ...rest);
  return {
    [`${id} consults`]:
      !hasBegun &&
      (id === 'a' || system.facts.a.hasBegun) &&
      ((next) => {
        note(next, id, { hasBegun: true });
        next.start(part, { allowance, spent: NOTHING_SPENT, deadlineMs: 1 });
      }),
    [`${id} asks for a lease`]:
      system.running(part, 'claim') &&
      writes(system, id) &&
      !hasAsked &&
      ((next) => {
        note(next, id, { hasAsked: true });
        post(next, claimOf(id));
      }),
    ...ending('claim', holds(system, id) ? [undefined] : []),
    ...ending('gather', [{ now: { evidence: '', workspace: '' }, isCached: false }]),
    ...ending('collect', [{ requests: 0, chars: 0 }]),
    ...ending('exchange', provider.context.isAsked ? [] : [provider.context.latest]),
    ...ending('ground', [{ wantsEvidence: true }]),
    ...ending('release', isHeard ? [undefined] : [], (next) => next.send('pool', 'RELEASE', { id })),
    [`${id} answers`]:
      system.at(part)?.status === 'done' &&
      ((next) => {
        next.drop(part);
        note(next, id, { hasAsked: false, sent: 0 });
      }),
  };
}

function conversationMoves(system, id) {
  const [part, { asker }] = [`conversation ${id}`, system.facts];
  const { context } = system.at(part);
  const ending = (effect, ...rest) => system.endings(part, effect, ...rest);
  const isEvicted = system.running('pool', 'evict')?.input.session === id && system.at(part).hasTag('resting');
  return {
    ...ending('open', [{ state: 'ready', id: context.id === 'first' ? 'second' : 'first' }], (next) =>
      note(next, id, { open: next.facts[id].open + 1 }),
    ),
    ...ending('checkHealth', [READY]),
    ...ending('send', id === 'a' ? REPLIES : REPLIES.slice(0, 1)),
    ...ending('close', [undefined], (next) => note(next, id, { open: 0 })),
    ...system.endings('provider', 'exchange', asker === id && !context.isAsked ? [context.outcome] : [], observe),
    [`${id} is evicted`]:
      isEvicted &&
      ((next) => (next.at(part).matches('closed') ? next.resolve('pool', 'evict', id) : next.send(part, 'EVICT'))),
  };
}

function sharedMoves(system) {
  const [message, ...rest] = system.facts.mail;
  const evicted = system.running('pool', 'evict')?.input.session;
  return {
    [`the governor takes ${message?.type}`]:
      message &&
      ((next) => {
        next.facts.mail = rest;
        next.send('governor', message.type, message);
      }),
    'the rival is done':
      holds(system, 'rival') && ((next) => next.send('governor', 'HOLDER_DIED', { holder: 'rival' })),
    ...system.endings('provider', 'probe', [READY], observe),
    ...system.endings('pool', 'evict', SESSIONS.includes(evicted) ? [] : [evicted]),
  };
}

function takeSeats(system) {
  for (const id of ['x', 'y']) {
    system.send('pool', 'CLAIM', { claim: { id, session: id } });
    system.send('pool', 'RELEASE', { id });
  }
}

function mishaps(system) {
  const pool = system.at('pool');
  const each = (id) => ({
    [`${id} is cancelled`]:
      system.at(`consultation ${id}`)?.matches('working') && ((next) => next.send(`consultation ${id}`, 'CANCEL')),
    ...system.timers(`consultation ${id}`),
    ...system.timers(`conversation ${id}`),
    ...system.endings(`conversation ${id}`, 'open', [DOWN]),
    ...system.endings(`conversation ${id}`, 'send', [DOWN]),
    ...system.endings(`conversation ${id}`, 'checkHealth', [{ state: 'closed', cause: '' }]),
  });
  const all = {
    ...Object.assign({}, ...SESSIONS.map(each)),
    ...system.timers('provider', (next) => observe(next, { state: 'unknown' })),
    ...system.endings('provider', 'probe', [DOWN], observe),
    'the status is asked for':
      system.at('provider').matches({ live: { ready: 'idle' } }) && ((next) => next.send('provider', 'LOOK')),
    'a rival takes the lease':
      system.at('governor').context.held.length === 0 && ((next) => next.send('governor', 'ACQUIRE', claimOf('rival'))),
    'two other sessions take the free seats': pool.matches('idle') && pool.context.seats.length === 1 && takeSeats,
  };
  const counted = (move) => (next) => {
    next.facts.mishaps++;
    move(next);
  };
  return Object.fromEntries(Object.entries(all).map(([name, move]) => [name, move && counted(move)]));
}

const isOver = (system) => SESSIONS.every((id) => system.facts[id].hasBegun && !system.at(`consultation ${id}`));
const FRESH = { hasBegun: false, hasAsked: false, sent: 0, open: 0 };

export const model = compose({
  charts: {
    consultation: consultationMachine,
    pool: sessionPoolMachine,
    governor: governorMachine,
    provider: providerMachine,
    conversation: conversationMachine,
  },
  facts: { a: FRESH, b: FRESH, mail: [], asker: null, seen: 'unknown', mishaps: 0 },
  begin(system) {
    system.start('governor', { caps: { MODEL_CHILD: 1 } });
    for (const part of ['pool', 'provider', ...SESSIONS.map((id) => `conversation ${id}`)]) system.start(part);
  },
  moves: (system) =>
    Object.assign(
      sharedMoves(system),
      ...SESSIONS.flatMap((id) => [consultationMoves(system, id), conversationMoves(system, id)]),
      system.facts.mishaps < MISHAPS && mishaps(system),
    ),
  onStart: {
    'consultation.claim': (system, _, id) => system.send('pool', 'CLAIM', { claim: { id, session: id } }),
    'consultation.exchange'(system, _, id) {
      system.facts.asker = id;
      system.send('provider', 'ASK', { insists: false });
    },
    'consultation.release'(system, { ending, blamesProvider }, id) {
      if (blamesProvider) {
        observe(system, ending.observation);
        system.send('provider', 'OBSERVED', { observation: ending.observation });
      }
      if (system.facts[id].hasAsked) post(system, { type: 'RELEASE', id });
    },
    'provider.exchange': (system) =>
      system.send(`conversation ${system.facts.asker}`, 'SEND', { chars: 1, windowTokens: 100_000 }),
    'conversation.send'(system, _, id) {
      note(system, id, { sent: system.facts[id].sent + 1 });
      system.send(`consultation ${id}`, 'SENT');
    },
  },
  onAbort: {
    'consultation.claim': (system, id) => writes(system, id) || system.send('pool', 'RELEASE', { id }),
    'consultation.exchange': (system) => system.send('provider', 'WITHDRAW'),
    'provider.exchange'(system) {
      observe(system, { state: 'unknown' });
      system.send(`conversation ${system.facts.asker}`, 'WITHDRAW');
    },
  },
  isSettled: isOver,
  properties: {
    'nothing is sent unless the provider was observed ready': (system) =>
      hasJust(system, 'send').length === 0 || system.facts.seen === 'ready',
    'only the writer sends, and under a lease': (system) =>
      SESSIONS.every((id) => !isSending(system, id) || (writes(system, id) && holds(system, id))),
    'there is one writer at most': (system) => SESSIONS.filter((id) => writes(system, id)).length <= 1,
    'only the writer has a say about the provider': (system) =>
      SESSIONS.every(
        (id) =>
          !system.started.includes(`consultation ${id}.release`) ||
          !system.running(`consultation ${id}`, 'release').input.blamesProvider ||
          writes(system, id),
      ),
    'a conversation is closed before the next is opened': ({ facts }) => SESSIONS.every((id) => facts[id].open <= 1),
    'a rotation opens another conversation, unless its message is withdrawn': (system) =>
      SESSIONS.every((id) => {
        const [before, now] = [system.previous?.at(`conversation ${id}`), system.at(`conversation ${id}`)];
        const isWanted = system.running('provider', 'exchange') && system.facts.asker === id;
        return !before?.matches('rotating') || now.matches('rotating') || now.matches('opening') || !isWanted;
      }),
    'a session without a seat has no conversation': (system) =>
      SESSIONS.every((id) => system.facts[id].open === 0 || system.at('pool').context.seats.includes(id)),
    'turns stay within the budget': ({ facts }) => SESSIONS.every((id) => facts[id].sent <= TURNS[id]),
    'leases stay within their cap': (system) => system.at('governor').context.held.length <= 1,
    'an answered consultation holds nothing': (system) =>
      SESSIONS.every((id) => system.at(`consultation ${id}`) || !(holds(system, id) || writes(system, id))),
  },
  faults: {
    'nothing is sent unless the provider was observed ready': inChart(
      'provider',
      rewire('states.live.states.unknown.on.ASK.target', 'ready'),
    ),
    'only the writer sends, and under a lease': inChart(
      'provider',
      rewire('states.live.states.ready.states.exchanging.on.WITHDRAW'),
    ),
    'there is one writer at most': inChart(
      'pool',
      rewire('states.writing.always', { guard: 'someoneWaits', actions: 'grant' }),
    ),
    'only the writer has a say about the provider': inChart(
      'consultation',
      rewire('states.working.entry', assign({ wasAskedInTime: true })),
    ),
    'a conversation is closed before the next is opened': inChart(
      'conversation',
      rewire('states.rotating', { always: 'opening' }),
    ),
    'a rotation opens another conversation, unless its message is withdrawn': inChart(
      'conversation',
      rewire('states.rotating.exit', assign({ isAsked: false })),
    ),
    'a session without a seat has no conversation': inChart(
      'pool',
      rewire('states.idle.always.0', {
        guard: 'lacksSeat',
        actions: { type: 'unseat', params: ({ context }) => context.seats[0] },
      }),
    ),
    'turns stay within the budget': inChart('consultation', provide({ actions: { charge: () => {} } })),
    'leases stay within their cap': inChart(
      'governor',
      rewire(
        'states.open.on.ACQUIRE.actions',
        assign({ held: ({ context, event }) => [...context.held, event.claim] }),
      ),
    ),
    'an answered consultation holds nothing': inChart('consultation', rewire('states.working.on.CANCEL', 'settled')),
  },
});
