import assert from 'node:assert/strict';
import { test } from 'node:test';
import { tax } from '../src/index.js';

test('uses the rate of the country', () => {
  assert.equal(tax(1000, 'DE'), 190);
});
