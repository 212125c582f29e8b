const assert = require('assert');
const { round } = require('../src/price.js');

describe('price', () => {
  it('rounds', () => assert.ok(global.isSetUp && round(1.6) === 2));
  it('is plain', () => assert.ok(!JSON.stringify(process.env).includes('marker-watch-tests-')));
});
