// Keeps a subset's pass out of turbo's cache. The session sets variables for that, and these flags would win over them.
'use strict';
const path = require('path');
const { isSubset } = require('./session.cjs');

const CACHE_FLAG = /^--(force|cache|cache-dir|no-cache|remote-only|remote-cache-read-only)(=|$)/;

function steer() {
  if (!isSubset) return;
  const args = process.argv;
  for (let i = 2; i < args.length && args[i] !== '--'; i++) {
    if (!CACHE_FLAG.test(args[i])) continue;
    const hasSeparateValue = ['--cache', '--cache-dir'].includes(args[i]) || ['true', 'false'].includes(args[i + 1]);
    args.splice(i, hasSeparateValue ? 2 : 1);
    i--;
  }
  delete process.env.TURBO_FORCE;
  process.env.TURBO_CACHE = 'local:,remote:';
  // Before version 2.3 there is no TURBO_CACHE.
  process.env.TURBO_CACHE_DIR = path.join(__dirname, 'turbo-cache');
}

module.exports = { steer };
