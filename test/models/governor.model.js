import { assign } from 'xstate';
import { governorMachine } from '../../machines/governor.ts';
import { admit, without } from '../../machines/policy/leases.ts';
import { rewire } from './faults.js';

const CAPS = { CPU_HEAVY: 2, WRITER: 1 };
const CLAIMS = [
  { id: 'outer', holder: 'verifier', class: 'CPU_HEAVY', width: 1 },
  { id: 'inner', holder: 'verifier', class: 'CPU_HEAVY', width: 2, within: 'outer' },
  { id: 'wide', holder: 'workspace', class: 'CPU_HEAVY', width: 3 },
  { id: 'narrow', holder: 'workspace', class: 'CPU_HEAVY', width: 1 },
  { id: 'write', holder: 'verifier', class: 'WRITER', width: 1 },
  { id: 'rewrite', holder: 'workspace', class: 'WRITER', width: 1 },
];

const has = (claims, id) => claims.some((claim) => claim.id === id);
const claimsIn = ({ context }) => [...context.held, ...context.waiting];
const widthOf = (claim) => Math.min(CLAIMS.find(({ id }) => id === claim.id).width, CAPS[claim.class]);
const isNested = (lease, { nested }) => nested && lease.id === 'inner';

/** Counted from the requests: a nested lease has the places of its outer one, and keeps them after that one ends. */
function placesUsed({ now: { context }, memory }, leaseClass) {
  const owners = context.held.map((lease) => (isNested(lease, memory) ? 'outer' : lease.id));
  return CLAIMS.filter((claim) => claim.class === leaseClass && owners.includes(claim.id)).reduce(
    (sum, claim) => sum + widthOf(claim),
    0,
  );
}

const isEndedBy = (event, claim) => event.id === claim.id || event.holder === claim.holder;
const arrivals = ({ before, event }) => [...(before?.context.waiting ?? []), ...(event.claim ? [event.claim] : [])];

const onAcquire = (enqueue) =>
  rewire(
    'states.open.on.ACQUIRE.actions',
    assign(({ context, event }) => admit(enqueue(context, event.claim), CAPS)),
  );

export const model = {
  chart: governorMachine,
  inputs: [{ caps: CAPS }],
  events({ now }) {
    const known = claimsIn(now);
    // Ids are never used twice, and only a lease that was granted can be re-entered.
    const mayAsk = ({ id, within }) =>
      !has(known, id) && !known.some((claim) => claim.within === id) && !has(now.context.waiting, within);
    return [
      ...CLAIMS.filter(mayAsk).map((claim) => ({ type: 'ACQUIRE', claim })),
      ...known.map(({ id }) => ({ type: 'RELEASE', id })),
      ...['verifier', 'workspace'].map((holder) => ({ type: 'HOLDER_DIED', holder })),
      { type: 'DRAIN' },
    ];
  },
  memory: { nested: false, isDraining: false },
  remember: ({ event, before, now, memory }) => ({
    nested:
      event.claim?.id === 'inner' ? has(before.context.held, 'outer') : memory.nested && has(now.context.held, 'inner'),
    isDraining: memory.isDraining || event.type === 'DRAIN',
  }),
  isSettled: ({ now }) => claimsIn(now).length === 0,
  properties: {
    'leases stay within their caps': (step) => Object.keys(CAPS).every((name) => placesUsed(step, name) <= CAPS[name]),
    'nobody is overtaken within a class': (step) =>
      arrivals(step).every(
        (claim, index, queue) =>
          !has(step.now.context.held, claim.id) ||
          isNested(claim, step.memory) ||
          !queue
            .slice(0, index)
            .some(({ id, class: name }) => name === claim.class && has(step.now.context.waiting, id)),
      ),
    'those who wait keep their order': (step) =>
      arrivals(step)
        .filter(({ id }) => has(step.now.context.waiting, id))
        .every(({ id }, index) => step.now.context.waiting[index].id === id),
    're-entry never waits, and adds no width': ({ now, memory }) =>
      !memory.nested || memory.isDraining || now.context.held.find(({ id }) => id === 'inner')?.width === 1,
    'a release or a death frees its leases': ({ event, now }) =>
      !claimsIn(now).some((claim) => isEndedBy(event, claim)),
    'no other lease is taken away': ({ event, before, now }) =>
      (before?.context.held ?? []).every((lease) => isEndedBy(event, lease) || has(now.context.held, lease.id)),
    'no claim is forgotten': (step) =>
      step.memory.isDraining ||
      arrivals(step).every((claim) => isEndedBy(step.event, claim) || has(claimsIn(step.now), claim.id)),
    'nobody waits while there is room': (step) =>
      Object.keys(CAPS).every((name) => {
        const first = step.now.context.waiting.find((claim) => claim.class === name);
        return !first || placesUsed(step, name) + widthOf(first) > CAPS[name];
      }),
    'it is saturated exactly while somebody waits': ({ now }) =>
      now.matches({ open: 'saturated' }) === now.context.waiting.length > 0,
    'nothing is granted or awaited once it drains': ({ before, now, memory }) =>
      !memory.isDraining || claimsIn(now).every(({ id }) => has(before.context.held, id)),
  },
  faults: {
    'leases stay within their caps': rewire(
      'states.open.on.ACQUIRE.actions',
      assign({ held: ({ context, event }) => [...context.held, event.claim] }),
    ),
    'nobody is overtaken within a class': onAcquire(({ held, waiting }, claim) => ({
      held,
      waiting: [claim, ...waiting],
    })),
    'those who wait keep their order': onAcquire(({ held, waiting }, claim) => ({
      held,
      waiting: [claim, ...waiting],
    })),
    're-entry never waits, and adds no width': onAcquire(({ held, waiting }, claim) => ({
      held,
      waiting: [...waiting, { ...claim, within: undefined }],
    })),
    'a release or a death frees its leases': rewire('on.HOLDER_DIED'),
    'no other lease is taken away': rewire('on.RELEASE.actions', assign({ held: [] })),
    'no claim is forgotten': onAcquire(({ held }, claim) => ({ held, waiting: [claim] })),
    'nobody waits while there is room': rewire(
      'on.RELEASE.actions',
      assign(({ context, event }) => without(context, ({ id }) => id === event.id)),
    ),
    'it is saturated exactly while somebody waits': rewire('states.open.states.saturated.always'),
    'nothing is granted or awaited once it drains': rewire('states.draining.entry'),
  },
};
