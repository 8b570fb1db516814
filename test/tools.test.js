// The tool surface, and what `ues_code` gets from a language server.
import fc from 'fast-check';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { createSupervisor } from '../dist/index.js';
import { capabilityOf, searchTools } from '../machines/policy/tools/capabilities.ts';
import { describeTool, droppedProtections } from '../machines/policy/tools/descriptions.ts';
import { learnedProfile, learnerKey } from '../machines/policy/tools/learner.ts';
import { hydrate, routeTools } from '../machines/policy/tools/routing.ts';
import { inFull } from './support/matrix.js';
import { installed } from './support/runners.js';
import { withSample } from './support/sample.js';
import { breakDiscount, withShop } from './support/shop.js';

const tool = (name, description = 'Does its job. It is quick. It is small. People like it.') => ({ name, description });
const CORE = ['read', 'bash', 'edit', 'write'];
const OURS = ['ues_code', 'ues_verify', 'ues_advise', 'ues_evidence', 'ues_tool_search', 'ues_delegate'];
const TOOLS = [
  ...Array.from({ length: 15 }, (_, index) => tool(`extra_${index}`)),
  ...[...CORE, ...OURS].map((name) => tool(name)),
  tool('query_rows', 'Runs SQL on the Postgres database.'),
  tool('browser_click', 'Clicks in the page.'),
  tool('choose_model', 'Switches the language model.'),
];
const namesOf = (tools) => tools.map(({ name }) => name);
const SMALL = 'Round applyDiscount down';

const standing = (more, budget) => ({
  task: 'Fix it',
  budget: {
    maxAdvertisedTools: 6,
    maxChildren: 2,
    deepSeekTurnBudget: 2,
    toolDescriptionProfile: 'compact',
    ...budget,
  },
  isPlanning: false,
  isHighRisk: false,
  runtimeFailures: 0,
  verifierFailures: 0,
  groundedFiles: 1,
  subsystems: 1,
  domains: [],
  isInterface: false,
  called: [],
  ...more,
});
const routed = (...given) =>
  namesOf(routeTools(TOOLS, standing(...given), { hydrated: [], hasEvidence: false })).filter(
    (name) => ![...CORE, 'ues_tool_search'].includes(name),
  );

test('the one free place goes by evidence: the runtime, the repository, the verifier, the phase, and words last', () => {
  const ladder = [
    [{ task: 'Click it in the browser' }, 'ues_verify'],
    [{ isPlanning: true }, 'ues_code'],
    [{ verifierFailures: 1 }, 'ues_verify'],
    [{ domains: ['schema'] }, 'query_rows'],
    [{ runtimeFailures: 1 }, 'ues_evidence'],
    [{ called: ['extra_9'] }, 'extra_9'],
  ];
  let evidence = {};
  for (const [more, name] of ladder) assert.equal(routed((evidence = { ...evidence, ...more })), [name]);
  assert.ok(routed({ task: 'Click it in the browser' }, { maxAdvertisedTools: 8 }).includes('browser_click'));
});

test('"model" alone never means a database', () => {
  assert.is(capabilityOf(tool('choose_model', 'Switches the model.')), undefined);
  assert.not.ok(routed({ task: 'Rename the User model' }, { maxAdvertisedTools: 12 }).includes('query_rows'));
  assert.ok(routed({ task: 'Add a column to the database' }, { maxAdvertisedTools: 8 }).includes('query_rows'));
  assert.equal(namesOf(searchTools('model', TOOLS)), ['choose_model']);
});

test('for any tools: the cap holds, the core stays, the order is kept, and each can be found by name', () => {
  const lists = fc.shuffledSubarray(TOOLS, { minLength: 1 });
  const property = fc.property(lists, fc.constantFrom(6, 12, 20), fc.nat(2), (tools, cap, verifierFailures) => {
    const known = standing({ verifierFailures }, { maxAdvertisedTools: cap });
    const shown = routeTools(tools, known, { hydrated: [], hasEvidence: false });
    assert.is(shown.length, Math.min(cap, tools.length));
    assert.equal(
      shown,
      tools.filter((one) => shown.includes(one) || CORE.includes(one.name)),
    );
    for (const deferred of tools.filter((one) => !shown.includes(one))) {
      const hydrated = hydrate([], namesOf(searchTools(deferred.name, tools)));
      assert.equal(routeTools(tools, known, { hydrated, hasEvidence: false }), [...shown, deferred]);
    }
  });
  fc.assert(property, { seed: 8, numRuns: 60 });
  assert.equal(hydrate('abcdefgh'.split(''), ['a', 'i']), 'acdefghi'.split(''));
});

test('a shorter description loses whole sentences, and none that protects', () => {
  const prose =
    'Writes a file. Makes its folders. Handles large text. Is quick. For example, write a note. Never use it on a link.';
  const cases = [
    [prose, 'compact', 'Writes a file. Makes its folders. Handles large text. Never use it on a link.'],
    [prose, 'minimal', 'Writes a file. Never use it on a link.'],
    [
      'Writes.\n- Takes any text\n- Writes are workspace-contained and never\n  touch .env files.',
      'minimal',
      'Writes.\n- Writes are workspace-contained and never touch .env files.',
    ],
    [
      'Runs. Is quick. Do not use it for:\n- reading\n- searching',
      'minimal',
      'Runs. Do not use it for:\n- reading\n- searching',
    ],
    [
      'Lists. Is quick. Takes a force flag. It needs approval.',
      'minimal',
      'Lists. Takes a force flag. It needs approval.',
    ],
    ['Writes. Is quick. Никогда не трогай ключи.', 'minimal', 'Writes. Никогда не трогай ключи.'],
    ['Runs. Is quick. Flags:\n- a: all\n- f: never asks', 'minimal', 'Runs. Flags:\n- f: never asks'],
    ['Runs.\n```sh\nls -l\n```', 'compact', 'Runs.'],
  ];
  for (const [description, profile, expected] of cases)
    assert.equal(describeTool(tool('t', description), profile), { description: expected, fellBack: false });
  const risky = 'Runs. Is quick.\n```sh\n# never as root\nrm -r build\n```';
  assert.equal(describeTool(tool('t', risky), 'minimal'), { description: risky, fellBack: true });
  assert.equal(droppedProtections(prose, 'Writes a file.'), ['Never use it on a link.']);
  assert.is(describeTool(tool('ues_tool_search', prose), 'minimal').description, prose);
});

test('the learner promotes after eight healthy samples, and widens at any drop', () => {
  const samples = (length, more) =>
    Array.from({ length }, () => ({ key: 'k', profile: 'compact', hasPassed: true, calls: 10, misuses: 0, ...more }));
  const cases = [
    [samples(7), 'compact'],
    [samples(8), 'minimal'],
    [samples(8, { key: 'other' }), 'compact'],
    [samples(30, { profile: 'minimal' }), 'minimal'],
    [samples(8, { misuses: 2 }), 'full'],
    [[...samples(8), ...samples(1, { profile: 'minimal', hasPassed: false })], 'full'],
    [[...samples(1, { hasPassed: false }), ...samples(24, { profile: 'full' })], 'compact'],
  ];
  for (const [all, profile] of cases) assert.is(learnedProfile(standing(), 'k', all), profile);
  assert.is(learnedProfile(standing({ isHighRisk: true }), 'k', samples(8)), 'compact');
});

test('what is learned holds for one model family, risk, phase and surface', () => {
  const key = learnerKey('vendor/owl-4-large-20260101', standing(), ['a', 'b']);
  assert.is(learnerKey('owl-4.5-large', standing(), ['b', 'a']), key);
  const others = [
    learnerKey('owl-4-small', standing(), ['a', 'b']),
    learnerKey('owl-4-large', standing({ isHighRisk: true }), ['a', 'b']),
    learnerKey('owl-4-large', standing({ isPlanning: true }), ['a', 'b']),
    learnerKey('owl-4-large', standing(), ['a', 'b', 'c']),
  ];
  assert.is(new Set([key, ...others]).size, 5);
});

test(
  "a run's surface follows its budget, hydrates for that run alone, and reports its prefix",
  withShop(async ({ sample, supervisor, start }) => {
    const [run, other, deep] = await Promise.all([start(SMALL), start(SMALL), start(SMALL, { risk: 'high' })]);
    const first = await run.tools({ tools: TOOLS });
    assert.equal(namesOf(first.shown), [...CORE, 'ues_verify', 'ues_tool_search']);
    assert.equal([first.cap, first.profile, first.deferred.length], [6, 'full', TOOLS.length - 6]);
    assert.equal(namesOf((await run.findTools({ query: 'run some SQL', tools: TOOLS })).found), ['query_rows']);
    const hydrated = await run.tools({ tools: TOOLS });
    assert.equal(namesOf(hydrated.shown), [...namesOf(first.shown), 'query_rows']);
    assert.equal([hydrated.prefix.mode, hydrated.prefix.changed], ['TOKEN', []]);
    assert.equal((await other.tools({ tools: TOOLS })).shown, first.shown);

    breakDiscount(sample);
    assert.is((await other.verify()).verdict, 'FAIL');
    const wider = await other.tools({ tools: TOOLS, systemPrompt: 'New' });
    assert.equal([wider.shown.length, wider.deferred.filter((name) => OURS.includes(name))], [12, ['ues_advise']]);
    const { mode, changed, isOverBudget, key } = wider.prefix;
    assert.equal([mode, changed, isOverBudget], ['BALANCED', ['tools', 'system-prompt'], true]);
    const widest = await deep.tools({ tools: TOOLS, model: 'another' });
    assert.equal([widest.shown.length, widest.prefix.mode, widest.prefix.changed], [20, 'CACHE', []]);

    // A second project in this process has a baseline of its own, and a setting can only tighten.
    const env = { UES_PREFIX_DRIFT_BUDGET: '2', UES_TOOL_DESCRIPTION_PROFILE: 'tiny' };
    const second = await createSupervisor({ root: sample.path('src'), env });
    const elsewhere = await second.tools({ tools: TOOLS }).finally(() => second.close());
    assert.equal([elsewhere.prefix.changed, elsewhere.prefix.budget, elsewhere.profile], [[], 1, 'full']);
    assert.is.not(elsewhere.prefix.key, key);
    assert.match(second.notes.join(), 'UES_TOOL_DESCRIPTION_PROFILE must be one of');
    const twice = await supervisor.tools({ tools: [tool('a'), tool('a')] }).catch(({ message }) => message);
    assert.match(twice, 'a name of its own');
  }),
);

test(
  'in auto a sample waits for the verifier, and misused tools bring back the full descriptions',
  withShop(
    async ({ start }) => {
      const surface = async () => (await start(SMALL)).tools({ tools: TOOLS, model: 'owl' });
      const run = await start(SMALL);
      const { profile, shown } = await run.tools({ tools: TOOLS, model: 'owl' });
      assert.equal([profile, shown[0].description], ['minimal', 'Does its job.']);
      run.toolCalled({ name: 'raed', isMisuse: true });
      assert.is((await surface()).profile, 'minimal');
      assert.is((await run.verify()).verdict, 'PASS');
      const widened = await surface();
      assert.equal(
        [widened.profile, widened.prefix.changed, widened.prefix.isOverBudget],
        ['full', ['descriptions'], true],
      );
    },
    { settings: { toolDescriptions: 'auto', prefixDriftBudget: 0 } },
  ),
);

for (const [major, folder] of Object.entries({
  7: installed('typescript'),
  ...inFull({ 5: installed('typescript', 'jest30') }),
})) {
  test(
    `TypeScript ${major}'s server tells namesakes apart and follows edits; the index answers for the rest`,
    withSample(async (sample) => {
      const compilerOptions = { strict: true, noEmit: true, types: [], lib: ['es5'] };
      sample.install('typescript', folder).write({
        'tsconfig.json': JSON.stringify({ compilerOptions, include: ['src'] }),
        'src/a.ts': 'export const size = 1;\n',
        'src/b.ts': 'export const size = 2;\n',
        'src/main.ts': "\uFEFFimport { size } from './b';\r\nexport const copy: number = size;\r\n",
        'tool.py': 'def size():\n    return 1\n',
        'key.js': 'export const size = `-----BEGIN PRIVATE ' + 'KEY-----\nMIIEvQIBADANBgkqhkiG9w0BAQEFAASC`;\n',
      });
      const supervisor = await sample.supervisor();
      const at = ({ source, places }) => [
        source,
        ...places.map(({ path, line, column }) => `${path}:${line}:${column}`).sort(),
      ];
      const use = { symbol: 'size', path: 'src/main.ts', line: 2 };
      const [definition, references] = await Promise.all([supervisor.definition(use), supervisor.references(use)]);
      assert.equal(at(definition), ['language-server', 'src/b.ts:1:14']);
      assert.equal(at(references), ['language-server', 'src/b.ts:1:14', 'src/main.ts:1:10', 'src/main.ts:2:29']);
      assert.is((await supervisor.references({ symbol: 'copy' })).source, 'language-server');
      const byName = await supervisor.definition({ symbol: 'size', path: 'tool.py' });
      assert.equal(at(byName), ['index', 'src/a.ts:1:14', 'src/b.ts:1:14', 'tool.py:1:5']);
      assert.match(
        await supervisor.read({ path: 'key.js', start: 2 }).catch(({ message }) => message),
        'holds a private key',
      );

      assert.equal(await supervisor.diagnostics({ path: 'src/main.ts' }), {
        source: 'language-server',
        problems: [],
        omitted: 0,
      });
      sample.write({ 'src/b.ts': "export const size = 'two';\n", 'src/a.ts': 'export const = 1;\n' });
      const [problem] = (await supervisor.diagnostics({ path: 'src/main.ts' })).problems;
      assert.match(`${problem.line}:${problem.column} ${problem.message}`, /^2:14 TS2322/);
      const unparsed = await supervisor.diagnostics({ path: 'src/a.ts' });
      assert.equal([unparsed.source, unparsed.problems.length], ['parser', 1]);
    }),
  );
}

test.run();
