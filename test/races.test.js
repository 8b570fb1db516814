// Edits that land between two messages of one verification. No test of the running processes can place them so exactly.
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { inFull } from './support/matrix.js';
import { RUNNERS } from './support/runners.js';
import { ADD, HALF, MATH, spec, withSample } from './support/sample.js';

const LATE = 'test/late.test.js';

/** Runs `edit` before the message that `isDue` picks arrives, and after all earlier looks at files. `work` must start the actors. */
async function editing(isDue, edit, work) {
  let hasEdited = false;
  const listener = (worker) => {
    const post = worker.postMessage.bind(worker);
    const looks = new Map();
    worker.on('message', ({ id }) => looks.get(id)?.resolve());
    worker.postMessage = async (message) => {
      const call = message.argumentList?.[1]?.value;
      if (!hasEdited && call?.method && isDue(call)) {
        hasEdited = true;
        await Promise.all([...looks.values()].map(({ answered }) => answered));
        edit();
      }
      const look = {};
      if (call?.method === 'observe')
        looks.set(message.id, Object.assign(look, { answered: new Promise((resolve) => (look.resolve = resolve)) }));
      post(message);
    };
  };
  process.on('worker', listener);
  try {
    const result = await work();
    assert.ok(hasEdited, 'The moment for the edit never came.');
    return result;
  } finally {
    process.off('worker', listener);
  }
}

/** The first snapshot is the check's, and the second seals the list of tests. */
function listingIsSealed() {
  let captures = 0;
  return ({ method }) => method === 'capture' && ++captures === 2;
}

for (const name of ['node', ...inFull(['vitest4', 'jest30'])]) {
  test(
    `a test that is saved while the tests are being listed is run (${name})`,
    withSample(async (sample) => {
      const add = () => sample.write({ [LATE]: spec('', 'assert.fail();') });
      const { failures } = await editing(listingIsSealed(), add, () => sample.write(MATH).expect('FAIL'));
      assert.is(failures[0].file, LATE);
    }, RUNNERS[name]),
  );
}

const FILE_BY_FILE = {
  'ues.config.json': JSON.stringify({
    gates: { test: { command: 'sh {file}', role: 'lint', files: ['checks/*.sh'] } },
  }),
  'checks/a.sh': 'true',
};

for (const { kind, files, file } of [
  { kind: 'node:test', files: { ...MATH, [LATE]: spec('', '') }, file: LATE },
  { kind: 'a command for each file', files: { ...FILE_BY_FILE, 'checks/b.sh': 'true' }, file: 'checks/b.sh' },
]) {
  test(
    `a test that is deleted before its turn does not fail (${kind})`,
    withSample(async (sample) => {
      const isItsTurn = ({ method, input }) => method === 'acquire' && input.purpose === file;
      const remove = () => sample.remove(file);
      await editing(isItsTurn, remove, () => sample.write(files).expect('PASS'));
    }),
  );
}

const TWO_GATES = {
  'ues.config.json': JSON.stringify({
    gates: { first: { command: `node --test ${ADD}` }, second: { command: 'node --test test/h*.test.js' } },
  }),
  'first.txt': 'good',
  'second.txt': 'good',
  [ADD]: spec('', "assert.equal(fs.readFileSync('first.txt', 'utf8'), 'good');"),
  [HALF]: spec('', "assert.equal(fs.readFileSync('second.txt', 'utf8'), 'good');"),
};
const FAILING = 'test/hopeless.test.js';

for (const { kind, spoil, mend } of [
  { kind: 'restored', spoil: { 'second.txt': 'bad' }, mend: (sample) => sample.write({ 'second.txt': 'good' }) },
  { kind: 'deleted', spoil: { [FAILING]: spec('', 'assert.fail();') }, mend: (sample) => sample.remove(FAILING) },
]) {
  test(
    `no PASS is pieced together from a file read before it broke and another read after it was ${kind}`,
    withSample(async (sample) => {
      let isArmed = false;
      const secondIsRead = ({ method, input }) =>
        isArmed && method === 'observe' && input.keys.includes('file:second.txt');
      // At no moment are both good.
      const swap = () => mend(sample.write({ 'first.txt': 'bad' }));
      await editing(secondIsRead, swap, async () => {
        await sample.write(TWO_GATES).expect('PASS');
        isArmed = Boolean(sample.write(spoil));
        await sample.expect('FAIL');
      });
    }),
  );
}

test.run();
