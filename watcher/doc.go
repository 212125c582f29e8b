// Package watcher runs commands and keeps their builds.
//
// A Watcher runs a command under a terminal, and cuts its output into builds. A Run
// is a command that ends, and makes one build. A History numbers and keeps both.
// The package judges nothing: a Record tells package checks what has been built, and when.
// Children are started through Processes, which sees to it that none
// outlives the program; main must call RunKeeper first.
package watcher

import "marker-watch-mcp/watcher/internal/proc"

// Processes starts children that cannot outlive this program. The zero value is
// ready; Close stops whatever is left.
type Processes = proc.Supervisor

// RunKeeper does the work of the clean-up process if this process was started as
// one, and reports whether it was. Call it first in main, and exit if so.
func RunKeeper() bool { return proc.Keep() }

// IsSupervised reports whether some server's Processes started this process, or one above it.
func IsSupervised() bool { return proc.IsTagged() }

// ArgumentsOf returns the command line of a process.
func ArgumentsOf(pid int) []string { return proc.Arguments(pid) }
