// A checker that finds nothing is worth only as much as its power to find a planted fault.
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { assign, createMachine } from 'xstate';
import { model as agentLoop } from './models/agent-loop.model.js';
import { model as consultation } from './models/consultation.model.js';
import { model as contextEngine } from './models/context-engine.model.js';
import { model as conversation } from './models/conversation.model.js';
import { model as dag } from './models/dag.model.js';
import { explore } from './models/explore.js';
import { model as gate } from './models/gate.model.js';
import { model as governor } from './models/governor.model.js';
import { model as provider } from './models/provider.model.js';
import { model as request } from './models/request.model.js';
import { model as run } from './models/run.model.js';
import { model as sessionPool } from './models/session-pool.model.js';
import { model as supervision } from './models/supervision.model.js';
import { model as verifier } from './models/verifier.model.js';
import { model as warmService } from './models/warm-service.model.js';

const providing = (model, parts) => ({ ...model, chart: model.chart.provide(parts) });

/** The model, over a copy of its chart with the value at `path` replaced. */
function rewiring(model, path, value) {
  const replaced = (part, [key, ...rest]) => ({ ...part, [key]: rest.length > 0 ? replaced(part[key], rest) : value });
  return { ...model, chart: createMachine(replaced(model.chart.config, path.split('.')), model.chart.implementations) };
}

function traceOf(model, property) {
  const { violations } = explore(model);
  const violation = violations.find((found) => found.property === property);
  assert.ok(violation, `"${property}" held; violated: ${JSON.stringify(violations.map((found) => found.property))}`);
  return violation.trace;
}

const onlyUnchanged = { ...verifier, inputs: verifier.inputs.filter((input) => input.onlyIfUnchanged) };
const typoRun = { ...run, inputs: run.inputs.slice(0, 1) };
const REGIONS = 'states.open.states';
const grantAll = assign(({ context, event: { claim } }) => ({ held: [...context.held, claim] }));
const startAll = {
  guard: ({ context }) => context.nodes.some(({ status }) => status === 'PENDING'),
  actions: [
    { type: 'startNode', params: ({ context }) => context.nodes.find(({ status }) => status === 'PENDING') },
    assign(({ context: { nodes } }) => {
      const first = nodes.find(({ status }) => status === 'PENDING');
      return { nodes: nodes.map((node) => (node === first ? { ...node, status: 'RUNNING' } : node)) };
    }),
  ],
};
const eagerDag = rewiring(dag, 'states.scheduling.always', [startAll, { target: 'waiting' }]);

const PLANTED = {
  'PASS never follows a failure': providing(onlyUnchanged, { guards: { hasFailure: () => false } }),
  'PASS never follows a doubt or a stop': providing(onlyUnchanged, { actions: { doubt: () => {} } }),
  "an answer is the actor's own": rewiring(
    request,
    'states.abandoned.entry',
    assign({ outcome: { answer: { verdict: 'PASS' } } }),
  ),
  'attempts stay within the limit': providing(request, { guards: { mayAskAgain: () => true } }),
  'leases stay within their caps': rewiring(governor, 'states.open.on.ACQUIRE.actions', grantAll),
  'a release or a death frees its leases': rewiring(governor, 'on.HOLDER_DIED', {}),
  'nobody waits while there is room': rewiring(
    governor,
    'on.RELEASE.actions',
    assign(({ context: { held, waiting }, event }) => ({
      held: held.filter(({ id }) => id !== event.id),
      waiting: waiting.filter(({ id }) => id !== event.id),
    })),
  ),
  'a source write overlaps nothing': eagerDag,
  'a node starts only after all that it needs have passed': {
    ...eagerDag,
    inputs: dag.inputs.map(({ nodes }) => ({ nodes: nodes.map((node) => ({ ...node, effect: 'PURE' })) })),
  },
  'every node ends in exactly one status': providing(dag, { guards: { someRun: () => false } }),
  'a cycle is reported, and nothing else as one': rewiring(dag, 'states.deadlocked.entry', 'cancelWaiting'),
  'a failure is never overridden': providing(gate, { actions: { tally: () => {} } }),
  'restarts stay within the limit': providing(supervision, { guards: { withinRestartLimit: () => true } }),
  'a restart follows a reap': rewiring(supervision, 'states.alive.on.DIED.target', 'backingOff'),
  'replacements stay within the limit': providing(warmService, { guards: { keepsFailing: () => false } }),
  'only a question starts a server': rewiring(warmService, 'initial', 'alive'),
  'a used server is checked before it is asked again': rewiring(
    warmService,
    'states.alive.states.idle.always.target',
    'answering',
  ),
  'the static rung decides nothing': providing(verifier, { actions: { putFirst: assign({ hasDoubt: true }) } }),
  "passed only on the verifier's latest word": rewiring(
    typoRun,
    `${REGIONS}.phase.states.verifying.states.proving.invoke.onError`,
    'remembering',
  ),
  'provisional FAST is resolved before any turn': rewiring(typoRun, `${REGIONS}.profile.states.provisional`, {}),
  'a profile never falls': rewiring(typoRun, `${REGIONS}.profile.states`, {
    provisional: { always: 'FAST' },
    FAST: { always: { guard: { type: 'hasReached', params: 'BALANCED' }, target: 'BALANCED' } },
    BALANCED: { always: { guard: { type: 'hasReached', params: 'DEEP' }, target: 'FAST' } },
  }),
  'context moves up once, and for a reason': providing(typoRun, { guards: { needsFullContext: () => false } }),
  'a plan is asked for once at most': providing(typoRun, { guards: { needsPlan: () => true } }),
  'proven means a finished turn, and then a PASS': rewiring(agentLoop, 'states.verifying.invoke.onDone', 'proven'),
  'each request gets an update that begins after it': providing(contextEngine, {
    guards: { isOvertaken: () => false },
  }),
  'nothing is sent unless the provider was observed ready': rewiring(
    provider,
    'states.live.states.probing.invoke.onError',
    'ready',
  ),
  'one conversation is closed before the next is opened': rewiring(conversation, 'states.rotating', {
    always: 'opening',
  }),
  'a conversation gets the capsule once': providing(conversation, { guards: { wasNeverAnswered: () => false } }),
  'there is one writer at most': rewiring(sessionPool, 'states.writing.always', [
    { guard: 'someoneWaits', actions: 'grant' },
    { guard: 'nobodyWrites', target: 'idle' },
  ]),
  'three conversations are open at most': providing(sessionPool, { guards: { lacksSeat: () => false } }),
  'turns stay within the budget': providing(consultation, { guards: { hasTurn: () => true } }),
  'evidence stays within its budgets': rewiring(consultation, 'states.working.states.collecting.invoke.input', {
    requests: 4,
    chars: 24_000,
  }),
  'no dead end': rewiring(supervision, 'states.stopping.invoke', []),
  'no unreachable state': rewiring(request, 'states.forgotten', {}),
  'no error goes unhandled': rewiring(gate, 'states.running.invoke.onError', undefined),
};

for (const [property, model] of Object.entries(PLANTED)) {
  test(`a planted fault violates "${property}"`, () => assert.ok(traceOf(model, property).length > 0));
}

test('a PASS for an old generation is found, with the shortest trace', () => {
  const model = providing(onlyUnchanged, { guards: { isProven: ({ context }) => context.provenIn !== undefined } });
  const events = traceOf(model, 'PASS needs a proof for the current generation').map((line) => line.split(' -> ')[0]);
  assert.equal(events.slice(1), [
    'GENERATION {"generation":2}',
    'check resolves {"generation":1,"isProven":true}',
    'audit resolves {"isDeferred":false}',
    'windDown resolves',
  ]);
});

test.run();
