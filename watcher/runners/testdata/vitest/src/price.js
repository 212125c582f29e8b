export { round } from './money.js';
