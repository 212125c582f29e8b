import assert from 'node:assert';
import { test } from 'node:test';
import { round } from '../src/price.js';

test('rounds', async (t) => {
  await t.test('up', () => assert.equal(round(1.6), 2));
});
test('is plain', () => assert.ok(!JSON.stringify(process.env).includes('marker-watch-tests-')));
