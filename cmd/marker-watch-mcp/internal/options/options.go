// Package options is the one source for flags: their names, defaults, help,
// environment variables, and how a command line is taken apart.
package options

import (
	"log/slog"
	"time"

	"marker-watch-mcp/mcpapi"
	"marker-watch-mcp/watcher"
	"marker-watch-mcp/watcher/makefile"
)

// Settings are what the flags say.
type Settings struct {
	Watcher        watcher.Config
	Run            string
	NoChecks       bool
	Inputs, Ignore []string
	NoTouch        bool
	LogFile        string
	MaxResults     int
	Jobs           int
	AllowRestart   bool
	MaxOutputChars int
	LogLevel       slog.Level

	Makefile, WorkingDir string
	NoMake               bool
	Make                 mcpapi.MakeConfig
	Runner               makefile.RunnerConfig

	Share                   bool
	Name, Listen, TokenFile string
	IdleTimeout             time.Duration

	JSON, Follow, Rerun, Hooks, Print, Save, Force, Quick, Later bool
	// Checks and Tests name those that check asks.
	Checks, Tests []string
	Hook, Client  string
	// Wait is how long check and doctor wait for a build.
	Wait time.Duration

	program, arguments, startIn string
}

// HasCommand reports whether the command line gives the check.
func (s *Settings) HasCommand() bool { return len(s.Watcher.Command) > 0 || s.Run != "" }

// UsesProjectFiles reports whether the checks come from the project's files. They never do
// beside a chosen Makefile or a filter on its targets, since that would widen an allowlist.
func (s *Settings) UsesProjectFiles() bool {
	filters := len(s.Make.Selection.Allowed) > 0 || len(s.Make.Selection.Exclude) > 0
	return !s.HasCommand() && !s.NoChecks && s.Makefile == "" && !filters
}

// Takes says which commands take a flag.
type Takes uint

// Servers are the commands that describe a server, and Clients those that ask a daemon.
const (
	Servers Takes = 1 << iota
	Clients
	Check
	Status
	Tail
	Preview
	Doctor
	Init
	Checks
)

// A Sharing says whether a client's value has to be the daemon's.
type Sharing int

// MustMatch is for all that changes an answer, or what a client may run.
const (
	MustMatch Sharing = iota
	MatchIfGiven
	Private
)
