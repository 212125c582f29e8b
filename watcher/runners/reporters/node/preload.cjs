// Node loads this file into every process of the command, so it does as little as it can until a runner shows itself.
// An error of ours must leave the runner as it was.
'use strict';
const Module = require('module');
const fs = require('fs');
const path = require('path');

// The CommonJS modules that give a runner away, whichever program loads them.
const byModule = [
  [/\/jest-config\/build\/index\.js$/, (loaded) => require('./jest.cjs').steerConfig(loaded)],
  [/\/jest-runner\/build\/index\.js$/, (loaded) => require('./jest.cjs').steerScheduling(loaded)],
  [/\/jest-circus\/(build\/)?runner\.js$/, (loaded) => require('./jest.cjs').steerFiles(loaded)],
  [/\/mocha\/lib\/mocha\.c?js$/, (loaded) => require('./mocha.cjs').steer(loaded.exports)],
];

function watchModules() {
  const load = Module.prototype.load;
  Module.prototype.load = function (file) {
    const result = load.apply(this, arguments);
    for (const [pattern, steer] of byModule) {
      if (pattern.test(file)) attempt(() => steer(this));
    }
    return result;
  };
}

function attempt(work) {
  try {
    work();
  } catch {
    // The runner goes on unsteered, and the session sees no report.
  }
}

// The shim named node takes the shims off PATH while the real node is looked for.
function putShimsBack() {
  const shims = path.join(path.dirname(__dirname), 'bin');
  const entries = process.env.PATH ? process.env.PATH.split(':') : [];
  if (entries.length > 0 && !entries.includes(shims)) process.env.PATH = [shims, ...entries].join(':');
}

function steerProgram() {
  if (process.env.NODE_TEST_CONTEXT || process.execArgv.includes('--test')) {
    require('./nodetest.cjs').steer();
    return;
  }
  const program = fs.realpathSync(process.argv[1]);
  if (program.endsWith('/vitest/vitest.mjs')) require('./vitest.cjs').steer(path.dirname(program));
  if (program.endsWith('/turbo/bin/turbo')) require('./turbo.cjs').steer();
}

watchModules();
if (require('worker_threads').isMainThread) {
  putShimsBack();
  attempt(steerProgram);
}
