// A sample whose one gate is a linter or a type checker.
import { spawnSync } from 'node:child_process';
import fc from 'fast-check';
import * as assert from 'uvu/assert';

export function withGate(sample, command) {
  return sample.write({ 'ues.config.json': JSON.stringify({ gates: { check: { command } } }) });
}

/** The result, with `checked`: the files that the tool looked at, or `all`. */
export async function checkAfter(sample, files, verdict, options) {
  let checked = 'all';
  for (const [file, content] of Object.entries(files)) {
    if (content === null) sample.remove(file);
    else sample.write({ [file]: content });
  }
  const onProgress = ({ text = '' }) => {
    const [, names] = /^check checked (.*); earlier passes hold/.exec(text) ?? [];
    if (names) checked = names === 'no file' ? [] : names.split(', ').sort();
  };
  const result = await sample.expect(verdict, { onProgress, ...options });
  return { ...result, checked: result.ran.length > 0 ? checked : [] };
}

/**
 * Takes a project through seeded edits, each of which gives one file another of its texts, or removes it. Each file's
 * first text passes. An edit that breaks the project is soon undone, so that most runs have passes to build on.
 * `PARTS_SEED` and `PARTS_EDITS` give another or a longer walk.
 */
export async function assertAgreesWithPlainCommand(sample, [program, ...args], texts, { seed, edits }) {
  const names = Object.keys(texts);
  const walk = { seed: Number(process.env.PARTS_SEED ?? seed), numRuns: Number(process.env.PARTS_EDITS ?? edits) };
  const state = Object.fromEntries(names.map((name) => [name, 0]));
  const seen = new Set();
  const set = (name, index) => {
    state[name] = index;
    if (texts[name][index] === null) sample.write({ [name]: '' });
    return { [name]: texts[name][index] };
  };
  for (const name of names) if (texts[name][0] !== null) sample.write(set(name, 0));
  await sample.expect('PASS');
  let undoing = [];
  for (const [name, draw] of fc.sample(fc.noBias(fc.tuple(fc.constantFrom(...names), fc.nat())), walk)) {
    const undone = undoing.length > 0 && draw % 4 > 0 ? undoing.splice(0).reverse() : [];
    const apply = (files) =>
      Object.entries(files).map(([file, text]) => (text === null ? sample.remove(file) : sample.write(files)));
    for (const [file, index] of undone) apply(set(file, index));
    const before = state[name];
    apply(set(name, (before + 1 + ((draw >> 2) % (texts[name].length - 1))) % texts[name].length));
    const plain = spawnSync(sample.path(`node_modules/.bin/${program}`), args, { cwd: sample.root, env: sample.env });
    const { verdict, ran, checked } = await checkAfter(sample, {}, plain.status === 0 ? 'PASS' : 'FAIL');
    undoing = verdict === 'FAIL' ? [...undoing, [name, before]] : [];
    if (ran.length > 0) seen.add(verdict).add(checked === 'all' ? 'all' : 'some');
  }
  assert.equal(seen, new Set(['FAIL', 'PASS', 'all', 'some']));
}
