// Package options is the one source for flags: their names, defaults, help,
// environment variables, and how a command line is taken apart.
package options

import (
	"log/slog"
	"strings"
	"time"

	"marker-watch-mcp/cmd/marker-watch-mcp/internal/hooks"
	"marker-watch-mcp/markers"
	"marker-watch-mcp/mcpapi"
	"marker-watch-mcp/watcher"
	"marker-watch-mcp/watcher/discover"
	"marker-watch-mcp/watcher/makefile"
)

// maxKept bounds --max-results and --max-cached-executions.
const maxKept = 10_000

// maxJobs bounds --jobs.
const maxJobs = 1024

// Settings are what the flags say.
type Settings struct {
	Watcher        watcher.Config
	Run            string
	NoChecks       bool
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

	JSON, Follow, Rerun, Hooks, Print, Save, Force bool
	// Checks names those that check asks.
	Checks       []string
	Hook, Client string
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

func (s *Settings) table() []*Flag {
	w, m := &s.Watcher, &s.Watcher.Markers
	clients := strings.Join(hooks.Clients(), ", ")
	var all []*Flag
	section := func(heading string, takes Takes, sharing Sharing, flags ...*Flag) {
		for _, f := range flags {
			f.Section, f.takes, f.Sharing = heading, f.takes|takes, max(f.Sharing, sharing)
			f.Default = f.Value.String()
		}
		all = append(all, flags...)
	}
	section("Checks", Servers, MustMatch,
		&Flag{Name: "run", Takes: "COMMAND", Value: checked(&s.Run, "", checkRun), Help: "A shell command that checks the files and ends", takes: Check},
		&Flag{Name: "no-checks", Value: toggle(&s.NoChecks), Help: "Take no checks from the project's files"},
		&Flag{Name: "jobs", Takes: "N", Value: count(&s.Jobs, 0, 1, maxJobs), Help: "Runs side by side; one for each core", takes: Check},
		&Flag{Name: "no-touch", Value: toggle(&w.NoTouch), Help: "Never renew the time of a file that changed under a build", takes: Check},
	)
	section("The watcher", Servers, MustMatch,
		&Flag{Name: "command", Takes: "PROGRAM", Value: text(&s.program), Help: "The watcher, if it is not given after --", Sharing: Private},
		&Flag{Name: "args", Takes: "JSON", Value: text(&s.arguments), Help: "Its arguments, as a JSON array", Sharing: Private},
		&Flag{Name: "cwd", Takes: "DIR", Value: text(&w.Dir), Help: "The working directory", takes: Clients, Sharing: Private},
		&Flag{Name: "start-in", Takes: "DIR", Value: text(&s.startIn), takes: Clients, Sharing: Private,
			Help: "Act as if started in this folder, given from the top of the checkout"},
		&Flag{Name: "log-file", Takes: "FILE", Value: path(&w.LogFile), Help: "Copy the raw output here; emptied at start"},
		&Flag{Name: "no-pty", Value: toggle(&w.NoPTY), Help: "Use one pipe instead of a terminal"},
		&Flag{Name: "max-results", Takes: "N", Value: count(&w.MaxResults, 20, 1, maxKept), Help: "Builds kept"},
		&Flag{Name: "max-output-chars", Takes: "N", Value: count(&s.MaxOutputChars, 20_000, 0, 1<<30), Help: "Output text in one reply; 0 is no cap", oldVariable: "MCP_MAKEFILE_MAX_OUTPUT_CHARS"},
		&Flag{Name: "allow-restart", Value: toggle(&s.AllowRestart), Help: "Restart the watcher when it is out of date, and add the restart_command tool"},
		&Flag{Name: "log-level", Takes: "LEVEL", Value: level(&s.LogLevel), Help: "DEBUG, INFO, WARNING or ERROR, on stderr", takes: Clients, Sharing: Private, oldVariable: "MCP_MAKEFILE_LOG_LEVEL"},
	)
	section("Finding builds", Servers, MustMatch,
		&Flag{Name: "preset", Takes: "NAME", Value: text(&m.Preset), Help: "Skip recognition: " + strings.Join(markers.PresetNames(), ", ")},
		&Flag{Name: "start-marker", Takes: "TEXT", Value: text(&m.StartMarker), Help: "Text in the line that starts a build"},
		&Flag{Name: "end-marker", Takes: "TEXT", Value: text(&m.EndMarker), Help: "Text in the line that ends a build"},
		&Flag{Name: "start-pattern", Takes: "REGEXP", Value: text(&m.StartPattern), Help: "--start-marker as a regular expression"},
		&Flag{Name: "end-pattern", Takes: "REGEXP", Value: text(&m.EndPattern), Help: "--end-marker as a regular expression"},
		&Flag{Name: "success-pattern", Takes: "REGEXP", Value: text(&m.SuccessPattern), Help: "A line that shows success"},
		&Flag{Name: "failure-pattern", Takes: "REGEXP", Value: text(&m.FailurePattern), Help: "A line that shows failure"},
	)
	section("Freshness", Servers, MustMatch,
		&Flag{Name: "inputs", Takes: "GLOBS", Value: globs(&w.Inputs), Help: "Only these paths or globs are inputs", words: beforeDashes},
		&Flag{Name: "ignore", Takes: "GLOBS", Value: globs(&w.Ignore), Help: "These paths or globs are no inputs", words: beforeDashes},
		&Flag{Name: "trigger-window", Takes: "TIME", Value: duration(&w.TriggerWindow, 0, time.Millisecond), Help: "How long a build may take to begin; 2s, or the preset's"},
		&Flag{Name: "rerun-keys", Takes: "KEYS", Value: keys(&w.RerunKeys), Help: `Keys that make the watcher run again; \n and \r are understood`},
	)
	section("Make tools", Servers, MustMatch,
		&Flag{Name: "makefile", Takes: "FILE", Value: path(&s.Makefile), Help: "Offer this Makefile's targets", oldVariable: "MCP_MAKEFILE_PATH"},
		&Flag{Name: "working-dir", Takes: "DIR", Value: path(&s.WorkingDir), Help: "Where make runs; --cwd, or the Makefile's folder"},
		&Flag{Name: "no-make", Value: toggle(&s.NoMake), Help: "Offer no make tools"},
		&Flag{Name: "allowed-targets", Alias: "include", Takes: "NAMES", Value: names(&s.Make.Selection.Allowed), Help: "Offer only these targets", words: several, oldVariable: "MCP_MAKEFILE_ALLOWED_TARGETS"},
		&Flag{Name: "exclude", Takes: "NAMES", Value: names(&s.Make.Selection.Exclude), Help: "Never offer these targets", words: several},
		&Flag{Name: "all-targets", Value: toggle(&s.Make.Selection.All), Help: "Offer undocumented targets too"},
		&Flag{Name: "tool-prefix", Takes: "TEXT", Value: checked(&s.Make.ToolPrefix, "make_", mcpapi.CheckToolPrefix), Help: "How target tools' names begin", mayBeEmpty: true},
		&Flag{Name: "timeout", Takes: "TIME", Value: duration(&s.Make.Timeout, 300*time.Second, time.Millisecond), Help: "A run's limit"},
		&Flag{Name: "reply-within", Takes: "TIME", Value: duration(&s.Make.ReplyWithin, 50*time.Second, 0), Help: "When a call answers though its run goes on; 0 blocks"},
		&Flag{Name: "tail-lines", Takes: "N", Value: count(&s.Make.TailLines, 50, 0, 1<<30), Help: "Lines of each stream in a reply; 0 is all"},
		&Flag{Name: "max-cached-executions", Takes: "N", Value: count(&s.Runner.MaxExecutions, 20, 1, maxKept), Help: "Runs kept"},
		&Flag{Name: "write-to-file", Value: toggle(&s.Runner.WriteToFile), Help: "Also write each run's output to a file", oldVariable: "MCP_MAKEFILE_WRITE_TO_FILE"},
		&Flag{Name: "temp-dir", Takes: "DIR", Value: path(&s.Runner.TempDir), Help: "Where the folder of those files is made", oldVariable: "MCP_MAKEFILE_TEMP_DIR"},
		&Flag{Name: "allowed-variables", Takes: "NAMES", Value: names(&s.Runner.Guard.AllowedVariables), Help: "Only these variables may be set", words: several},
		&Flag{Name: "allow-shell-values", Value: toggle(&s.Runner.Guard.AllowShellValues), Help: "Let any character through in a variable's value"},
	)
	section("Sharing", Servers, MatchIfGiven,
		&Flag{Name: "share", Value: toggle(&s.Share), Help: "Attach to this directory's daemon, starting it if there is none", Sharing: Private},
		&Flag{Name: "name", Takes: "NAME", Value: checked(&s.Name, "", checkName), Help: "Which of the directory's daemons", takes: Clients, Sharing: Private},
		&Flag{Name: "idle-timeout", Takes: "TIME", Value: duration(&s.IdleTimeout, 5*time.Minute, 0), Help: "The daemon ends after this long without clients; 0 is never", takes: Check, Sharing: Private},
		&Flag{Name: "listen", Takes: "HOST:PORT", Value: text(&s.Listen), Help: "Serve Streamable HTTP on loopback"},
		&Flag{Name: "token-file", Takes: "FILE", Value: path(&s.TokenFile), Help: "Keep the bearer token here, unless " + TokenVariable + " gives it"},
	)
	section("This command", 0, Private,
		&Flag{Name: "json", Value: toggle(&s.JSON), Help: "Print JSON", takes: Clients | Preview | Checks},
		&Flag{Name: "wait", Alias: "timeout", Takes: "TIME", Value: duration(&s.Wait, 0, time.Millisecond), Help: "How long to wait; until the checks end, 45s for a watcher, 15s for doctor", takes: Check | Doctor},
		&Flag{Name: "rerun", Value: toggle(&s.Rerun), Help: "Run everything again", takes: Check},
		&Flag{Name: "checks", Takes: "NAMES", Value: commaList(&s.Checks), Help: "Ask only these checks", takes: Check},
		&Flag{Name: "save", Value: toggle(&s.Save), Help: "Write the checks as " + discover.FileName, takes: Checks},
		&Flag{Name: "force", Value: toggle(&s.Force), Help: "Take the command for a watcher, though it looks like none", takes: Init},
		&Flag{Name: "hook", Takes: "CLIENT", Value: oneOf(&s.Hook, hooks.Clients()...), Help: "Answer as a hook of: " + clients, takes: Check},
		&Flag{Name: "follow", Alias: "f", Value: toggle(&s.Follow), Help: "Go on printing", takes: Tail},
		&Flag{Name: "client", Takes: "CLIENT", Value: text(&s.Client), Help: "One of: " + clients, takes: Init},
		&Flag{Name: "hooks", Value: toggle(&s.Hooks), Help: "Also add the client's hooks", takes: Init},
		&Flag{Name: "print", Value: toggle(&s.Print), Help: "Print the result and write nothing", takes: Init},
	)
	return all
}
