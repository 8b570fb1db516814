import assert from 'node:assert/strict';
import { test } from 'node:test';
import { discounted } from '../src/index.js';

test('takes a percentage off', () => {
  assert.equal(discounted(1000, 10), 900);
});
