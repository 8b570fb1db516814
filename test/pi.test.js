import fs from 'node:fs';
import path from 'node:path';
import { createInterface } from 'node:readline';
import { pathToFileURL } from 'node:url';
import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { SHOP } from '../bench/eval/shop.ts';
import { ADVICE, replies, startAdvisorServer } from './support/advisor-server.js';
import { fullOnly } from './support/matrix.js';
import { calls, Pi, says, seen, USAGE } from './support/pi.js';
import { Rendezvous } from './support/rendezvous.js';
import { RUNNERS, testUnless } from './support/runners.js';
import { withSample } from './support/sample.js';
import { DISCOUNT, DISCOUNT_TEST } from './support/shop.js';

const test = suite('pi');
const { needs } = RUNNERS.node24;
const FAST = 'Simplify applyDiscount()';
const BALANCED = 'Make cartSubtotal() and shippingRate() agree';
const OWN_TOOLS = ['read', 'bash', 'edit', 'write'];

const edit = (oldText, newText, file = DISCOUNT) => ['edit', { path: file, edits: [{ oldText, newText }] }];
const BREAK = edit('1 - percent', '1 + percent');
const MEND = edit('1 + percent', '1 - 1 * percent');

let pi;
test.before(() => needs ?? (pi = new Pi()).install());
test.after(() => pi?.dispose());

function inPi(name, body) {
  const withModel = async (sample) => {
    const model = await startAdvisorServer([]);
    const print = (script, args, env) => {
      model.questions.length = 0;
      model.script(...script);
      return pi.print(sample, model, args, env);
    };
    await body({ sample: sample.write(SHOP).commit(), model, print }).finally(() => model.close());
  };
  testUnless(needs, test, name, withSample(withModel, RUNNERS.node24));
}

inPi(
  'it gets the pack, is refused "done" on a breaking edit, mends it, gets PASS, and exits',
  async ({ sample, print }) => {
    const script = [calls(BREAK), says('Done.'), calls(MEND), says('Mended.')];
    const { code, stdout, stderr, requests } = await print(script, [FAST, '/ues-status']);
    assert.equal([code, stdout, requests.length], [0, 'Mended.\n', 4], stderr);

    const [first, , refused] = requests;
    assert.is(first.news[0], FAST);
    assert.match(first.news[1], 'return roundCents(cents * (1 - percent / 100));');
    assert.is(first.tools.length, 6);
    assert.match(refused.news[0], DISCOUNT_TEST);
    assert.match(refused.news[0], '1099');
    assert.ok(refused.tools.length > 6, 'the surface has followed the budget');

    assert.match(stderr, /^UES \S+ · BALANCED · FAST\n[^]*^UES \S+ · BALANCED · BALANCED$/m);
    assert.match(stderr, /^task +BALANCED \(a failure\).*1 file changed\nverdict +PASS, given at .* still holds$/m);
    const { last } = JSON.parse((await sample.cli(['report', '--json'])).stdout);
    assert.equal(last.run.agentTokens, { value: 4 * USAGE.total_tokens, provenance: 'MEASURED' });
  },
);

fullOnly(inPi)('a plan costs no turn; after three refusals it may stop, and the user is told', async ({ print }) => {
  const { code, stdout, stderr, requests } = await print(
    [calls(BREAK), says('Done.')],
    ['Restructure applyDiscount()'],
  );
  assert.equal([code, stdout], [1, 'Done.\n'], stderr);
  assert.match(requests[0].news[1], /^Begin with a short plan[^]*CURRENT ACTION: Make the change/);
  assert.equal(
    requests.slice(2).map(({ news }) => news[0].includes(DISCOUNT_TEST)),
    [true, true, true],
  );
  assert.match(stderr, /not verified/i);
});

fullOnly(inPi)(
  'children work with fresh context, one writer at a time, and hand back no verdict',
  async ({ sample, print }) => {
    const tasks = [{ task: 'Comment applyDiscount()', access: 'write' }];
    const script = [
      calls(['ues_delegate', { tasks }], ['bash', { command: `head -c 11 ${DISCOUNT}` }]),
      calls(edit('import', '// Reviewed\nimport'), ['ues_delegate', { tasks }], ['read', { path: '.env' }]),
      says('I added a comment. All tests pass.'),
      calls(['ues_delegate', { tasks: [{ task: 'Explain shippingRate()', access: 'read' }] }]),
      calls(['write', { path: 'stray.js', content: '' }]),
      says('It has two steps.'),
      says('Done.'),
    ];
    sample.write({ '.env': 'DB_PASSWORD=hunter2-hunter2\n' });
    const { code, stdout, stderr, requests } = await print(script, [BALANCED]);
    assert.equal([code, stdout, requests.length], [0, 'Done.\n', 7], stderr);

    const [, writer, writerLater, parent, reader, , last] = requests;
    assert.not.match(writer.all, BALANCED);
    assert.is(writer.all.split('return roundCents(cents').length, 2, 'it has one pack');
    assert.match(writerLater.news[1], 'No child was started.');
    assert.not.match(writerLater.all, 'hunter2');
    assert.match(parent.news[0], `It changed 1 file, not yet verified: ${DISCOUNT}.`);
    assert.match(parent.news[0], '\n> I added a comment.\n');
    assert.not.match(parent.news[0], /PASS|tests pass/);
    assert.is(parent.news[1], '// Reviewed', "the parent's command waited for the child");

    assert.equal(
      reader.tools.filter((name) => OWN_TOOLS.includes(name)),
      ['read'],
    );
    assert.not.ok(fs.existsSync(sample.path('stray.js')));
    assert.match(last.news[0], '\n> It has two steps.\n');
    assert.match(stderr, 'PASS');
  },
);

fullOnly(inPi)("ending Pi ends its child, and the child's command", async ({ sample, model }) => {
  const place = new Rendezvous(sample);
  sample.write({ 'wait.js': `await ${place.wait};` });
  const delegation = calls(['ues_delegate', { tasks: [{ task: 'Comment applyDiscount()', access: 'write' }] }]);
  model.script(delegation, calls(['bash', { command: 'node wait.js' }]), replies.hang());
  const { child, ended } = pi.start(sample, model, ['-p', BALANCED]);
  child.stdin.end();
  const { gone } = await place.next();
  child.kill('SIGTERM');
  await Promise.all([gone, ended, ...model.questions.map(({ closed }) => closed)]);
  assert.not.ok(
    fs.existsSync(sample.path('.git/ues/v1/scratch')) && fs.readdirSync(sample.path('.git/ues/v1/scratch'))[0],
  );
  place.close();
});

inPi('a deferred tool is hydrated and called, and none that the user left out', async ({ print }) => {
  const script = [
    calls(['ues_tool_search', { query: 'ues_code' }], ['ues_tool_search', { query: 'bash' }]),
    calls(['ues_code', { action: 'symbols', path: DISCOUNT }]),
    says('Seen.'),
  ];
  const { code, stderr, requests } = await print(script, ['--tools', 'read,edit,write,ls,grep,ues_*', FAST]);
  const [before, after, last] = requests;
  assert.equal([code, before.tools.includes('ues_code'), after.tools.includes('ues_code')], [0, false, true], stderr);
  assert.not.ok(after.tools.includes('bash'));
  assert.match(last.news[0], 'applyDiscount');
  assert.not.match(stderr, /PASS|UNVERIFIED/, 'the gate is silent when nothing changed');
});

inPi('the guards refuse, and long output is compacted with its evidence', async ({ sample, print }) => {
  const noise = Array.from({ length: 400 }, (_, at) => `npm http fetch GET 200 http://localhost/package-${at} ${at}ms`);
  const error = 'src/cart/items.js:2:3: error: no such item';
  sample.write({ '.env': 'DB_PASSWORD=hunter2-hunter2\n', 'install.log': noise.toSpliced(200, 0, error).join('\n') });
  const script = [
    calls(
      ['read', { path: '.env' }],
      ['read', { path: `file://${sample.root}/%2Eenv` }],
      ['bash', { command: 'cat .env' }],
      ['grep', { pattern: 'DB', glob: '.env*' }],
      ['write', { path: '~/outside.txt', content: 'x' }],
      ['write', { path: '.git/ues/v1/receipts/forged', content: 'x' }],
      ['bash', { command: 'touch ran; ues verify --accept-test-changes' }],
    ),
    calls(
      ['bash', { command: "node -e \"console.log(fs.readFileSync('install.log', 'utf8'))\"; exit 3" }],
      ['read', { path: 'install.log' }],
    ),
    says('Seen.'),
  ];
  const { stderr, requests } = await print(script, ['--tools', '+grep', FAST], {
    TMPDIR: path.join(sample.root, '.git'),
  });
  const [, guarded, last] = requests;
  assert.not.match(last.all, 'hunter2');
  assert.equal(
    guarded.news.map((text) => /\bues\b/.test(text)),
    Array(7).fill(true),
    guarded.news.join('\n') + stderr,
  );
  for (const file of ['../outside.txt', '.git/ues/v1/receipts/forged', 'ran'])
    assert.not.ok(fs.existsSync(sample.path(file)), file);

  const [compacted, read] = last.news;
  assert.ok(compacted.length < read.length / 4, compacted);
  assert.match(compacted, `\n${error}\n`);
  assert.match(compacted, 'exited with code 3');
  assert.match(fs.readFileSync(/\/\S+\/evidence\/\w+\.txt/.exec(compacted)[0], 'utf8'), noise[300]);
  assert.is(read, sample.read('install.log'));
});

fullOnly(inPi)(
  'with an interface: the footer follows, proof starts in the background, and pressure is reported',
  async ({ sample, model }) => {
    const place = new Rendezvous(sample);
    const meeting = `if (shippingRate(0) === 451) await ${place.wait};`;
    sample.replace('test/rates.test.js', '\ntest(', `\n${meeting}\ntest(`).commit();
    const full = { prompt_tokens: 169_000, completion_tokens: 1000, total_tokens: 170_000 };
    // The model thinks until the test that the edit invalidated has started.
    const thinks = async (response) => {
      (await place.next()).release();
      place.close();
      says('Done.', full)(response);
    };
    model.script(calls(edit('450', '451', 'src/shipping/rates.js')), thinks);
    const { child, ended } = pi.start(sample, model, ['--mode', 'rpc']);
    child.stdin.write(`${JSON.stringify({ type: 'prompt', message: BALANCED })}\n`);
    const footers = [];
    for await (const line of createInterface({ input: child.stdout })) {
      const { type, method, statusText } = JSON.parse(line);
      if (method === 'setStatus') footers.push(statusText);
      if (type === 'agent_settled') child.stdin.end();
    }
    await ended;
    assert.match(footers.at(-1), /^UES \S+ · BALANCED · BALANCED · PASS$/);
    const journals = sample.path('.git/ues/v1/journals');
    assert.match(
      fs
        .readdirSync(journals)
        .map((name) => fs.readFileSync(path.join(journals, name), 'utf8'))
        .join(''),
      '"contextBudget":18000',
    );
  },
);

fullOnly(inPi)(
  "one of Pi's models advises only where the user has named it and switched the advisor on",
  async ({ model, print }) => {
    const answer = (response, request) =>
      says(seen(request).model === 'sage' ? JSON.stringify(ADVICE) : 'Done.')(response);
    const script = [
      (response, request) => (seen(request).model === 'sage' ? answer : calls(['ues_advise', {}]))(response, request),
      answer,
    ];
    const named = { UES_PI_ADVISOR_MODEL: 'scripted/sage', ...model.env };
    const off = await print(script, [BALANCED], named);
    assert.equal(
      off.requests.map((request) => request.model),
      ['worker', 'worker'],
    );

    const on = await print(script, [BALANCED], { ...named, UES_WEB_REASONING_MODE: 'force' });
    const question = on.requests.find((request) => request.model === 'sage');
    assert.equal(question.tools, []);
    assert.match(question.all, BALANCED);
    assert.match(on.requests.at(-1).all, `> ${ADVICE.summary}`);
  },
);

fullOnly(inPi)(
  'a failing provider is not called again, and UES_DISABLE=1 leaves Pi as it was',
  async ({ sample, print }) => {
    const failed = await print([calls(BREAK), replies.status(400)], [FAST]);
    assert.equal([failed.code, failed.requests.length], [1, 2]);

    sample.git('checkout', '.');
    const { code, stderr, requests } = await print([calls(BREAK), says('Done.')], [FAST], { UES_DISABLE: '1' });
    assert.equal([code, stderr, requests.length], [0, '', 2]);
    assert.equal([requests[0].news, requests[0].tools], [[FAST], OWN_TOOLS]);
  },
);

fullOnly(inPi)(
  'a second copy in a trusted project stands aside, and a script is guarded but not compacted',
  async ({ sample, print }) => {
    const entry = JSON.stringify(pathToFileURL(path.resolve(import.meta.dirname, '../dist/pi.js')).href);
    sample.write({
      '.pi/extensions/ues.js': `export { default } from ${entry};`,
      '.env': 'DB_PASSWORD=hunter2-hunter2\n',
    });
    const code = `text(await tools.read({ path: '.env' }).catch((error) => error.message));
    const { output } = await tools.bash({ command: 'for n in $(seq 300); do echo "npm http fetch GET 200 http://localhost/$n 5ms"; done' });
    text(output.trim().split('\\n').length + ' lines, delegation ' + ALL_TOOLS.some(({ name }) => name === 'ues_delegate'));`;
    const script = [calls(['codemode', { code }]), calls(['ues_verify', {}]), says('Seen.')];
    const { stdout, stderr, requests } = await print(script, ['--approve', '--tools', '+codemode', FAST]);
    assert.equal([stdout, requests[0].news.length], ['Seen.\n', 2], stderr);
    assert.match(requests[1].news[0], /may hold secrets[^]*300 lines, delegation false/);
    assert.match(requests[2].news[0], /^PASS/m);
  },
);

test.run();
