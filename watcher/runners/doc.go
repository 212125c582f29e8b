// Package runners makes a project's own test command run chosen tests, or run them first, and tell how each one ends.
// It starts no process: [Prepare] returns a [Session] with the command to start, and the session reads the reports.
//
// The command line is never parsed to find the runner, which may lie behind scripts, workspaces and make. Instead
// three variables lead to a private folder, and the runner meets our code wherever it starts:
//
//   - NODE_OPTIONS preloads reporters/node, for vitest, jest, mocha and node --test.
//   - PYTHONPATH holds reporters/python, whose sitecustomize waits for pytest or unittest. Django runs unittest.
//   - PATH begins with links to our own program, named go, cargo and so on. See [RunShim] and internal/shims.
//     The links named node and python only put back a variable that a script has overwritten.
//
// Each variable works alone, so losing one loses steering and never breaks a run. A runner that is steered takes all
// three out of the environment, and its tests get the plain tools.
//
// Every reporter reads one plan and appends events to one file, as internal/wire defines them. A file never blocks
// its writer, which a pipe or a socket could. A named pipe beside it only wakes the session. A run that began and
// did not end, or a line that cannot be read, leaves the [Report] incomplete.
//
// Reporters are added to the project's own, and print nothing. Beyond the selection they change two things: a runner
// goes on after a failure, so that an old failure hides no new one, and a subset is not held to a threshold of
// coverage or to having a test.
package runners
