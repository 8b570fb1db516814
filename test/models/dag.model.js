import { assign } from 'xstate';
import { EFFECTS } from '../../machines/contracts/gate.ts';
import { dagMachine } from '../../machines/dag.ts';
import { withStatus } from '../../machines/policy/dag.ts';
import { provide, rewire } from './faults.js';

const IDS = ['a', 'b', 'c'];
const OUTCOMES = ['DONE', 'SKIPPED', 'FAILED', 'STALE', 'CANCELLED'];
const EDGES = IDS.flatMap((from) => IDS.filter((to) => to !== from).map((to) => [from, to]));

function graph(effects, edges) {
  const after = (id) => edges.filter(([from]) => from === id).map(([, to]) => to);
  return {
    nodes: effects.map((effect, at) => ({ id: IDS[at], effect, after: after(IDS[at]), status: 'PENDING' })),
    isCheckStale: false,
  };
}

const everyPairOfEffects = EFFECTS.flatMap((first) => EFFECTS.map((second) => graph([first, second], [])));
const MIXED = ['READ_ONLY', 'SOURCE_WRITE', 'PROCESS_MUTATION'];
const everyShape = Array.from({ length: 2 ** EDGES.length }, (_, bits) =>
  graph(
    MIXED,
    EDGES.filter((_edge, at) => bits & (1 << at)),
  ),
);
const unmeetable = [graph(MIXED, [['a', 'a']]), graph(MIXED, [['a', 'missing']])];

const startedBy = (actions) => actions.filter(({ type }) => type === 'startNode').map(({ params }) => params.id);
const running = ({ input, memory }) => input.nodes.filter(({ id }) => memory[id] === 'RUNNING');
const hasPassed = (status) => status === 'DONE' || status === 'SKIPPED';

/** Those that could not start even if every other node passed. */
function neverReady(nodes) {
  const ready = new Set();
  for (const _pass of nodes) for (const { id, after } of nodes) if (after.every((one) => ready.has(one))) ready.add(id);
  return nodes.map(({ id }) => id).filter((id) => !ready.has(id));
}

const firstWaiting = ({ context }) => context.nodes.find(({ status }) => status === 'PENDING');
const startingAll = rewire('states.scheduling.always.1', {
  guard: firstWaiting,
  actions: [
    { type: 'startNode', params: firstWaiting },
    assign({ nodes: (now) => withStatus(now.context.nodes, [firstWaiting(now).id], 'RUNNING') }),
  ],
});

export const model = {
  chart: dagMachine,
  inputs: [...everyPairOfEffects, ...everyShape, ...unmeetable, { ...everyShape[0], isCheckStale: true }],
  events: (step) => [
    ...running(step).flatMap(({ id }) => OUTCOMES.map((status) => ({ type: 'SETTLED', id, status }))),
    // A second answer for a node must change nothing.
    ...IDS.filter((id) => step.memory[id] === 'FAILED').map((id) => ({ type: 'SETTLED', id, status: 'DONE' })),
    { type: 'CANCEL' },
  ],
  memory: { a: null, b: null, c: null, wasCancelled: false },
  remember: ({ event, actions, memory }) => ({
    ...(memory[event.id] === 'RUNNING' && { [event.id]: event.status }),
    ...Object.fromEntries(startedBy(actions).map((id) => [id, 'RUNNING'])),
    wasCancelled: memory.wasCancelled || event.type === 'CANCEL',
  }),
  properties: {
    'a source write overlaps nothing': (step) =>
      running(step).length < 2 || running(step).every(({ effect }) => effect !== 'SOURCE_WRITE'),
    'a process mutation overlaps only readers': (step) => {
      const writers = running(step).filter(({ effect }) => effect !== 'PURE' && effect !== 'READ_ONLY');
      return writers.length < 2 || writers.every(({ effect }) => effect !== 'PROCESS_MUTATION');
    },
    'a node starts only after all that it needs have passed': (step) =>
      running(step).every(({ after }) => after.every((id) => hasPassed(step.memory[id]))),
    'a node starts once, and not after a cancellation': ({ actions, previous, memory }) =>
      startedBy(actions).every(
        (id, at, all) => !previous?.memory[id] && !memory.wasCancelled && all.indexOf(id) === at,
      ),
    'every node ends in exactly one status': ({ now, memory }) =>
      now.status !== 'done' ||
      now.output.nodes.every(({ id, status }) => OUTCOMES.includes(status) && status === (memory[id] ?? 'CANCELLED')),
    'a node that can run does': ({ input, now, memory }) =>
      now.status !== 'done' ||
      memory.wasCancelled ||
      input.nodes.every(({ id, after }) => memory[id] || !after.every((one) => hasPassed(memory[one]))),
    'a node checks again once anything else has run': ({ input, actions, memory }) => {
      const hasRun = input.isCheckStale || IDS.some((id) => OUTCOMES.includes(memory[id]) && memory[id] !== 'SKIPPED');
      return actions.every(({ type, params }) => type !== 'startNode' || params.mustCheck === hasRun);
    },
    'a cycle is reported, and nothing else as one': ({ input, now, memory }) => {
      if (now.status !== 'done') return true;
      const stuck = neverReady(input.nodes);
      const wentWell = !memory.wasCancelled && IDS.every((id) => !memory[id] || hasPassed(memory[id]));
      const { deadlocked } = now.output;
      return deadlocked.every((id) => stuck.includes(id)) && (!wentWell || deadlocked.length === stuck.length);
    },
  },
  faults: {
    'a node checks again once anything else has run': rewire('states.waiting.exit', assign({ isCheckStale: true })),
    'a source write overlaps nothing': startingAll,
    'a process mutation overlaps only readers': startingAll,
    'a node starts only after all that it needs have passed': startingAll,
    'a node starts once, and not after a cancellation': rewire('states.waiting.on.CANCEL'),
    'every node ends in exactly one status': provide({ guards: { someRun: () => false } }),
    'a node that can run does': provide({ guards: { oneCanStart: () => false } }),
    'a cycle is reported, and nothing else as one': rewire('states.deadlocked.entry', 'cancelWaiting'),
  },
};
