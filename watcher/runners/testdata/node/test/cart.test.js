import assert from 'node:assert';
import { describe, it } from 'node:test';
import { lines } from '../src/cart.js';

describe('cart', () => {
  it('adds tax', () => {
    console.log('rate is 20');
    assert.deepStrictEqual(lines(), [{ name: 'tea', price: 3 }, { name: 'tax', price: 2 }]);
  });
  it('adds tax (twice)', () => assert.equal(lines().length, 2));
  it.skip('ships', () => {});
});
