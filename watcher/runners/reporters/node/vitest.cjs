// vitest. A reporter or a sequencer on its command line would replace the project's own, so this wraps the methods
// of its class Vitest that have stayed the same since version 1.
'use strict';
const Module = require('module');
const fs = require('fs');
const path = require('path');
const { pathToFileURL } = require('url');
const session = require('./session.cjs');
const { changedFiles, relatedTests } = require('./related.cjs');

const OTHER_WORK = ['bench', 'list', 'init', 'watch', 'dev', 'doctor', 'complete'];

// major is vitest's version.
let major;

// steer holds the program back until the class is wrapped, since an ES module cannot be loaded at once.
function steer(packageFolder) {
  if (OTHER_WORK.includes(process.argv[2])) return;
  const runMain = Module.runMain;
  Module.runMain = function (...args) {
    const go = () => runMain.apply(this, args);
    findClass(packageFolder).then(wrapClass).then(go, go);
  };
}

async function findClass(packageFolder) {
  const chunks = ['dist/chunks', 'dist/vendor']
    .map((folder) => path.join(packageFolder, folder))
    .filter((folder) => fs.existsSync(folder))
    .flatMap((folder) => fs.readdirSync(folder).map((name) => path.join(folder, name)));
  const url = pathToFileURL(chunks.find((file) => /^cli-api\..*\.js$/.test(path.basename(file)))).href;
  major = parseInt(require(path.join(packageFolder, 'package.json')).version, 10);
  if (major < 3) exportClass(url);
  const exported = await import(url);
  return Object.values(exported).find((value) => value?.prototype?.runFiles);
}

// exportClass adds the export that versions 1 and 2 lack.
function exportClass(url) {
  const hook = `export async function load(url, context, next) {
    const loaded = await next(url, context);
    return url === ${JSON.stringify(url)} ? { ...loaded, source: loaded.source + '\\nexport { Vitest };' } : loaded;
  }`;
  Module.register(`data:text/javascript,${encodeURIComponent(hook)}`);
}

function wrapClass(Vitest) {
  const { start } = Vitest.prototype;
  // vitest copies the environment for its workers while it reads its configuration.
  session.restoreEnvironment();
  Vitest.prototype.start = function (...args) {
    try {
      if (!this.config.watch) steerRun(this);
    } catch {
      // This version differs too much. It runs as it is, and its report is never complete.
    }
    return start.apply(this, args);
  };
}

// A specification is an array of a project and a file before version 2.1.
function pathOf(specification) {
  return specification.moduleId ?? specification[1];
}

function fileOf(specification) {
  return session.fromRoot(pathOf(specification));
}

function projectsOf(vitest) {
  return [vitest, ...(vitest.projects ?? [])];
}

function steerRun(vitest) {
  const run = new session.Run();
  const reporter = new Reporter(vitest, run);
  run.begin('vitest');
  vitest.reporters.push(reporter.hooks());
  for (const project of projectsOf(vitest)) project.config.bail = 0;
  if (session.isSubset) {
    vitest.config.passWithNoTests = true;
    dropCoverageThresholds(vitest);
  }
  const { runFiles } = vitest;
  vitest.runFiles = async function (specifications, ...rest) {
    const selection = await select(vitest, specifications);
    reporter.selection = selection;
    const chosen = specifications.filter((specification) => selection.runsFile(fileOf(specification)));
    narrowToNames(vitest, chosen, selection, run);
    if (projectsOf(vitest).some(sharesProcess)) {
      return runFiles.call(this, await previewOrAll(vitest, chosen, selection, run), ...rest);
    }
    putFirst(vitest, selection);
    return runFiles.call(this, chosen, ...rest);
  };
}

function dropCoverageThresholds(vitest) {
  vitest.config.coverage.thresholds = undefined;
  if (vitest.configOverride.coverage) vitest.configOverride.coverage.thresholds = undefined;
}

// Before version 4 each pool has settings of its own.
function sharesProcess({ config }) {
  const pool = config.poolOptions?.[config.pool] ?? {};
  return config.isolate === false || pool.isolate === false || Boolean(pool.singleThread || pool.singleFork);
}

async function previewOrAll(vitest, specifications, selection, run) {
  const hasFront = specifications.some((specification) => selection.rank(fileOf(specification)) < Infinity);
  // Fewer files would fall into other shards.
  if (session.isSubset || !hasFront || vitest.config.shard) return specifications;
  const Sequencer = vitest.config.sequence.sequencer;
  const sorted = await new Sequencer(vitest).sort([...specifications]);
  const front = selection.preview(sorted.map(fileOf));
  if (front.size === 0) return specifications;
  run.beginPreview();
  dropCoverageThresholds(vitest);
  return specifications.filter((specification) => front.has(fileOf(specification)));
}

async function select(vitest, specifications) {
  const found = session.plan.mode === 'quick' ? await ownSearch(vitest, specifications) : [];
  return new session.Selection(relatedTests(specifications.map(pathOf), found.map(pathOf)));
}

// ownSearch is that of "vitest related". It follows aliases, but runs the project's plugins before its global setup,
// so a whole run does without it.
async function ownSearch(vitest, specifications) {
  if (session.plan.changed.length === 0) return [];
  const { related } = vitest.config;
  vitest.config.related = changedFiles();
  try {
    const searcher = vitest.specifications?.filterTestsBySource ? vitest.specifications : vitest;
    return await searcher.filterTestsBySource(specifications);
  } catch {
    return []; // a file does not parse, and its importers are found by their text
  } finally {
    vitest.config.related = related;
    vitest._sourceFilterResult = undefined;
  }
}

// namePattern matches the wanted tests of some files that the project's own pattern matches too.
function namePattern(files, own) {
  // Before version 5 the parts of a name are joined by a space.
  const names = files
    .flatMap(session.wantedNames)
    .map((name) => name.split(session.AFTER_SUITE).map(session.escapePattern).join('(?: > | )'));
  const condition = own ? `^(?=[^]*?(?:${own.source}))[^]*?` : '';
  const start = major >= 5 ? '(?:^| > )' : '(?:^| )';
  return new RegExp(`${condition}${start}(?:${names.join('|')})(?:$| > |\\[)`, own?.flags.replace(/[gy]/g, ''));
}

function narrowToNames(vitest, specifications, selection, run) {
  const narrowed = specifications.filter((specification) => !selection.runsWholeFile(fileOf(specification)));
  if (narrowed.length === 0) return;
  const own = vitest.configOverride.testNamePattern ?? vitest.config.testNamePattern;
  if ('testNamePattern' in narrowed[0]) {
    for (const specification of narrowed) {
      const projectsOwn = own ?? specification.project.config.testNamePattern;
      specification.testNamePattern = namePattern([fileOf(specification)], projectsOwn);
    }
  } else if (narrowed.length === specifications.length) {
    vitest.configOverride.testNamePattern = namePattern(narrowed.map(fileOf), own);
  } else {
    run.send({ kind: 'unselected' }); // one pattern serves all files, so the named tests run with their files
  }
}

function putFirst(vitest, selection) {
  const Own = vitest.config.sequence.sequencer;
  vitest.config.sequence.sequencer = function (context) {
    return wrapSequencer(new Own(context));
  };
  // Version 5 keeps the sequencer that it has made for shards.
  if (vitest.sequencer) wrapSequencer(vitest.sequencer);

  function wrapSequencer(sequencer) {
    const { sort } = sequencer;
    sequencer.sort = async function (specifications) {
      const sorted = await sort.call(this, specifications);
      return selection.order(sorted, fileOf);
    };
    return sequencer;
  }
}

function isFile(task) {
  return 'filepath' in task;
}

function nameOf(task) {
  const parts = [];
  for (let part = task; part && !isFile(part); part = part.suite) {
    if (part.name) parts.unshift(part.name);
  }
  return parts.join(session.AFTER_SUITE);
}

function describe(error) {
  const heading = error.name && error.name !== 'Error' ? `${error.name}: ` : '';
  const frames = error.stacks?.length
    ? error.stacks.map((frame) => `    at ${frame.file}:${frame.line}:${frame.column}`).join('\n')
    : session.framesOf(error.stack);
  const cause = error.cause?.message ? `Caused by: ${describe(error.cause).account}` : '';
  const parts = [heading + (error.message ?? String(error)), error.diff, error.frame, frames, cause];
  return { frames, account: parts.filter(Boolean).join('\n') };
}

// unparsedPlaces returns where a file does not parse, which is not in the error's stack. The file's id is its path,
// or its path from vite's root.
function unparsedPlaces(error) {
  const { id, loc } = error?.__vitest_rollup_error__ ?? error ?? {};
  if (typeof id !== 'string') return '';
  const file = id.split('?')[0];
  const inMessage = new RegExp(`${session.escapePattern(path.basename(file))}:(\\d+):\\d+`).exec(error.message);
  const line = loc?.line ?? inMessage?.[1] ?? 0;
  return `${file}:${line}\n${path.join(process.cwd(), file)}:${line}\n`;
}

function explain(errors, output) {
  const described = errors.map(describe);
  const isSnapshot = errors.some((error) => /^Snapshot .*mismatched|toMatch\w*Snapshot/s.test(error.message));
  return {
    message: String(errors[0]?.message ?? errors[0] ?? ''),
    detail: session.withOutput(described.map(({ account }) => account).join('\n\n'), output),
    stack: unparsedPlaces(errors[0]) + (described[0]?.frames ?? ''),
    fix: isSnapshot ? ['npx', 'vitest', ...process.argv.slice(2), '--run', '--update'] : undefined,
  };
}

class Reporter {
  constructor(vitest, run) {
    this.vitest = vitest;
    this.run = run;
    this.selection = new session.Selection(new Map());
    this.started = new WeakSet();
    this.ended = new WeakSet();
    this.outputs = new Map();
    this.hasEnded = false;
  }

  hooks() {
    const { run } = this;
    return {
      onTestModuleQueued: run.guard((module) => run.send({ kind: 'start', file: session.fromRoot(module.moduleId) })),
      onCollected: run.guard((files = []) => files.forEach((file) => this.update(file))),
      onTaskUpdate: run.guard((packs) => packs.forEach(([id]) => this.update(this.vitest.state.idMap.get(id)))),
      onUserConsoleLog: run.guard((log) => this.keepOutput(log)),
      onTestRunEnd: run.guard((_, errors) => this.end(errors)),
      onFinished: run.guard((_, errors) => this.end(errors)),
    };
  }

  keepOutput({ taskId, content }) {
    if (!this.outputs.has(taskId)) this.outputs.set(taskId, new session.Text());
    this.outputs.get(taskId).add(content);
  }

  takeOutput(task) {
    const output = this.outputs.get(task.id)?.take() ?? '';
    this.outputs.delete(task.id);
    return output;
  }

  update(task) {
    if (!task?.result || this.ended.has(task)) return;
    const file = session.fromRoot(isFile(task) ? task.filepath : task.file.filepath);
    const { state, duration } = task.result;
    const isOver = ['pass', 'fail', 'skip'].includes(state);
    if (state === 'run' && !this.started.has(task) && (isFile(task) || !task.tasks)) {
      this.started.add(task);
      this.run.send({ kind: 'start', file, name: nameOf(task) });
    } else if (isOver && isFile(task)) {
      this.endFile(task, file);
    } else if (isOver && !task.tasks && duration !== undefined) {
      // Until it has a duration, a test that has failed may still be tried again.
      this.endTest(task, file);
    }
  }

  endTest(task, file) {
    this.ended.add(task);
    const name = nameOf(task);
    const output = this.takeOutput(task);
    const state = task.result?.state;
    if (state === 'fail') {
      this.run.send({ kind: 'test', file, name, outcome: 'failed', ...explain(task.result.errors ?? [], output) });
    } else if (state === 'pass') {
      this.run.send({ kind: 'test', file, name, outcome: 'passed' });
    } else if (this.selection.runsTest(file, name)) {
      this.run.send({ kind: 'test', file, name, outcome: 'skipped' });
    }
  }

  endFile(task, file) {
    this.ended.add(task);
    this.endSuite(task, file, false);
    this.run.send({ kind: 'fileEnd', file });
  }

  // endSuite reports what had no update of its own. vitest marks the tests after a failed hook as skipped,
  // though nobody skipped them.
  endSuite(suite, file, isBlocked) {
    const errors = suite.result?.errors ?? [];
    if (errors.length > 0) this.run.send({ kind: 'error', file, ...explain(errors, this.takeOutput(suite)) });
    for (const task of suite.tasks) {
      if (task.tasks) {
        this.endSuite(task, file, isBlocked || errors.length > 0);
      } else if (this.ended.has(task)) {
        continue;
      } else if (hasRun(task) || (!isBlocked && errors.length === 0 && isSkipped(task))) {
        this.endTest(task, file);
      } else {
        this.run.send({ kind: 'unfinished', file });
      }
    }
  }

  end(errors = []) {
    if (this.hasEnded) return;
    this.hasEnded = true;
    for (const task of this.vitest.state.getFiles()) {
      const file = session.fromRoot(task.filepath);
      if (this.ended.has(task)) continue;
      if (!hasRun(task) && !isSkipped(task)) this.run.send({ kind: 'unfinished', file });
      this.endFile(task, file);
    }
    for (const error of this.vitest.config.dangerouslyIgnoreUnhandledErrors ? [] : errors) {
      const file = error?.VITEST_TEST_PATH ? session.fromRoot(error.VITEST_TEST_PATH) : '';
      this.run.send({ kind: 'error', file, ...explain([error ?? 'unhandled error'], '') });
    }
    this.run.send({ kind: 'end' });
  }
}

function hasRun(task) {
  return ['pass', 'fail'].includes(task.result?.state);
}

function isSkipped(task) {
  return ['skip', 'todo'].includes(task.mode) || ['skip', 'todo'].includes(task.result?.state);
}

module.exports = { steer };
