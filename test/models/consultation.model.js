import { consultationMachine } from '../../machines/consultation.ts';
import { NOTHING_SPENT } from '../../machines/policy/advisor/decide.ts';
import { provide, rewire } from './faults.js';

const ROLE = 'root-cause';
const THEN = { evidence: 'old', workspace: 'old' };
const NOWS = ['old', 'new'].flatMap((evidence) => ['old', 'new'].map((workspace) => ({ evidence, workspace })));

const ALLOWANCES = [
  [1, 1, 0],
  [2, 2, 1],
  [5, 3, 2],
].map(([turns, consultations, followUps]) => ({ mode: 'auto', turns, consultations, followUps, role: ROLE }));
const PASTS = [
  {},
  { consultations: 1, role: ROLE },
  { consultations: 1, followUps: 1, role: ROLE, atFollowUp: THEN, evidenceRequests: 4, evidenceChars: 24_000 },
  { consultations: 2, followUps: 1, role: 'research', atFollowUp: THEN, evidenceRequests: 6, evidenceChars: 48_000 },
  { consultations: 3, role: 'research' },
].map((past) => ({ ...NOTHING_SPENT, ...past }));

const running = ({ children }, src) => Object.entries(children).find(([, child]) => child?.src === src);

export const model = {
  chart: consultationMachine,
  inputs: ALLOWANCES.flatMap((allowance) => PASTS.map((spent) => ({ allowance, spent, deadlineMs: 1 }))),
  events({ now, memory }) {
    const [id, collect] = running(now, 'collect') ?? [];
    const [exchange] = running(now, 'exchange') ?? [];
    const done = (name, resolved, output) => ({ type: `xstate.done.actor.${name}`, resolved, output });
    return [
      { type: 'CANCEL' },
      // A collector may fill all the room that it is given, and a reply comes only to a message.
      ...(collect ? [done(id, 'collect', collect.getSnapshot().input)] : []),
      ...(exchange ? [memory.isSent ? done(exchange, 'exchange', { state: 'ready' }) : { type: 'SENT' }] : []),
    ];
  },
  effects: {
    claim: [undefined],
    gather: [...NOWS.map((now) => ({ now, isCached: false })), { now: THEN, isCached: true }],
    collect: [{ requests: 0, chars: 0 }],
    exchange: [{ state: 'degraded' }],
    ground: [true, false].map((wantsEvidence) => ({ wantsEvidence })),
    release: [undefined],
  },
  errors: { ground: [], release: [] },
  memory: {
    isLate: false,
    hadFairWait: false,
    isWriter: false,
    isSent: false,
    isCached: false,
    consultations: 0,
    followUps: 0,
    requests: 0,
    chars: 0,
  },
  remember({ input, event, started, memory }) {
    const isSent = event.type === 'SENT';
    const isFollowUp = input.spent.role === ROLE || memory.consultations > 0;
    return {
      isWriter: event.resolved === 'claim' || (memory.isWriter && !started.includes('release')),
      isSent: isSent || (memory.isSent && !started.includes('exchange')),
      isLate: memory.isLate || event.elapsed === 'fairWait',
      hadFairWait: started.includes('exchange') ? !memory.isLate : memory.hadFairWait,
      isCached: memory.isCached || event.output?.isCached === true,
      now: event.output?.now ?? memory.now,
      next: event.resolved === 'collect' ? event.output : memory.next,
      consultations: memory.consultations + Number(isSent && !isFollowUp),
      followUps: memory.followUps + Number(isSent && isFollowUp),
      requests: memory.requests + (isSent ? memory.next.requests : 0),
      chars: memory.chars + (isSent ? memory.next.chars : 0),
    };
  },
  properties: {
    'only the writer sends': ({ started, memory }) => !started.includes('exchange') || memory.isWriter,
    'a cached answer sends nothing': ({ started, memory }) => !started.includes('exchange') || !memory.isCached,
    'turns stay within the budget': ({ event, input: { allowance, spent }, memory }) => {
      const [consultations, followUps] = [
        spent.consultations + memory.consultations,
        spent.followUps + memory.followUps,
      ];
      const isWithin =
        memory.followUps > 0 ? followUps <= allowance.followUps : consultations <= allowance.consultations;
      return event.type !== 'SENT' || (isWithin && consultations + followUps <= allowance.turns);
    },
    'a second follow-up needs new verifier evidence and a changed workspace': ({ input, memory }) =>
      memory.followUps === 0 ||
      (memory.followUps === 1 &&
        (input.spent.followUps === 0 || (memory.now.evidence === 'new' && memory.now.workspace === 'new'))),
    'evidence stays within its budgets': ({ input: { spent }, memory: { next, requests, chars } }) =>
      (!next || (next.requests <= 4 && next.chars <= 24_000)) &&
      spent.evidenceRequests + requests <= 8 &&
      spent.evidenceChars + chars <= 60_000,
    'what is reported as spent is what was sent': ({ input: { spent }, now: { context }, memory }) =>
      context.spent.consultations === spent.consultations + memory.consultations &&
      context.spent.followUps === spent.followUps + memory.followUps &&
      context.spent.evidenceChars === spent.evidenceChars + memory.chars,
    'the provider is blamed for a missed deadline only if it had a fair wait': ({ event, now, started, memory }) =>
      !started.includes('release') ||
      running(now, 'release')[1].getSnapshot().input.blamesProvider ===
        (event.elapsed === 'deadline' && memory.hadFairWait),
    'all waiting is under the deadline': ({ now }) =>
      now.status === 'done' ||
      now.matches('releasing') ||
      now._nodes.some(({ after }) => after.some(({ delay }) => delay === 'deadline')),
    'every way out gives back the writer and the lease': ({ now, event }) =>
      now.status !== 'done' || event.resolved === 'release',
  },
  faults: {
    'the provider is blamed for a missed deadline only if it had a fair wait': rewire(
      'states.working.after.fairWait.actions',
    ),
    'turns stay within the budget': provide({ guards: { hasTurn: () => true } }),
    'evidence stays within its budgets': rewire('states.working.states.collecting.invoke.input', {
      requests: 4,
      chars: 24_000,
    }),
    'only the writer sends': rewire('states.working.initial', 'gathering'),
    'a cached answer sends nothing': rewire('states.working.states.gathering.invoke.onDone.0'),
    'a second follow-up needs new verifier evidence and a changed workspace': rewire(
      'states.working.states.gathering.invoke.onDone.1.actions',
    ),
    'what is reported as spent is what was sent': provide({ actions: { charge: () => {} } }),
    'all waiting is under the deadline': rewire('states.working.after'),
    'every way out gives back the writer and the lease': rewire('states.working.on.CANCEL', 'settled'),
  },
};
