const { lines } = require('../src/cart.js');

describe('cart', () => {
  it('adds tax', () => {
    console.log('rate is 20');
    expect(lines()).toEqual([{ name: 'tea', price: 3 }, { name: 'tax', price: 2 }]);
  });
  it('adds tax (twice)', () => expect(lines()).toHaveLength(2));
  it.skip('ships', () => {});
});
