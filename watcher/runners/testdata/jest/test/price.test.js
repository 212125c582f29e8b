const { round } = require('../src/price.js');

it('rounds', () => expect(round(1.6)).toBe(2));
it('is plain', () => expect(JSON.stringify(process.env).includes('marker-watch-tests-')).toBe(false));
