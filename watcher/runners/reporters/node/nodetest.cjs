// node --test. Adding a reporter crashes it if the project names one too, and its main process holds a file's events
// back until the files before it have ended. So the main process only chooses what each child runs, and the children
// report. Node sorts the files itself, and they cannot be ordered.
'use strict';
const { ChildProcess } = require('child_process');
const EventEmitter = require('events');
const path = require('path');
const { inspect } = require('util');
const session = require('./session.cjs');
const { relatedTests, sourceOf } = require('./related.cjs');

// This variable holds the id of the run, for the children.
const RUN_VARIABLE = 'MARKER_WATCH_NODE_RUN';
const NAME_FLAG = '--test-name-pattern';
// A child has this exit code after a failure of its tests, and after an uncaught error.
const EXIT_FAILED = 1;

function steer() {
  if (process.env[RUN_VARIABLE]) {
    steerChild();
  } else if (!process.env.NODE_TEST_CONTEXT && !process.execArgv.includes('--watch')) {
    steerMain();
  }
}

function hasFlag(pattern) {
  return pattern.test([...process.execArgv, process.env.NODE_OPTIONS].join(' '));
}

function steerMain() {
  if (hasFlag(/test-isolation[= ]none/)) {
    session.restoreEnvironment();
    return;
  }
  const run = new session.Run();
  run.begin('node');
  const isNarrowed = hasFlag(/--test-name-pattern/);
  const { spawn } = ChildProcess.prototype;
  let children = 0;
  ChildProcess.prototype.spawn = function (options) {
    if (options.envPairs?.some((pair) => pair.startsWith('NODE_TEST_CONTEXT='))) {
      children++;
      this.once('close', () => children--);
      run.guard(() => prepareChild(this, options, run, isNarrowed))();
    }
    return spawn.call(this, options);
  };
  process.on('exit', () => {
    if (children === 0) run.send({ kind: 'end' });
  });
}

function prepareChild(child, options, run, isNarrowed) {
  const absolute = path.resolve(options.cwd ?? '.', options.args.at(-1));
  const file = session.fromRoot(absolute);
  const selection = new session.Selection(session.isSubset ? relatedTests([absolute]) : new Map());
  if (!selection.runsFile(file)) {
    options.file = '/bin/sh';
    options.args = ['sh', '-c', ':'];
    return;
  }
  const isWhole = selection.runsWholeFile(file);
  if (!isWhole) {
    // A second pattern would add tests to the project's.
    const patterns = isNarrowed ? [] : namePatterns(session.wantedNames(file), sourceOf(absolute));
    if (patterns.length === 0) run.send({ kind: 'unselected' });
    options.args.splice(1, 0, ...patterns.map((pattern) => `${NAME_FLAG}=${pattern}`));
  }
  options.envPairs.push(`${RUN_VARIABLE}=${JSON.stringify({ id: run.id, file, isWhole })}`);
  run.send({ kind: 'start', file });
  child.once('close', (code, signal) => {
    if (signal || code > EXIT_FAILED) {
      run.send({ kind: 'error', file, message: `the file's process ended with ${signal ?? `exit code ${code}`}` });
    }
    run.send({ kind: 'fileEnd', file });
  });
}

// namePatterns matches some tests of a file. A subtest only exists once its parent runs, so a file that may have
// some is narrowed by the outermost name, and not at all by a subtest's own. Before Node 22 a pattern cannot name a
// suite and its test together.
function namePatterns(names, source) {
  const hasSubtests = mayHaveSubtests(source);
  const isSubtest = (name) => new RegExp(`\\.test\\s*\\(\\s*['"\`]${session.escapePattern(name)}['"\`]`).test(source);
  if (hasSubtests && names.some(isSubtest)) return [];
  const takesFullNames = parseInt(process.versions.node, 10) >= 22;
  return names.map((name) => {
    // Node trims a full name, and not a test's own.
    const parts = name.trim().split(session.AFTER_SUITE).map(session.escapePattern);
    if (hasSubtests && parts.length > 1) return `/^\\s*${parts[0]}($| )/`;
    return `/^\\s*${takesFullNames ? parts.join('( > | )') : parts.at(-1)}\\s*$/`;
  });
}

// mayHaveSubtests looks for the method test of a function's parameter. A regular expression has that method too.
function mayHaveSubtests(source) {
  const owners = new Set(Array.from(source.matchAll(/\b(\w+)\.test\s*\(/g), (match) => match[1]));
  const isParameter = (name) => new RegExp(`\\b${name}\\s*=>|\\(\\s*${name}\\b[^()]*\\)[^()\\n]*(=>|\\{)`).test(source);
  return [...owners].some(isParameter) || /\bawait\s+(test|it)\s*\(/.test(source);
}

function steerChild() {
  const { id, file, isWhole } = JSON.parse(process.env[RUN_VARIABLE]);
  delete process.env[RUN_VARIABLE];
  session.restoreEnvironment();
  const run = new session.Run(id);
  const reporter = new FileReporter(run, file, new session.Selection(new Map(isWhole ? [[file, 0]] : [])));
  // The child's own events are buffers.
  session.captureOutput(reporter.output, (chunk) => typeof chunk === 'string');
  // Node's stream of events is private, and is only seen as it is made. A second one swallows those of filtered tests.
  const { init } = EventEmitter;
  EventEmitter.init = function (...args) {
    init.apply(this, args);
    if (reporter.isListening || this.constructor?.name !== 'TestsStream') return;
    reporter.listen(this);
  };
  process.on('uncaughtExceptionMonitor', (error) => {
    reporter.uncaught = error;
  });
  process.on('exit', run.guard((code) => reporter.end(code)));
}

function explain(thrown, output) {
  const error = thrown?.code === 'ERR_TEST_FAILURE' && thrown.cause !== undefined ? thrown.cause : thrown;
  const message = String(error?.message ?? error);
  const isPlain = error instanceof Error || typeof error === 'string';
  const account = isPlain ? `${message}\n${session.framesOf(error.stack)}${session.causesOf(error)}` : inspect(error);
  return { message, stack: session.placesOf(error), detail: session.withOutput(account, output) };
}

class FileReporter {
  constructor(run, file, selection) {
    this.run = run;
    this.file = file;
    this.selection = selection;
    this.output = new session.Text();
    // Tests are dequeued as they begin to run, and reported later in the order of the source.
    this.dequeued = [];
    this.reporting = [];
    // begun and ended count tests and suites. isInTest says that none has completed since the last one began.
    this.begun = 0;
    this.ended = 0;
    this.isInTest = false;
    this.outputs = new Map();
    this.isListening = false;
    this.hasFailed = false;
    this.uncaught = undefined;
  }

  listen(stream) {
    this.isListening = true;
    const on = (name, listener) => stream.on(name, this.run.guard(listener));
    on('test:dequeue', (test) => this.dequeue(test));
    on('test:complete', (test) => {
      this.isInTest = false;
      this.outputs.set(keyOf(test), this.output.take());
    });
    on('test:start', (test) => {
      if (test.nesting > 0) this.reporting[test.nesting - 1].hasChildren = true;
      this.reporting.splice(test.nesting, Infinity, { name: test.name, hasChildren: false });
    });
    on('test:pass', (test) => this.endTest(test, 'passed'));
    on('test:fail', (test) => this.endTest(test, 'failed'));
  }

  dequeue(test) {
    const { run, file } = this;
    this.dequeued.splice(test.nesting, Infinity, test.name);
    if (test.nesting > 0) run.send({ kind: 'pause', file, name: this.dequeued.slice(0, -1).join(session.AFTER_SUITE) });
    const name = this.dequeued.join(session.AFTER_SUITE);
    this.begun++;
    this.isInTest = true;
    run.send({ kind: 'start', file, name });
  }

  endTest(test, result) {
    const { run, file } = this;
    const parents = this.reporting.slice(0, test.nesting).map((parent) => parent.name);
    const name = [...parents, test.name].join(session.AFTER_SUITE);
    const output = this.outputs.get(keyOf(test)) ?? this.output.take();
    this.outputs.delete(keyOf(test));
    this.ended++;
    this.isInTest = false;
    const error = test.details?.error;
    const outcome = test.skip !== undefined || test.todo !== undefined ? 'skipped' : result;
    const failedItself = outcome === 'failed' && error?.failureType !== 'subtestsFailed';
    const isSuite = test.details?.type === 'suite';
    this.hasFailed ||= outcome === 'failed';
    if (isSuite) {
      run.send({ kind: 'pause', file, name });
      if (failedItself) run.send({ kind: 'error', file, ...explain(error, output) });
      if (test.skip !== undefined) run.send({ kind: 'suite', file, name, outcome });
    } else if (failedItself) {
      const explanation = explain(error, output);
      explanation.stack += `\n${test.file}:${test.line}`;
      run.send({ kind: 'test', file, name, outcome, ...explanation });
    } else if (outcome !== 'skipped' || this.selection.runsTest(file, name)) {
      run.send({ kind: this.reporting[test.nesting]?.hasChildren ? 'suite' : 'test', file, name, outcome });
    }
  }

  // end reports a file that failed outside its tests, or that exited while one ran. Node counts a file that
  // declares no test as one.
  end(code) {
    const { run, file } = this;
    if (this.begun > this.ended) run.send({ kind: 'unfinished', file });
    if (code === 0 && this.isInTest) run.send({ kind: 'garbled' });
    if (code === 0 && !this.isListening && this.selection.runsWholeFile(file)) {
      run.send({ kind: 'test', file, outcome: 'passed' });
    }
    if (code !== EXIT_FAILED || this.hasFailed) return;
    const explanation = explain(this.uncaught ?? "the file's process ended with exit code 1", this.output.take());
    run.send({ kind: 'error', file, ...explanation });
  }
}

function keyOf(test) {
  return `${test.nesting} ${test.line} ${test.name}`;
}

module.exports = { steer };
