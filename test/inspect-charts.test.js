// The charts that the page and the docs draw are the machines' own.
import fs from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { and, createMachine, not, stateIn, StateMachine } from 'xstate';
import { statesOf } from '../runtime/visualizer/chart-shape.ts';
import { describeCharts } from '../runtime/visualizer/describe-charts.ts';
import { builtCharts, DOCUMENT, statechartsPage } from './models/statecharts-page.js';

const MACHINES = new URL('../machines/', import.meta.url);
const DIST = new URL('../dist/', import.meta.url);

test('docs/statecharts.md is not stale', () => {
  assert.fixture(fs.readFileSync(DOCUMENT, 'utf8'), statechartsPage(), 'It is stale: npm run docs:charts');
});

test('every state of every machine is described, with no list to keep', async () => {
  const files = fs.readdirSync(MACHINES).filter((name) => name.endsWith('.ts'));
  const modules = await Promise.all(files.map((file) => import(new URL(file, MACHINES).href)));
  const machines = modules.flatMap(Object.values).filter((value) => value instanceof StateMachine);
  const built = builtCharts();
  assert.ok(machines.length > 10);
  assert.is(new Set(built.map(({ id }) => id)).size, machines.length, 'two charts share an id');
  for (const machine of machines) {
    assert.equal(
      statesOf(built.find(({ id }) => id === machine.id).root).map(({ path }) => path),
      [...machine.idMap.values()].map(({ path }) => path.join('.')),
    );
  }
});

test('transitions are labelled with their events and guards', () => {
  const door = createMachine({
    id: 'door',
    initial: 'shut',
    on: { RESET: '.shut', KNOCK: { actions: 'answer' } },
    states: {
      shut: {
        on: { PUSH: [{ guard: and(['isFree', not(stateIn('open'))]), target: 'open' }, { target: 'stuck' }] },
        after: { 50: 'stuck' },
      },
      open: { invoke: { src: 'swing', onDone: { guard: { type: 'is', params: 'wide' }, target: 'shut' } } },
      stuck: { type: 'final' },
    },
  });
  const [{ about, root, arrows }] = describeCharts('door.ts', '/** No. */ a; /** A door. */\nexport const door', {
    door,
  });
  assert.equal([about, root.details, root.children[1].details], ['A door.', ['takes KNOCK'], ['runs swing']]);
  assert.equal(arrows, [
    { source: '', target: 'shut', labels: ['RESET'] },
    { source: 'shut', target: 'open', labels: ['PUSH [isFree and not in open]'] },
    { source: 'shut', target: 'stuck', labels: ['PUSH [else]', 'after 50 ms'] },
    { source: 'open', target: 'shut', labels: ['done [is wide]'] },
  ]);
});

test("the page's libraries are in no bundle of the command, the workers or the library", () => {
  const maps = fs.readdirSync(DIST).filter((name) => name.endsWith('.map'));
  const sources = maps.flatMap((name) => JSON.parse(fs.readFileSync(new URL(name, DIST), 'utf8')).sources);
  assert.ok(sources.some((file) => file.includes('/xstate/')));
  assert.equal(
    sources.filter((file) => /\/(?:elkjs|preact)\//.test(file)),
    [],
  );
});

test.run();
