// jest. The configuration of a project is part of the key of jest's cache of compiled files, so only the global one
// is changed. The main process chooses and orders files. The process that runs a file, which may be a worker, chooses
// its tests and reports them, since only there can output be tied to a test.
'use strict';
const fs = require('fs');
const path = require('path');
const { pathToFileURL } = require('url');
const { inspect } = require('util');
const session = require('./session.cjs');
const { changedFiles, relatedTests } = require('./related.cjs');

// This variable marks the workers of a steered run. It holds the path of a file with what they need to know.
const RUN_VARIABLE = 'MARKER_WATCH_JEST_RUN';

// main is set in the main process, once it has read a configuration that runs tests.
let main;
// jestArgs are the arguments of the main process.
let jestArgs = process.argv.slice(2);

function steerConfig(loaded) {
  const { readConfigs } = loaded.exports;
  if (process.env[RUN_VARIABLE] || !readConfigs) return;
  loaded.exports.readConfigs = async function (argv, ...rest) {
    const configs = await readConfigs.call(this, argv, ...rest);
    const own = configs.globalConfig;
    const isOtherWork = own.watch || own.watchAll || own.listTests || own.collectTests || argv.showConfig;
    if (main || isOtherWork) return configs;
    try {
      const Own = await loadSequencer(own.testSequencer);
      main = { Sequencer: Own, run: new session.Run(), reportedFiles: new Set() };
    } catch {
      return configs;
    }
    const changes = { bail: 0, testSequencer: __filename };
    if (session.isSubset) Object.assign(changes, { coverageThreshold: undefined, passWithNoTests: true });
    return { ...configs, globalConfig: Object.freeze({ ...own, ...changes }) };
  };
}

async function loadSequencer(file) {
  const loaded = (await import(pathToFileURL(file).href)).default;
  const Sequencer = loaded.default ?? loaded;
  if (typeof Sequencer !== 'function') throw new TypeError('not a sequencer');
  return Sequencer;
}

function fileOf(test) {
  return session.fromRoot(test.path);
}

// Sequencer is what jest loads in place of the project's own, which it wraps.
function Sequencer(options) {
  const sequencer = new main.Sequencer(options);
  const { sort, cacheResults } = sequencer;
  sequencer.sort = async function (tests) {
    main.run.begin('jest');
    const selection = new session.Selection(relatedTests(tests.map((test) => test.path), await ownSearch(tests)));
    const chosen = tests.filter((test) => selection.runsFile(fileOf(test)));
    const told = { id: main.run.id, distances: [...selection.distances], args: jestArgs };
    process.env[RUN_VARIABLE] = path.join(__dirname, `jest-${main.run.id}.json`);
    fs.writeFileSync(process.env[RUN_VARIABLE], JSON.stringify(told));
    return selection.order(await sort.call(this, chosen), fileOf);
  };
  sequencer.cacheResults = function (tests, results) {
    main.run.guard(endRun)(tests, results);
    return cacheResults.call(this, tests, results);
  };
  return sequencer;
}

// ownSearch is that of --findRelatedTests, which follows moduleNameMapper.
async function ownSearch(tests) {
  if (session.plan.mode !== 'quick' || session.plan.changed.length === 0) return [];
  try {
    const core = Object.keys(require.cache).find((file) => file.endsWith('/@jest/core/build/index.js'));
    const { SearchSource } = require(core);
    const found = [];
    for (const context of new Set(tests.map((test) => test.context))) {
      const result = await new SearchSource(context).findRelatedTests(new Set(changedFiles()), false);
      found.push(...result.tests.map((test) => test.path));
    }
    return found;
  } catch {
    return [];
  }
}

// steerScheduling hears of each file's end in the main process, which alone knows of a worker that has died.
function steerScheduling(loaded) {
  const TestRunner = loaded.exports.default ?? loaded.exports;
  const { runTests } = TestRunner.prototype;
  TestRunner.prototype.runTests = function (...args) {
    const run = main?.run;
    if (run) {
      this.on('test-file-start', run.guard(([test]) => run.send({ kind: 'start', file: fileOf(test) })));
      this.on('test-file-success', run.guard(([test, result]) => endFile(test, result)));
      this.on('test-file-failure', run.guard(([test, error]) => endFile(test, { testExecError: error })));
    }
    return runTests.apply(this, args);
  };
}

function endFile(test, result) {
  const { run } = main;
  const file = fileOf(test);
  const tests = result.testResults ?? [];
  main.reportedFiles.add(test.path);
  const isReported = result.markerWatchReported;
  delete result.markerWatchReported;
  if (!isReported) {
    for (const ended of tests) run.send(eventOfResult(file, ended));
    if (tests.length > 0 && session.isSubset && session.wantedNames(file).length > 0) run.send({ kind: 'unselected' });
  }
  const isEmpty = tests.length === 0 && { message: 'Your test suite must contain at least one test.' };
  const error = result.testExecError ?? isEmpty;
  if (error) {
    const { account, message } = describe(error);
    run.send({ kind: 'error', file, message, detail: session.withOutput(account, ''), stack: placesOf(error) });
  }
  run.send({ kind: 'fileEnd', file });
}

// endRun also reports the files of a project's own runner, which steerScheduling does not see.
function endRun(tests, results) {
  for (const result of results.testResults) {
    if (!main.reportedFiles.has(result.testFilePath)) endFile({ path: result.testFilePath }, result);
  }
  if (results.testResults.length < tests.length) main.run.send({ kind: 'unfinished' });
  main.run.send({ kind: 'end' });
}

function eventOfResult(file, result) {
  const name = [...result.ancestorTitles, result.title].join(session.AFTER_SUITE);
  if (result.status === 'failed') return { kind: 'test', file, name, ...explain(result.failureMessages, '') };
  return { kind: 'test', file, name, outcome: result.status === 'passed' ? 'passed' : 'skipped' };
}

// An error of jest-circus may be a pair: what was thrown, and an error made where the test was declared.
function describe(thrown) {
  const [error, declaration] = Array.isArray(thrown) ? thrown : [thrown];
  const text = typeof error === 'string' ? error : String(error?.message || error?.stack || inspect(error));
  const stack = String(error?.stack ?? '');
  const account = stack.includes(text) ? stack : `${text}\n${session.framesOf(stack || declaration?.stack)}`;
  return { account: account + session.causesOf(error), message: summarize(text) };
}

// summarize adds the values to a message such as "expect(received).toBe(expected)", which is the same for all tests.
function summarize(text) {
  const plain = text.replace(/\x1b\[[\d;]*m/g, '');
  const values = plain.match(/^(Expected|Received)[\w ]*: .*/gm) ?? [];
  const [first] = plain.trim().split('\n');
  return first.startsWith('expect(') ? [first.split(' // ')[0], ...values].join('; ') : first;
}

// placesOf also reads the place in Babel's "SyntaxError: /file.js: Unexpected token (3:1)".
function placesOf(thrown) {
  const [error, declaration] = Array.isArray(thrown) ? thrown : [thrown];
  const text = String(error?.stack || error?.message || error);
  const syntax = text.match(/(\/.+?): .*\((\d+):\d+\)/);
  const syntaxPlace = syntax ? `${syntax[1]}:${syntax[2]}` : '';
  return [syntaxPlace, session.framesOf(text), session.framesOf(declaration?.stack)].join('\n');
}

function explain(errors, output) {
  const described = errors.map(describe);
  const isSnapshot = described.some(({ message }) => /\.to\w*Snapshot\(/.test(message));
  return {
    outcome: 'failed',
    message: described[0]?.message,
    detail: session.withOutput(described.map(({ account }) => account).join('\n\n'), output),
    stack: placesOf(errors[0]),
    fix: isSnapshot ? ['npx', 'jest', ...jestArgs, '--updateSnapshot'] : undefined,
  };
}

// steerFiles wraps the function that runs one file. It is loaded before the file's sandbox copies the environment.
function steerFiles(loaded) {
  const runFile = loaded.exports.default ?? loaded.exports;
  if (!process.env[RUN_VARIABLE]) return;
  const told = JSON.parse(fs.readFileSync(process.env[RUN_VARIABLE], 'utf8'));
  const run = new session.Run(told.id);
  const selection = new session.Selection(new Map(told.distances));
  jestArgs = told.args;
  delete process.env[RUN_VARIABLE];
  session.restoreEnvironment();
  // This does not await, since jest would then print it as a frame of each failure's stack.
  loaded.exports = function (globalConfig, config, environment, runtime, testPath, ...rest) {
    const reporter = new FileReporter(run, session.fromRoot(testPath), selection, environment);
    const stopCapturing = session.captureOutput(reporter.output);
    const report = (result) => {
      run.guard(() => reporter.end(result))();
      return result;
    };
    return runFile(globalConfig, config, environment, runtime, testPath, ...rest).then(report).finally(stopCapturing);
  };
}

function nameOf(test) {
  const parts = [];
  for (let part = test; part.parent; part = part.parent) parts.unshift(part.name);
  return parts.join(session.AFTER_SUITE);
}

class FileReporter {
  constructor(run, file, selection, environment) {
    this.run = run;
    this.file = file;
    this.selection = selection;
    this.environment = environment;
    this.output = new session.Text();
    this.logsSeen = 0;
    // reported counts the tests of each name that were sent, and retried holds the failures that may not be final.
    this.reported = new Map();
    this.retried = new Map();
    const own = environment.handleTestEvent;
    const listen = run.guard((event, state) => this.take(event, state));
    environment.handleTestEvent = function (event, state) {
      listen(event, state);
      return own?.call(this, event, state);
    };
  }

  take(event, state) {
    const { run, file } = this;
    if (event.name === 'run_start' && !this.selection.runsWholeFile(file)) this.skipOthers(state.rootDescribeBlock);
    if (event.name === 'test_start') {
      this.takeOutput();
      run.send({ kind: 'start', file, name: nameOf(event.test) });
    }
    if (event.name === 'test_skip' || event.name === 'test_todo') {
      run.send({ kind: 'pause', file, name: nameOf(event.test) });
    }
    if (event.name === 'test_done') this.endTest(event.test, state);
  }

  skipOthers(block) {
    for (const child of block.children) {
      if (child.children) {
        this.skipOthers(child);
      } else if (!this.selection.runsTest(this.file, nameOf(child))) {
        child.mode = 'skip';
      }
    }
  }

  // takeOutput returns what was printed since its last call. Unless jest is verbose, its console only keeps logs.
  takeOutput() {
    const logs = this.environment.global.console?.getBuffer?.() ?? [];
    for (const log of logs.slice(this.logsSeen)) this.output.add(`${log.message}\n`);
    this.logsSeen = logs.length;
    return this.output.take();
  }

  endTest(test, state) {
    const name = nameOf(test);
    const output = this.takeOutput();
    const ending = test.errors.length > 0 ? explain(test.errors, output) : { outcome: 'passed' };
    const event = { kind: 'test', file: this.file, name, ...ending };
    if (this.mayRetry(test, state)) {
      this.retried.set(name, event);
      this.run.send({ kind: 'pause', file: this.file, name });
      return;
    }
    const key = `${event.outcome} ${name}`;
    this.reported.set(key, (this.reported.get(key) ?? 0) + 1);
    this.run.send(event);
  }

  // mayRetry reports whether a test may run again, after jest.retryTimes. Its end is then left to the file's result.
  mayRetry(test, state) {
    for (let block = test.parent; block; block = block.parent) {
      if (state.describeRetryOptions?.has(block)) return true;
    }
    return Boolean(this.environment.global[Symbol.for('RETRY_TIMES')]);
  }

  // end reports the tests of the file's result that are not yet reported. The result is what jest goes by.
  end(result) {
    for (const ended of result.testResults) {
      const event = eventOfResult(this.file, ended);
      const key = `${event.outcome} ${event.name}`;
      const attempt = this.retried.get(event.name);
      if (this.reported.get(key) > 0) {
        this.reported.set(key, this.reported.get(key) - 1);
      } else if (event.outcome !== 'skipped' || this.selection.runsTest(this.file, event.name)) {
        this.run.send(attempt?.outcome === event.outcome ? attempt : event);
      }
    }
    result.markerWatchReported = true;
  }
}

module.exports = Object.assign(Sequencer, { steerConfig, steerFiles, steerScheduling });
