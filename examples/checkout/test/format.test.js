import assert from 'node:assert/strict';
import { test } from 'node:test';
import { format } from '../src/index.js';

test('shows two decimals', () => {
  assert.equal(format(1080), '€10.80');
});
