import assert from 'node:assert/strict';
import { test } from 'node:test';
import { subtotal } from '../src/index.js';

test('adds up the items', () => {
  assert.equal(subtotal([{ cents: 250, quantity: 4 }]), 1000);
});
