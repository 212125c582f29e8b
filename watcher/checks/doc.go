// Package checks answers whether a project's files pass.
//
// A Project has named checks. To answer, it asks each: its watcher first, if it has
// one, and its run where there is none or the watcher is in doubt. Runs belong to the
// project, so askers share them and may leave. Package verdict makes the decisions.
package checks
