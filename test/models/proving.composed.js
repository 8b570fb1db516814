// A run asks the verifier, which looks at the workspace, while files are edited, threads die and callers give up.
import { assign } from 'xstate';
import { Fault } from '../../machines/contracts/fault.ts';
import { requestMachine } from '../../machines/request.ts';
import { runMachine } from '../../machines/run.ts';
import { verifierMachine } from '../../machines/verifier.ts';
import { workspaceMachine } from '../../machines/workspace.ts';
import { compose } from './composed.js';
import { inChart, provide, rewire } from './faults.js';
import { BOUNDED, evidence, SENSITIVE } from './run.model.js';

/** Edits, deaths, late captures, time-outs and closings, in all. */
const MISHAPS = 2;
/** The first has a stored receipt. */
const TREES = ['proven', 'good', 'bad'];
const BETWEEN = {
  read: null,
  earned: null,
  isRelease: false,
  wasGood: false,
  released: null,
  mail: [],
  captured: null,
};
const DIED = new Fault('WORKER_DIED', 'It died.');
const PROVING = 'states.open.states.phase.states.verifying.states.proving.invoke';

const isIn = (system, phase) => system.at('run').matches({ open: { phase } });
const passes = (system) => system.at('verifier')?.output?.verdict === 'PASS';
const post = (call) => (system) => (system.facts.mail = [...system.facts.mail, call]);

function hostMoves(system) {
  const { facts } = system;
  const verify = (isRelease) => (next) => {
    Object.assign(next.facts, { verifies: facts.verifies + 1, isRelease, verdict: null });
    next.send('run', 'VERIFY');
  };
  const mayVerify = ['planning', 'executing', 'settled'].some((phase) => isIn(system, phase));
  return {
    'the host verifies': mayVerify && facts.verifies < 2 && verify(false),
    'the host verifies a release': mayVerify && facts.verifies === 0 && verify(true),
    ...system.endings('run', 'discover', [BOUNDED]),
    ...system.endings('run', 'survey', facts.verifies === 1 ? [BOUNDED] : [BOUNDED, SENSITIVE]),
    ...system.endings('run', 'examine', [BOUNDED]),
    ...system.endings('run', 'remember', [undefined]),
    ...system.endings('run', 'release', [undefined]),
  };
}

function answerMoves(system) {
  const [request, verifier] = [system.at('request'), system.at('verifier')];
  return {
    'the verifier answers':
      verifier?.status === 'done' &&
      ((next) => {
        next.drop('verifier');
        Object.assign(next.facts, BETWEEN, { verdict: verifier.output.verdict });
        if (request) next.resolve('request', 'ask', { verdict: verifier.output.verdict });
      }),
    'the run gets its result':
      request?.status === 'done' &&
      ((next) => {
        next.drop('request');
        next.resolve('run', 'prove', { verdict: request.output.answer?.verdict ?? 'UNVERIFIED', isRepeated: false });
      }),
  };
}

/** The workspace takes calls in order, and answers each before the next. */
function workspaceMoves(system) {
  const [call, ...rest] = system.facts.mail;
  const isCapturing = system.running('workspace', 'openSnapshot');
  const { generation } = system.at('workspace').context;
  return {
    [`the workspace takes ${call}`]:
      call &&
      !isCapturing &&
      ((next) => {
        next.send('workspace', call === 'release' ? 'RELEASE' : 'CAPTURE');
        if (call === 'release') Object.assign(next.facts, { mail: rest, released: generation });
      }),
    ...system.endings('workspace', 'openSnapshot', [undefined], (next) => {
      Object.assign(next.facts, { mail: rest }, call === 'capture' && { captured: generation });
      next.send('verifier', 'GENERATION', { generation });
    }),
  };
}

function verifierMoves(system) {
  const { tree, earned, captured, released } = system.facts;
  // The stored receipt is offered even in a release: the chart must refuse it.
  const standing = { generation: captured, isProven: tree === earned || tree === 'proven', isFresh: tree === earned };
  const ending = (effect, ...rest) => system.endings('verifier', effect, ...rest);
  return {
    ...ending('check', captured ? [standing] : [], (next) => Object.assign(next.facts, { read: tree, captured: null })),
    ...ending('lock', [{ hasWaited: false }]),
    ...ending('runGates', [{ isStuck: tree === 'bad' }], (next) => {
      if (tree === 'bad') next.send('verifier', 'CHECK_FAILED');
      else next.facts.earned = tree;
    }),
    ...ending('audit', [{ isDeferred: false }]),
    ...ending('classify', [undefined]),
    ...ending('windDown', released === null ? [] : [undefined]),
  };
}

function mishaps(system) {
  const isWorking = system.at('verifier')?.matches('working');
  const edits = TREES.map((tree) => [
    `the tree becomes ${tree}`,
    tree !== system.facts.tree &&
      (({ facts }) => Object.assign(facts, { tree, wasGood: facts.wasGood || (isWorking === true && tree !== 'bad') })),
  ]);
  const death = (takesWorkspace) =>
    system.running('request', 'ask') &&
    ((next) => {
      next.drop('verifier');
      Object.assign(next.facts, BETWEEN, { isRelease: next.facts.isRelease });
      if (takesWorkspace || next.running('workspace', 'openSnapshot')) next.start('workspace');
      next.reject('request', 'ask', DIED);
    });
  const all = {
    ...Object.fromEntries(edits),
    ...system.timers('verifier'),
    'the verifier dies': death(false),
    'the workspace dies, and the verifier with it': death(true),
    'work that was abandoned asks for a snapshot': isWorking && post('a late capture'),
    'the host closes the run': system.at('run').matches('open') && ((next) => next.send('run', 'CLOSE')),
  };
  const counted = (move) => (next) => {
    next.facts.mishaps += system.facts.verifies > 1 ? MISHAPS : 1;
    move(next);
  };
  return Object.fromEntries(Object.entries(all).map(([name, move]) => [name, move && counted(move)]));
}

const isAtRest = (system) => !system.at('verifier') && !system.at('request');

export const model = compose({
  charts: { run: runMachine, request: requestMachine, verifier: verifierMachine, workspace: workspaceMachine },
  facts: { ...BETWEEN, tree: 'proven', verifies: 0, mishaps: 0, verdict: null },
  begin(system) {
    system.start('run', evidence('Fix a typo'));
    system.start('workspace');
  },
  moves: (system) => ({
    ...hostMoves(system),
    ...answerMoves(system),
    ...workspaceMoves(system),
    ...verifierMoves(system),
    ...(system.facts.mishaps < MISHAPS && mishaps(system)),
  }),
  onStart: {
    'run.prove': (system) => system.start('request'),
    'request.ask'(system) {
      system.facts.wasGood = system.facts.tree !== 'bad';
      system.start('verifier', { onlyIfUnchanged: false, isRelease: system.facts.isRelease, timeoutMs: 1 });
    },
    'verifier.check': post('capture'),
    'verifier.windDown': post('release'),
  },
  onAbort: {
    'run.prove'(system) {
      system.drop('request');
      system.send('verifier', 'CANCEL');
    },
  },
  isSettled: (system) => isAtRest(system) && !isIn(system, 'verifying') && !isIn(system, 'discovering'),
  properties: {
    'a run passes only on a PASS from the verifier': (system) =>
      !isIn(system, { settled: 'passed' }) || system.facts.verdict === 'PASS',
    "PASS is for the workspace's current generation": (system) =>
      !passes(system) || system.at('verifier').context.provenIn === system.facts.released,
    'PASS is for a tree that was good during the request': (system) =>
      !passes(system) || (system.facts.wasGood && system.facts.read !== 'bad'),
    'a release passes only from fresh gates': (system) =>
      !passes(system) || !system.facts.isRelease || system.facts.read === system.facts.earned,
    'a DEEP run asks for a deep proof': (system) =>
      !system.started.includes('run.prove') ||
      system.running('run', 'prove').input.isDeep === system.at('run').matches({ open: { profile: 'DEEP' } }),
    'a FAIL raises a FAST run': (system) =>
      !isAtRest(system) || system.facts.verdict !== 'FAIL' || !system.at('run').matches({ open: { profile: 'FAST' } }),
    'a verdict lets go of the snapshot': (system) =>
      system.at('verifier')?.status !== 'done' || system.at('workspace').matches({ snapshot: 'stale' }),
    'without a mishap, a good tree passes': ({ facts }) => facts.mishaps > 0 || [null, 'PASS'].includes(facts.verdict),
  },
  faults: {
    'a run passes only on a PASS from the verifier': inChart(
      'request',
      rewire('states.answered.entry', assign({ outcome: { answer: { verdict: 'PASS' } } })),
    ),
    "PASS is for the workspace's current generation": inChart('verifier', rewire('on.GENERATION')),
    'PASS is for a tree that was good during the request': inChart(
      'verifier',
      provide({ guards: { isProven: () => true } }),
    ),
    'a release passes only from fresh gates': inChart(
      'verifier',
      rewire('states.working.entry', assign({ isRelease: false })),
    ),
    'a DEEP run asks for a deep proof': inChart('run', rewire(`${PROVING}.input`, { isDeep: false })),
    'a FAIL raises a FAST run': inChart('run', rewire(`${PROVING}.onDone.1.actions`)),
    'a verdict lets go of the snapshot': inChart('workspace', rewire('states.snapshot.states.current.on.RELEASE')),
    'without a mishap, a good tree passes': inChart(
      'verifier',
      provide({ guards: { hasRoundsLeft: () => false, isProven: ({ context }) => context.round > 1 } }),
    ),
  },
});
