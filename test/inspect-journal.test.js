import fs from 'node:fs';
import path from 'node:path';
import fc from 'fast-check';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { followJournal, listJournals, readJournal } from '../actors/shared/journal-reader.ts';
import { createSupervisor } from '../dist/index.js';
import { JournalEntry } from '../machines/contracts/journal.ts';
import { LIMITS } from '../machines/policy/limits.ts';
import { JournalWriter } from '../runtime/recording/journal-writer.ts';
import { ADVICE } from './support/advisor-server.js';
import { journalOf, placeOf } from './support/journal.js';
import { fullOnly } from './support/matrix.js';
import { Rendezvous } from './support/rendezvous.js';
import { ADD, MATH, spec, withSample } from './support/sample.js';
import { DISCOUNT, DISCOUNT_TEST, withShop } from './support/shop.js';

const ofType = (entries, wanted) => entries.filter(({ type }) => type === wanted);
const distinct = (items) => [...new Set(items)].sort((a, b) => (a < b ? -1 : 1));
const filesOf = (sample) =>
  fs.readdirSync(sample.path('.git/ues/v1/journals')).map((name) => sample.path(`.git/ues/v1/journals/${name}`));

function writerFor(sample) {
  fs.mkdirSync(placeOf(sample).stateFolder, { recursive: true });
  return new JournalWriter({ ...placeOf(sample), cores: 2, isOneShot: false });
}
const lookup = (atMs, file = '') => ({
  atMs,
  actor: 'context',
  type: 'lookup',
  kind: 'read',
  path: file,
  key: '',
  isReused: false,
});

test(
  'a run is recorded from every thread, with no payload, and a host inspector sees the same charts',
  withShop(async ({ sample }) => {
    const [hidden, variable] = ['plainwords', 'plainvalue'];
    const env = { ...sample.env, COLOUR: variable };
    const seen = [];
    const inspect = (event) => {
      seen.push({ ...event, current: event.actorRef.getSnapshot() });
      throw new Error('An inspector has no say.');
    };
    const advisor = async () => JSON.stringify({ ...ADVICE, summary: `Mind the ${hidden}.` });
    const supervisor = await createSupervisor({
      root: sample.root,
      env,
      inspect,
      advisor,
      settings: { advisorMode: 'force' },
    });
    const edit = `fs.writeFileSync('${DISCOUNT}', fs.readFileSync('${DISCOUNT}', 'utf8').replace('1 - ', '1 + ')) // ${hidden}`;
    const task = `Keep ${hidden} in ${DISCOUNT}`;
    const { verdict, run } = await supervisor.runAgent({
      task,
      agent: [process.execPath, '-e', edit],
      attempts: 1,
      env,
    });
    for (const _ of [1, 2]) await supervisor.grep({ text: hidden });
    await supervisor.search({ query: hidden });
    await supervisor.close();
    assert.is(verdict, 'FAIL');

    const text = fs.readFileSync(filesOf(sample)[0], 'utf8');
    for (const line of text.trim().split('\n')) assert.equal(JournalEntry.parse(JSON.parse(line)), JSON.parse(line));
    assert.not.match(text, new RegExp(`${hidden}|${variable}`));
    const [{ id, state }] = listJournals(placeOf(sample));
    assert.equal([id, state], [supervisor.journal, 'closed']);

    const entries = journalOf(sample);
    const moves = ofType(entries, 'transition');
    assert.equal(distinct(moves.map(({ actor }) => actor)), [
      'advisor',
      'context',
      'governor',
      'observer',
      'supervisor',
      'verifier',
      'workspace',
    ]);
    const verifier = moves.filter(({ chart }) => chart === 'verifier');
    assert.equal(
      [verifier.at(-1).taken, verifier.at(-1).status],
      [
        [
          ['windingDown', 'deciding'],
          ['deciding', 'fail'],
        ],
        'done',
      ],
    );
    const call = ofType(entries, 'message').find(({ method }) => method === 'verify');
    assert.equal(
      [call.actor, call.to, call.outcome, call.summary.reasons],
      ['supervisor', 'verifier', 'ok', 'CHECK_FAILED'],
    );
    assert.ok(
      verifier.every(({ atMs }) => atMs < call.atMs && atMs > call.atMs - call.durationMs),
      'threads share one clock',
    );

    const leases = ofType(entries, 'lease');
    assert.ok(leases.some(({ purpose }) => purpose === DISCOUNT_TEST));
    for (const lease of distinct(leases.map((one) => one.id)))
      assert.equal(
        leases.filter((one) => one.id === lease).map(({ phase }) => phase),
        ['requested', 'granted', 'released'],
      );
    assert.equal(ofType(entries, 'why').find(({ name }) => name === DISCOUNT_TEST).because, ['it has no receipt']);
    assert.equal(ofType(entries, 'budget').at(-1).budget.reasons, run.budget.reasons);
    for (const [type, rows, field] of [
      ['pack', run.packs, 'chars'],
      ['turn', run.turns, 'durationMs'],
      ['consultation', run.consultations, 'outcome'],
    ]) {
      assert.ok(rows.length > 0, type);
      assert.equal(
        ofType(entries, type).map((entry) => entry[field]),
        rows.map((row) => row[field]),
      );
    }
    assert.equal(
      ofType(entries, 'lookup').map(({ isReused }) => isReused),
      [false, true],
    );
    const [index] = ofType(entries, 'index');
    assert.ok(index.indexed > 10 && index.indexed <= index.files);

    const charts = ofType(seen, '@xstate.actor').filter(({ actorRef }) => actorRef.logic.config?.states);
    assert.equal(
      distinct(charts.map(({ actorRef }) => actorRef.sessionId)),
      distinct(moves.map(({ instance }) => instance)),
    );
    const last = ofType(seen, '@xstate.snapshot').findLast(({ actorRef }) => actorRef.id === 'verifier');
    assert.equal([last.snapshot.value, last.current.value], ['fail', 'fail']);
    assert.not.match(JSON.stringify(seen), variable);
  }),
);

test(
  'a command leaves one journal, and a killed one shows what it was waiting for',
  withSample(async (sample) => {
    const rendezvous = new Rendezvous(sample);
    sample.write({ [ADD]: spec('', `await ${rendezvous.wait};`) }).commit();
    const { child, done } = sample.start(['verify']);
    await rendezvous.next();
    const isWaiting = () => ofType(journalOf(sample), 'waiting').some(({ method }) => method === 'next');
    while (!isWaiting()) await new Promise((resolve) => setTimeout(resolve, 20));
    assert.is(listJournals(placeOf(sample))[0].state, 'live');
    child.kill('SIGKILL');
    await done;
    rendezvous.close();
    assert.equal(
      listJournals(placeOf(sample)).map(({ state }) => state),
      ['killed'],
    );
    assert.equal(listJournals({ ...placeOf(sample), root: sample.home }), []);
  }),
);

fullOnly(test)(
  'a verification that passes loads neither the secret library nor the server',
  withSample(async (sample) => {
    const spy = path.join(sample.home, 'spy.cjs');
    fs.writeFileSync(
      spy,
      `const M = require('module'), load = M._load; M._load = (name, ...rest) => (console.error('loads', name), load(name, ...rest));`,
    );
    const env = { ...sample.env, NODE_OPTIONS: `--require=${spy}` };
    await sample.write(MATH).commit().cli(['verify'], { env });
    const { stdout, stderr } = await sample.cli(['verify', '--json'], { env });
    assert.equal(JSON.parse(stdout).ran, []);
    assert.match(stderr, 'loads node:fs');
    assert.not.match(stderr, /secretlint|node:http|elkjs/);
    assert.is(listJournals(placeOf(sample))[0].verdict, 'PASS');
  }),
);

test(
  'a journal is bounded, a follower misses nothing across its parts, and each part says where the charts are',
  withSample((sample) => {
    const writer = writerFor(sample);
    const next = followJournal(placeOf(sample).stateFolder, writer.id);
    const move = { atMs: 0, type: 'transition', event: 'xstate.init', taken: [], status: 'active' };
    writer.write([
      { ...move, actor: 'governor', chart: 'governor', instance: 'a', states: ['open.admitting'] },
      { ...move, actor: 'verifier', chart: 'gate', instance: 'b', states: ['running'] },
      { ...move, actor: 'supervisor', chart: 'supervision', instance: 'c', label: 'verifier', states: ['reaping'] },
    ]);
    const times = Array.from({ length: 30 }, (_, at) => at + 1);
    const followed = times.flatMap(
      (atMs) => (writer.write([lookup(atMs, 'é'.repeat(LIMITS.journalBytes / 32))]), next()),
    );
    assert.equal(
      ofType(followed, 'lookup').map(({ atMs }) => atMs),
      times,
    );
    assert.ok(filesOf(sample).reduce((sum, file) => sum + fs.statSync(file).size, 0) <= LIMITS.journalBytes);
    const kept = readJournal(placeOf(sample).stateFolder, writer.id);
    assert.ok(kept[0].part > 0);
    assert.equal(distinct(ofType(kept, 'transition').map(({ chart, event }) => `${chart} ${event}`)), [
      'governor restated',
      'supervision restated',
    ]);
  }),
);

test(
  'old journals go, but not that of another running process',
  withSample((sample) => {
    writerFor(sample).write([lookup(1)]);
    const running = path.join(path.dirname(filesOf(sample)[0]), `0-${process.ppid}-0.0.ndjson`);
    fs.writeFileSync(running, '');
    for (let count = 0; count < LIMITS.keptJournals + 5; count++) writerFor(sample).write([lookup(1)]);
    assert.ok(filesOf(sample).length <= LIMITS.keptJournals && filesOf(sample).length > LIMITS.keptJournals / 2);
    assert.ok(fs.existsSync(running));
  }),
);

test(
  'however the bytes arrive, a follower gets each whole line once and passes over damage',
  withSample((sample) => {
    const writer = writerFor(sample);
    writer.write([]);
    const [file] = filesOf(sample);
    const line = fc.oneof(
      fc.string({ unit: 'grapheme' }).map((name) => lookup(1, name)),
      fc.constantFrom('{"atMs', 'null', '{"type":"new"}', ''),
    );
    fc.assert(
      fc.property(fc.array(line), fc.integer({ min: 1, max: 200 }), (lines, size) => {
        const bytes = Buffer.from(
          lines.map((one) => `${typeof one === 'string' ? one : JSON.stringify(one)}\n`).join(''),
        );
        fs.writeFileSync(file, '');
        const next = followJournal(placeOf(sample).stateFolder, writer.id);
        const got = [];
        for (let at = 0; at < bytes.length; at += size) {
          fs.appendFileSync(file, bytes.subarray(at, at + size));
          got.push(...next());
        }
        assert.equal(
          got,
          lines.filter((one) => typeof one !== 'string'),
        );
      }),
      { seed: 7, numRuns: 40 },
    );
  }),
);

test.run();
