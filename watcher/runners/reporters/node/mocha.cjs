// mocha. It has one reporter, so this listens to its runner beside the project's own.
'use strict';
const path = require('path');
const session = require('./session.cjs');
const { relatedTests, sourceOf } = require('./related.cjs');

const RELATIVE_FRAME = /^\s+at (?:.*? \()?(?:file:\/\/(?!\/))?(?!\/|file:|node:)([^(\n]+:\d+):\d+\)?$/gm;

// The run is steered once: a test may make a Mocha of its own.
let isTaken = false;

function steer(Mocha) {
  const { loadFilesAsync, run } = Mocha.prototype;
  const selections = new WeakMap();
  const isOurs = (mocha) => !isTaken && !mocha.options.watch && !mocha.isWorker;
  const select = (mocha) => {
    if (selections.has(mocha)) return selections.get(mocha);
    const selection = new session.Selection(relatedTests(mocha.files.map((file) => path.resolve(file))));
    mocha.files = mocha.files.filter((file) => selection.runsFile(fileOf(file)) || isSetUp(file));
    selections.set(mocha, selection);
    session.restoreEnvironment();
    return selection;
  };
  Mocha.prototype.loadFilesAsync = function (...args) {
    if (!isOurs(this)) return loadFilesAsync.apply(this, args);
    select(this);
    return loadFilesAsync.apply(this, args).catch((error) => {
      reportFailedLoad(Mocha, error);
      throw error;
    });
  };
  Mocha.prototype.run = function (...args) {
    if (!isOurs(this)) return run.apply(this, args);
    const selection = select(this);
    isTaken = true;
    const events = new session.Run();
    events.begin('mocha');
    if (session.isSubset) this.options.failZero = false;
    this.options.bail = false;
    if (this.options.parallel) previewFiles(this, selection, events);
    // The runner starts after a promise, so its suites can still be changed.
    const runner = run.apply(this, args);
    events.guard(() => {
      arrange(this, selection, events);
      listen(Mocha, runner, events, this.options.parallel);
    })();
    return runner;
  };
}

// reportFailedLoad tells of a file that could not be loaded, after which mocha runs no test at all.
function reportFailedLoad(Mocha, error) {
  const events = new session.Run();
  events.begin('mocha');
  events.guard(() => events.send({ kind: 'error', ...explain(Mocha, error, '') }))();
  events.send({ kind: 'end' });
}

function fileOf(file) {
  return file ? session.fromRoot(path.resolve(file)) : '';
}

// isSetUp reports whether other files may need this one: it has no tests, or it has a hook outside any suite.
function isSetUp(file) {
  const source = sourceOf(file);
  const hasTests = /\b(describe|context|suite|it|specify|test)(\.\w+)?\s*\(/.test(source);
  return !hasTests || /^(before|after|beforeEach|afterEach|setup|teardown|suiteSetup|suiteTeardown)\s*\(/m.test(source);
}

function nameOf(test) {
  return test.titlePath().join(session.AFTER_SUITE);
}

function arrange(mocha, selection, events) {
  const root = mocha.suite;
  if (mocha.options.parallel && !mocha.files.every((file) => selection.runsWholeFile(fileOf(file)))) {
    events.send({ kind: 'unselected' }); // the tests are only loaded in workers
  }
  const front = frontOf(root, selection);
  if (front.size > 0) events.beginPreview();
  const isChosen = (test) => {
    const file = fileOf(test.file);
    return front.size > 0 ? front.has(file) : selection.runsTest(file, nameOf(test));
  };
  const narrow = (suite) => {
    suite.bail(false);
    suite.tests = suite.tests.filter(isChosen);
    suite._onlyTests = suite._onlyTests.filter(isChosen);
    suite.suites.forEach(narrow);
  };
  narrow(root);
}

function frontOf(root, selection) {
  // Without the test that has .only, others would run that the plain command leaves out.
  if (root.hasOnly()) return new Set();
  const files = [];
  root.eachTest((test) => files.push(fileOf(test.file)));
  return selection.preview(files);
}

// previewFiles is for a parallel run, where only the workers load tests. Each of them runs many files.
function previewFiles(mocha, selection, events) {
  const front = selection.preview(mocha.files.map(fileOf));
  if (front.size === 0) return;
  events.beginPreview();
  mocha.files = mocha.files.filter((file) => front.has(fileOf(file)));
}

function explain(Mocha, error, output) {
  const { generateDiff, showDiff } = Mocha.reporters.Base;
  const asText = (value) => (typeof value === 'string' ? value : Mocha.utils.stringify(value));
  const message = String(error?.message ?? error);
  // Node's own assertions have their diff in the message.
  const needsDiff = showDiff(error) && !message.includes('+ actual - expected');
  const diff = needsDiff ? generateDiff(asText(error.actual), asText(error.expected)) : '';
  const frames = session.framesOf(error?.stack);
  // mocha takes the working directory off the paths.
  const stack = session.placesOf(error).replace(RELATIVE_FRAME, (_, place) => `\n${path.resolve(place)}`);
  const account = [message, diff, frames].filter(Boolean).join('\n') + session.causesOf(error);
  return { message, stack, detail: session.withOutput(account, output) };
}

// listen goes before the project's reporter, whose own lines are not the test's output.
function listen(Mocha, runner, events, isParallel) {
  const output = new session.Text();
  const on = (name, listener) => runner.prependListener(name, events.guard(listener));
  const endTest = (test, ending) => {
    events.send({ kind: 'test', file: fileOf(test.file), name: nameOf(test), ...ending });
  };
  const stopCapturing = isParallel ? () => {} : session.captureOutput(output);
  let currentFile;
  const enter = (file) => {
    if (file === currentFile) return;
    if (currentFile) events.send({ kind: 'fileEnd', file: currentFile });
    if (file) events.send({ kind: 'start', file });
    currentFile = file;
  };
  on('suite', (suite) => suite.file && enter(fileOf(suite.file)));
  runner.on('test', events.guard((test) => {
    output.take();
    enter(fileOf(test.file));
    events.send({ kind: 'start', file: currentFile, name: nameOf(test) });
  }));
  on('pass', (test) => endTest(test, { outcome: 'passed' }));
  on('pending', (test) => endTest(test, { outcome: 'skipped' }));
  on('fail', (test, error) => {
    const explanation = explain(Mocha, error, output.take());
    if (test.type === 'test' && test.file) {
      endTest(test, { outcome: 'failed', ...explanation });
      return;
    }
    events.send({ kind: 'error', file: fileOf(test.file), ...explanation });
    if (test.parent?.root) events.send({ kind: 'unfinished' });
  });
  on('end', () => {
    stopCapturing();
    if (runner._abort) events.send({ kind: 'unfinished' });
    events.send({ kind: 'end' });
  });
}

module.exports = { steer };
