import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { likelyFailuresFirst } from '../machines/policy/ladder.ts';

function orderOf(histories) {
  const units = Object.keys(histories).map((id) => ({ id }));
  return likelyFailuresFirst(units, ({ id }) => histories[id]).map(({ id }) => id);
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

test.run();
