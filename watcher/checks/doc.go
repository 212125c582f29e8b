// Package checks answers whether a project's files pass.
//
// One goroutine owns a Project's state, and goes round one loop:
//
//  1. Something happens: a question comes, a run or a build ends, or a time that was set has come.
//  2. It looks (look.go): at the list of checks, at what the watchers have built, and then at the files.
//  3. It takes in what changed (changes.go). Each change moves the key of every check that it concerns,
//     unless a check wrote it (writes.go). A run under which a source changed is spoiled.
//  4. For each check of each question, in the order of their needs, decide says what to do: answer, wait,
//     run or restart (decide.go, and believe.go for a watcher). It is pure, and nothing else makes a verdict.
//  5. It does that (act.go), and answers the questions that need not wait any longer (answer.go).
//
// All the results in one answer come from one look, so they hold at one moment.
//
// A hook asks in the same way (hooks.go). What is excused is in baseline.go, and the decision on a stop in stop.go.
//
// A doubt costs only time, so no rule argues one away. When a case goes wrong, make a rule stricter.
package checks
