// The plan, the events and the environment, as internal/wire defines them.
'use strict';
const fs = require('fs');
const path = require('path');
const { fileURLToPath } = require('url');
const { inspect } = require('util');

// Tests that share our process may replace these.
const { openSync, writeSync, closeSync, realpathSync } = fs;
const { stringify } = JSON;
const { now } = Date;

const folder = path.dirname(__dirname);
const plan = JSON.parse(fs.readFileSync(path.join(folder, 'plan.json'), 'utf8'));
const isSubset = plan.mode !== 'all';

const AFTER_SUITE = ' > ';
const MAX_MESSAGE = 1000;
const MAX_DETAIL = 32 << 10;
const MAX_DEPTH = 32;
const MAX_CAUSES = 10;
const CUT_MARK = '\n[… cut …]\n';
// The rank of a file that is wanted.
const FIRST = -1;
// The tests of a preview run twice, so they may be one file, or at most one in this many tests.
const PREVIEW_SHARE = 5;

function shorten(text, limit) {
  if (text.length <= limit) return text;
  const half = (limit - CUT_MARK.length) >> 1;
  return text.slice(0, half) + CUT_MARK + text.slice(-half);
}

// Text gathers output, and keeps its beginning and its end.
class Text {
  constructor() {
    this.kept = '';
  }

  add(more) {
    this.kept += more;
    if (this.kept.length > 2 * MAX_DETAIL) this.kept = shorten(this.kept, MAX_DETAIL);
  }

  take() {
    const text = this.kept;
    this.kept = '';
    return text;
  }
}

// Run sends the events of one runner. Its workers make their own, with the same id.
class Run {
  constructor(id = `${process.pid}-${now()}-${Math.random()}`) {
    this.id = id;
    this.events = openSync(path.join(folder, 'events'), fs.constants.O_WRONLY | fs.constants.O_APPEND);
    this.hasLostEvents = false;
  }

  begin(runner) {
    this.send({ kind: 'begin', runner, file: fromRoot(process.cwd()) });
  }

  // beginPreview also makes the process fail. It has the last word, since runners set the code in listeners of theirs.
  beginPreview() {
    this.send({ kind: 'preview' });
    const { emit } = process;
    process.emit = function (name) {
      const result = emit.apply(this, arguments);
      if (name === 'exit' && !process.exitCode) process.exitCode = 1;
      return result;
    };
  }

  send(event) {
    if (this.hasLostEvents) return; // no end may follow a lost event
    const sent = { ...event, run: this.id };
    if (event.kind === 'start') sent.at = now();
    if (event.message) sent.message = shorten(event.message, MAX_MESSAGE);
    if (event.detail) sent.detail = shorten(event.detail, MAX_DETAIL);
    if (event.stack) sent.stack = withPaths(shorten(event.stack, MAX_DETAIL));
    try {
      writeSync(this.events, stringify(sent) + '\n');
    } catch {
      this.hasLostEvents = true;
    }
    if (event.outcome === 'failed' || ['error', 'fileEnd', 'end'].includes(event.kind)) ring();
  }

  // guard wraps a listener, so that its error spoils our report and not the project's run.
  guard(listener) {
    return (...args) => {
      try {
        listener(...args);
      } catch {
        this.send({ kind: 'garbled' });
      }
    };
  }
}

function ring() {
  try {
    const bell = openSync(path.join(folder, 'bell'), fs.constants.O_WRONLY | fs.constants.O_NONBLOCK);
    try {
      writeSync(bell, '.');
    } finally {
      closeSync(bell);
    }
  } catch {
    // A full pipe has already woken the session.
  }
}

function withPaths(stack) {
  return stack.replace(/file:\/\/\/\S+?(?=(\?\S*?)?:\d+)(\?[^\s:]*)?/g, (url) => {
    try {
      return fileURLToPath(url);
    } catch {
      return url;
    }
  });
}

function fromRoot(file) {
  let relative = path.relative(plan.root, file);
  if (relative.startsWith('..')) {
    try {
      relative = path.relative(plan.root, realpathSync(file));
    } catch {
      // It lies outside the project.
    }
  }
  return relative || '.';
}

// restoreEnvironment takes our additions away, so that a runner which a test starts is neither steered nor counted.
function restoreEnvironment() {
  const preload = path.join(__dirname, 'preload.cjs').replace(/[\\"]/g, '\\$&');
  const additions = [
    ['PATH', ':', path.join(folder, 'bin')],
    ['PYTHONPATH', ':', path.join(folder, 'python')],
    ['NODE_OPTIONS', ' ', `--require "${preload}"`],
  ];
  for (const [variable, separator, entry] of additions) {
    const value = process.env[variable];
    if (value === entry) {
      delete process.env[variable];
    } else if (value !== undefined) {
      process.env[variable] = value.split(entry + separator).join('').split(separator + entry).join('');
    }
  }
}

const wanted = new Set(plan.wanted);
const namesByFile = new Map();
for (const value of plan.wanted) {
  const end = value.indexOf('::');
  if (end < 0) continue;
  const file = value.slice(0, end);
  if (!namesByFile.has(file)) namesByFile.set(file, []);
  namesByFile.get(file).push(value.slice(end + 2));
}

// wantedNames returns the names that the plan has for a file.
function wantedNames(file) {
  return namesByFile.get(file) || [];
}

function wantsWholeFile(file) {
  for (let place = file; place !== '.' && place !== '/'; place = path.dirname(place)) {
    if (wanted.has(place)) return true;
  }
  return wanted.has('.');
}

function wantsTest(file, name) {
  for (const spelling of [name, name.split('[')[0]]) {
    const parts = spelling.split(AFTER_SUITE);
    if (wanted.has(`${file}::${spelling}`)) return true;
    for (let i = 1; i < parts.length && i <= MAX_DEPTH; i++) {
      if (wanted.has(`${file}::${parts.slice(0, i).join(AFTER_SUITE)}`)) return true;
      if (wanted.has(`${file}::${parts.slice(i).join(AFTER_SUITE)}`)) return true;
    }
  }
  return false;
}

// Selection says which test files run, in which order, and which of their tests. Its files are from the root.
class Selection {
  // distances holds, for each test file that is related to a change, the number of imports between them.
  constructor(distances) {
    this.distances = distances;
  }

  // rank is lowest for the files that go first, and Infinity for those that are neither wanted nor related.
  rank(file) {
    if (wantsWholeFile(file) || wantedNames(file).length > 0) return FIRST;
    return this.distances.has(file) ? this.distances.get(file) : Infinity;
  }

  runsFile(file) {
    return !isSubset || this.rank(file) < Infinity;
  }

  runsWholeFile(file) {
    return !isSubset || wantsWholeFile(file) || this.distances.has(file);
  }

  runsTest(file, name) {
    return this.runsWholeFile(file) || wantsTest(file, name);
  }

  // preview returns the files to run in place of a whole run, or none. It takes each test's file, in the project's
  // order. Tests that share a process are never reordered, since they could then pass where the plain command fails.
  preview(files) {
    if (isSubset) return new Set();
    const distinct = [...new Set(files)];
    for (const highestRank of [Number.MAX_SAFE_INTEGER, FIRST]) {
      const front = new Set(distinct.filter((file) => this.rank(file) <= highestRank));
      const count = files.filter((file) => front.has(file)).length;
      const isSmall = front.size === 1 || count * PREVIEW_SHARE <= files.length;
      if (!isSmall) continue;
      const comesFirst = files.slice(0, count).every((file) => front.has(file));
      return comesFirst ? new Set() : front;
    }
    return new Set();
  }

  // order returns some items by the rank of their files. Those of one rank stay in their order.
  order(items, fileOf) {
    const ranked = items.map((item) => ({ item, rank: Math.min(this.rank(fileOf(item)), Number.MAX_SAFE_INTEGER) }));
    return ranked.sort((a, b) => a.rank - b.rank).map(({ item }) => item);
  }
}

// captureOutput copies what is printed to a Text, until the function that it returns is called.
function captureOutput(text, accepts = () => true) {
  let isCapturing = true;
  const undo = [process.stdout, process.stderr].map((stream) => {
    const write = stream.write;
    const copy = function (chunk) {
      if (isCapturing && accepts(chunk)) text.add(String(chunk));
      return write.apply(this, arguments);
    };
    stream.write = copy;
    return () => {
      if (stream.write === copy) stream.write = write;
    };
  });
  return () => {
    isCapturing = false;
    undo.forEach((restore) => restore());
  };
}

// withoutLibraryFrames drops the lines of a stack that lie in Node or in packages.
function withoutLibraryFrames(text) {
  return text.replace(/\n\s+at .*(node:|node_modules\/|<anonymous>\)|marker-watch-tests-).*/g, '');
}

// withOutput joins the account of a failure and what its test printed.
function withOutput(account, output) {
  const shortAccount = shorten(withoutLibraryFrames(account), MAX_DETAIL);
  return output.trim() ? `${shortAccount.trimEnd()}\n\nOutput:\n${output}` : shortAccount;
}

// framesOf returns the places of a stack without its message, which may name files too.
function framesOf(stack) {
  return (String(stack).match(/^\s+at .*/gm) || []).join('\n');
}

// placesOf returns the places of an error. The stack of a syntax error has its place on the first line.
function placesOf(error) {
  const place = String(error?.stack).split('\n', 1)[0].match(/^(file:|\/).*:\d+$/)?.[0] ?? '';
  return `${place}\n${framesOf(error?.stack)}`;
}

// causesOf tells of the errors that an error holds, and of theirs. Each begins a line.
function causesOf(error) {
  const heldBy = (holder) => [holder?.cause, ...(Array.isArray(holder?.errors) ? holder.errors : [])];
  const causes = heldBy(error).filter(Boolean);
  let account = '';
  for (let i = 0; i < causes.length && i < MAX_CAUSES; i++) {
    account += `\nCaused by: ${causes[i].stack ?? inspect(causes[i])}`;
    causes.push(...heldBy(causes[i]).filter(Boolean).slice(0, MAX_CAUSES));
  }
  return account;
}

// escapePattern also escapes the ends of lines, which node does not take in a pattern between slashes.
function escapePattern(text) {
  const byNumber = (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return text.replace(/[\\^$.*+?()[\]{}|/]/g, '\\$&').replace(/[\0\n\r\u2028\u2029]/g, byNumber);
}

module.exports = {
  AFTER_SUITE, Run, Selection, Text, captureOutput, causesOf, escapePattern, framesOf, fromRoot, isSubset, placesOf,
  plan, restoreEnvironment, wantedNames, withOutput,
};
