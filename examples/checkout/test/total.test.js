import assert from 'node:assert/strict';
import { test } from 'node:test';
import { total } from '../src/index.js';

test('taxes the discounted price', () => {
  assert.equal(total([{ cents: 500, quantity: 2 }], { percentOff: 10, country: 'FR' }), 1080);
});
