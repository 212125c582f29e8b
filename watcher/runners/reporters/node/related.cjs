// Finds the test files that lead to a changed file, by reading the text of imports. It runs none of the project's
// code, and a mistake only changes the order of a whole run or the choice of a quick one.
'use strict';
const fs = require('fs');
const path = require('path');
const { fromRoot, plan } = require('./session.cjs');

const EXTENSIONS = ['.ts', '.tsx', '.js', '.jsx', '.mts', '.mjs', '.cts', '.cjs', '.vue', '.svelte', '.json'];
const CODE = /\.([cm]?[jt]sx?|vue|svelte)$/;
const IMPORT = /\b(?:from|import|require|mock|importActual|requireActual)\s*\(?\s*['"`]([^'"`\n]+)['"`]/g;
// A change to one of these concerns every test below it.
const SETTINGS =
  /^(package\.json|tsconfig.*\.json|(vite|vitest|jest|babel)\.(config|setup)\..*|\.mocharc\..*|\.babelrc)$/;
// The distance of a test that is related by a sign, and not by an import that was followed.
const FAR = 1000;
// Larger files are generated, and are not read.
const MAX_SOURCE_BYTES = 1 << 20;

function sizeOf(file) {
  try {
    const stats = fs.statSync(file, { throwIfNoEntry: false });
    return stats && stats.isFile() ? stats.size : Infinity;
  } catch {
    return Infinity;
  }
}

// sourceOf leaves it to the runner to say that a file cannot be read.
function sourceOf(file) {
  try {
    return fs.readFileSync(file, 'utf8');
  } catch {
    return '';
  }
}

function stemOf(file) {
  return path.basename(file).split('.')[0];
}

// importNames returns the last words of the imports that may mean a file, whatever alias stands before them.
function importNames(file) {
  return stemOf(file) === 'index' ? [path.basename(path.dirname(file))] : [stemOf(file)];
}

class Graph {
  constructor(changed) {
    this.changed = new Set(changed);
    this.changedNames = new Set(changed.filter((file) => CODE.test(file)).flatMap(importNames));
    this.changedData = changed.filter((file) => !CODE.test(file)).map((file) => path.basename(file));
    this.importers = new Map();
    this.resolved = new Map();
    // suspects name a changed file in a way that cannot be followed: through an alias, or as data.
    this.suspects = [];
  }

  resolve(base) {
    if (!this.resolved.has(base)) {
      const stem = base.replace(/\.[cm]?jsx?$/, '');
      const candidates = [
        base,
        ...EXTENSIONS.map((extension) => stem + extension),
        ...EXTENSIONS.map((extension) => path.join(base, `index${extension}`)),
      ];
      this.resolved.set(base, candidates.find((file) => this.changed.has(file) || sizeOf(file) < Infinity));
    }
    return this.resolved.get(base);
  }

  read(testFiles) {
    const files = new Set(testFiles);
    for (const file of files) {
      if (!CODE.test(file) || file.includes('/node_modules/') || sizeOf(file) > MAX_SOURCE_BYTES) continue;
      const source = sourceOf(file);
      if (this.changedData.some((name) => source.includes(name))) this.suspects.push(file);
      for (const [, specifier] of source.matchAll(IMPORT)) {
        if (!specifier.startsWith('.')) {
          if (this.changedNames.has(stemOf(specifier))) this.suspects.push(file);
          continue;
        }
        const imported = this.resolve(path.resolve(path.dirname(file), specifier.split('?')[0]));
        if (!imported) continue;
        if (!this.importers.has(imported)) this.importers.set(imported, []);
        this.importers.get(imported).push(file);
        files.add(imported);
      }
    }
  }

  distances() {
    const distances = new Map([...this.changed].map((file) => [file, 0]));
    for (const file of this.suspects) {
      if (!distances.has(file)) distances.set(file, 1);
    }
    for (const [file, distance] of distances) {
      for (const importer of this.importers.get(file) || []) {
        if (!distances.has(importer)) distances.set(importer, distance + 1);
      }
    }
    return distances;
  }
}

// relatedTests returns a distance for each related test file, by its path from the root. It takes absolute paths.
// alsoRelated holds those that the runner's own search has found.
function relatedTests(testFiles, alsoRelated = []) {
  const related = new Map();
  if (plan.changed.length === 0) return related;
  const changed = changedFiles();
  const graph = new Graph(changed);
  graph.read(testFiles);
  const distances = graph.distances();
  const settings = changed.filter((file) => SETTINGS.test(path.basename(file))).map((file) => path.dirname(file) + '/');
  const stems = new Set(changed.filter((file) => CODE.test(file) || file.endsWith('.snap')).map(stemOf));
  stems.delete('index');
  for (const file of alsoRelated) related.set(fromRoot(file), FAR);
  for (const file of testFiles) {
    if (stems.has(stemOf(file))) {
      related.set(fromRoot(file), 0);
    } else if (distances.has(file)) {
      related.set(fromRoot(file), distances.get(file));
    } else if (settings.some((folder) => file.startsWith(folder))) {
      related.set(fromRoot(file), FAR);
    }
  }
  return related;
}

function changedFiles() {
  return plan.changed.map((file) => path.resolve(plan.root, file));
}

module.exports = { changedFiles, relatedTests, sourceOf };
