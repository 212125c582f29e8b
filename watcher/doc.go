// Package watcher supervises a project's watcher and keeps its builds.
//
// A Watcher runs the command under a terminal, feeds its output to a
// markers.Cutter and stores each build. Check says whether the newest build is
// true of the files on disk. Children are started through Processes, which sees
// to it that none outlives the program; main must call RunKeeper first.
package watcher

import "marker-watch-mcp/watcher/internal/proc"

// Processes starts children that cannot outlive this program. The zero value is
// ready; Close stops whatever is left.
type Processes = proc.Supervisor

// RunKeeper does the work of the clean-up process if this process was started as
// one, and reports whether it was. Call it first in main, and exit if so.
func RunKeeper() bool { return proc.Keep() }
