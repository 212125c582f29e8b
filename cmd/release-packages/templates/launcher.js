#!/usr/bin/env node
// Runs the marker-watch-mcp program that this platform's package holds.
"use strict";

const { spawn } = require("node:child_process");
const fs = require("node:fs");
const os = require("node:os");

// `check` keeps 0 to 3 for its answers, so this is a shell's "not found". A hook that fails can deny a tool call.
const isHook = process.argv[2] === "check" && process.argv.some((word) => /^--hook(=|$)/.test(word));
const cannotRun = isHook ? 0 : 127;

function fail(message) {
  console.error(`marker-watch-mcp: ${message}`);
  process.exit(cannotRun);
}

function findProgram() {
  const { name, version, optionalDependencies } = require("../package.json");
  const needed = `${name}-${process.platform}-${process.arch}`;
  if (!(needed in optionalDependencies)) {
    fail(`there is no build for ${process.platform} on ${process.arch}. On Windows, use WSL 2.`);
  }
  try {
    const program = require.resolve(`${needed}/bin/${name}`);
    fs.accessSync(program, fs.constants.X_OK);
    return program;
  } catch (error) {
    fail(`the package ${needed}, which holds the program, is missing or damaged (${error.code}). ` +
      `Install ${needed}-${version}.tgz beside this package.`);
  }
}

// Node before 22.15 cannot replace itself, so it stays as the program's parent.
function runAsChild(program, args) {
  const child = spawn(program, args, { stdio: "inherit" });
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT"]) {
    process.on(signal, () => child.kill(signal));
  }
  child.on("error", (error) => fail(error.message));
  child.on("exit", (code, signal) => process.exit(code ?? 128 + os.constants.signals[signal]));
}

const program = findProgram();
const args = process.argv.slice(2);
if (process.execve) {
  process.execve(program, [program, ...args], process.env);
} else {
  runAsChild(program, args);
}
