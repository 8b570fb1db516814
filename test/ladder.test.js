import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { likelyFailuresFirst } from '../machines/policy/ladder.ts';

function orderOf(histories, differences = {}) {
  const units = Object.keys(histories).map((id) => ({ id, files: [id] }));
  const prospects = { historyOf: ({ id }) => histories[id], differencesOf: ({ id }) => differences[id] };
  return likelyFailuresFirst(units, { ...prospects, goesFirst: () => false }).map(({ id }) => id);
}

test('the last failure and new files come first, then the cheapest, then the longest', () => {
  const timed = { b: { durationMs: 400 }, cheap: { durationMs: 10 }, a: { durationMs: 500 }, c: { durationMs: 300 } };
  const order = orderOf({ ...timed, fresh: {}, failed: { failedLast: true, durationMs: 900 } });
  assert.equal(order, ['failed', 'fresh', 'cheap', 'a', 'b', 'c']);
});

test('a file that is most of the work starts beside the first', () => {
  const order = orderOf({ a: { durationMs: 10 }, b: { durationMs: 20 }, slow: { durationMs: 6000 } });
  assert.equal(order, ['a', 'slow', 'b']);
});

test('a file that runs the change, or was edited, comes before a cheaper one that only reads it', () => {
  const histories = { reads: { durationMs: 10 }, runs: { durationMs: 20 }, edited: { durationMs: 30 } };
  const differences = {
    reads: [{ key: 'file:src/a.js' }],
    runs: [{ key: 'file:src/a.js', isCode: true }],
    edited: [{ key: 'file:edited' }],
  };
  const slow = { a: { durationMs: 500 }, b: { durationMs: 400 }, c: { durationMs: 300 } };
  assert.equal(orderOf({ ...histories, ...slow }, differences), ['runs', 'edited', 'a', 'b', 'c', 'reads']);
});

test.run();
