package options

import (
	"strings"
	"time"

	"marker-watch-mcp/cmd/marker-watch-mcp/internal/hooks"
	"marker-watch-mcp/markers"
	"marker-watch-mcp/mcpapi"
	"marker-watch-mcp/watcher/discover"
)

// maxKept bounds --max-results and --max-cached-executions.
const maxKept = 10_000

// maxJobs bounds --jobs.
const maxJobs = 1024

// table lists every flag, by task, in the order of the help.
func (s *Settings) table() []*Flag {
	w := &s.Watcher
	m := &s.Watcher.Markers
	clients := strings.Join(hooks.Clients(), ", ")
	var all []*Flag
	section := func(heading string, takes Takes, sharing Sharing, flags ...*Flag) {
		for _, f := range flags {
			f.section = heading
			f.takes |= takes
			f.Sharing = max(f.Sharing, sharing)
			f.Default = f.Value.String()
		}
		all = append(all, flags...)
	}
	section("Running checks", Servers, MustMatch,
		&Flag{Name: "run", Takes: "COMMAND", Value: checked(&s.Run, "", checkRun), takes: Check, isCommon: true,
			Help: "A shell command that checks the files and ends"},
		&Flag{Name: "no-checks", Value: toggle(&s.NoChecks), Help: "Take no checks from the project's files"},
		&Flag{Name: "jobs", Takes: "N", Value: count(&s.Jobs, 0, 1, maxJobs), takes: Check,
			Help: "Runs side by side; one for each core"},
		&Flag{Name: "no-touch", Value: toggle(&s.NoTouch), takes: Check,
			Help: "Never renew the time of a file that changed under a build"},
	)
	section("Choosing the files", Servers, MustMatch,
		&Flag{Name: "cwd", Takes: "DIR", Value: text(&w.Dir), takes: Clients, Sharing: Private, isCommon: true,
			Help: "The working directory"},
		&Flag{Name: "start-in", Takes: "DIR", Value: text(&s.startIn), takes: Clients, Sharing: Private,
			Help: "Act as if started in this folder, given from the top of the checkout"},
		&Flag{Name: "inputs", Takes: "GLOBS", Value: globs(&s.Inputs), words: beforeDashes,
			Help: "Only these paths or globs are inputs"},
		&Flag{Name: "ignore", Takes: "GLOBS", Value: globs(&s.Ignore), words: beforeDashes, isCommon: true,
			Help: "These paths or globs are no inputs"},
	)
	section("Running a watcher", Servers, MustMatch,
		&Flag{Name: "command", Takes: "PROGRAM", Value: text(&s.program), Sharing: Private,
			Help: "The watcher, if it is not given after --"},
		&Flag{Name: "args", Takes: "JSON", Value: text(&s.arguments), Sharing: Private,
			Help: "Its arguments, as a JSON array"},
		&Flag{Name: "no-pty", Value: toggle(&w.NoPTY), Help: "Use one pipe instead of a terminal"},
		&Flag{Name: "allow-restart", Value: toggle(&s.AllowRestart),
			Help: "Restart the watcher when it is out of date, and add the restart_command tool"},
		&Flag{Name: "trigger-window", Takes: "TIME", Value: duration(&w.TriggerWindow, 0, time.Millisecond),
			Help: "How long a build may take to begin; 2s, or the preset's"},
		&Flag{Name: "rerun-keys", Takes: "KEYS", Value: keys(&w.RerunKeys),
			Help: `Keys that make the watcher run again; \n and \r are understood`},
	)
	section("Finding a watcher's builds", Servers, MustMatch,
		&Flag{Name: "preset", Takes: "NAME", Value: text(&m.Preset),
			Help: "Skip recognition: " + strings.Join(markers.PresetNames(), ", ")},
		&Flag{Name: "start-marker", Takes: "TEXT", Value: text(&m.StartMarker),
			Help: "Text in the line that starts a build"},
		&Flag{Name: "end-marker", Takes: "TEXT", Value: text(&m.EndMarker), Help: "Text in the line that ends a build"},
		&Flag{Name: "start-pattern", Takes: "REGEXP", Value: text(&m.StartPattern),
			Help: "--start-marker as a regular expression"},
		&Flag{Name: "end-pattern", Takes: "REGEXP", Value: text(&m.EndPattern),
			Help: "--end-marker as a regular expression"},
		&Flag{Name: "success-pattern", Takes: "REGEXP", Value: text(&m.SuccessPattern),
			Help: "A line that shows success"},
		&Flag{Name: "failure-pattern", Takes: "REGEXP", Value: text(&m.FailurePattern),
			Help: "A line that shows failure"},
	)
	section("Offering make targets", Servers, MustMatch,
		&Flag{Name: "makefile", Takes: "FILE", Value: path(&s.Makefile),
			oldVariable: "MCP_MAKEFILE_PATH", isCommon: true,
			Help: "Offer this Makefile's targets"},
		&Flag{Name: "working-dir", Takes: "DIR", Value: path(&s.WorkingDir),
			Help: "Where make runs; --cwd, or the Makefile's folder"},
		&Flag{Name: "no-make", Value: toggle(&s.NoMake), Help: "Offer no make tools"},
		&Flag{Name: "allowed-targets", Alias: "include", Takes: "NAMES", Value: names(&s.Make.Selection.Allowed),
			words: several, oldVariable: "MCP_MAKEFILE_ALLOWED_TARGETS",
			Help: "Offer only these targets"},
		&Flag{Name: "exclude", Takes: "NAMES", Value: names(&s.Make.Selection.Exclude), words: several,
			Help: "Never offer these targets"},
		&Flag{Name: "all-targets", Value: toggle(&s.Make.Selection.All), Help: "Offer undocumented targets too"},
		&Flag{Name: "tool-prefix", Takes: "TEXT", Value: checked(&s.Make.ToolPrefix, "make_", mcpapi.CheckToolPrefix),
			mayBeEmpty: true,
			Help:       "How target tools' names begin"},
		&Flag{Name: "timeout", Takes: "TIME", Value: duration(&s.Make.Timeout, 300*time.Second, time.Millisecond),
			Help: "A run's limit"},
		&Flag{Name: "reply-within", Takes: "TIME", Value: duration(&s.Make.ReplyWithin, 50*time.Second, 0),
			Help: "When a call answers though its run goes on; 0 blocks"},
		&Flag{Name: "tail-lines", Takes: "N", Value: count(&s.Make.TailLines, 50, 0, 1<<30),
			Help: "Lines of each stream in a reply; 0 is all"},
		&Flag{Name: "max-cached-executions", Takes: "N", Value: count(&s.Runner.MaxExecutions, 20, 1, maxKept),
			Help: "Runs kept"},
		&Flag{Name: "write-to-file", Value: toggle(&s.Runner.WriteToFile), oldVariable: "MCP_MAKEFILE_WRITE_TO_FILE",
			Help: "Also write each run's output to a file"},
		&Flag{Name: "temp-dir", Takes: "DIR", Value: path(&s.Runner.TempDir), oldVariable: "MCP_MAKEFILE_TEMP_DIR",
			Help: "Where the folder of those files is made"},
		&Flag{Name: "allowed-variables", Takes: "NAMES", Value: names(&s.Runner.Guard.AllowedVariables), words: several,
			Help: "Only these variables may be set"},
		&Flag{Name: "allow-shell-values", Value: toggle(&s.Runner.Guard.AllowShellValues),
			Help: "Let any character through in a variable's value"},
	)
	section("Sharing one server", Servers, MatchIfGiven,
		&Flag{Name: "share", Value: toggle(&s.Share), Sharing: Private, isCommon: true,
			Help: "Attach to this directory's daemon, starting it if there is none"},
		&Flag{Name: "name", Takes: "NAME", Value: checked(&s.Name, "", checkName), takes: Clients, Sharing: Private,
			Help: "Which of the directory's daemons"},
		&Flag{Name: "idle-timeout", Takes: "TIME", Value: duration(&s.IdleTimeout, 5*time.Minute, 0),
			takes: Check, Sharing: Private,
			Help: "The daemon ends after this long without clients; 0 is never"},
		&Flag{Name: "listen", Takes: "HOST:PORT", Value: text(&s.Listen), Help: "Serve Streamable HTTP on loopback"},
		&Flag{Name: "token-file", Takes: "FILE", Value: path(&s.TokenFile),
			Help: "Keep the bearer token here, unless " + TokenVariable + " gives it"},
	)
	section("Keeping output", Servers, MustMatch,
		&Flag{Name: "log-file", Takes: "FILE", Value: path(&s.LogFile),
			Help: "Copy the raw output here; emptied at start"},
		&Flag{Name: "max-results", Takes: "N", Value: count(&s.MaxResults, 20, 1, maxKept), Help: "Builds kept"},
		&Flag{Name: "max-output-chars", Takes: "N", Value: count(&s.MaxOutputChars, 20_000, 0, 1<<30),
			oldVariable: "MCP_MAKEFILE_MAX_OUTPUT_CHARS",
			Help:        "Output text in one reply; 0 is no cap"},
		&Flag{Name: "log-level", Takes: "LEVEL", Value: level(&s.LogLevel),
			takes: Clients, Sharing: Private, oldVariable: "MCP_MAKEFILE_LOG_LEVEL",
			Help: "DEBUG, INFO, WARNING or ERROR, on stderr"},
	)
	// These come last, so that doctor's --timeout is the flag above and not the alias of --wait.
	section(ownSection, 0, Private,
		&Flag{Name: "json", Value: toggle(&s.JSON), Help: "Print JSON", takes: Clients | Preview | Checks},
		&Flag{Name: "wait", Alias: "timeout", Takes: "TIME", Value: duration(&s.Wait, 0, time.Millisecond),
			takes: Check | Doctor,
			Help:  "How long to wait; until the checks end, 45s for a watcher, 15s for doctor"},
		&Flag{Name: "rerun", Value: toggle(&s.Rerun), Help: "Run everything again", takes: Check},
		&Flag{Name: "checks", Takes: "NAMES", Value: commaList(&s.Checks), Help: "Ask only these checks", takes: Check},
		&Flag{Name: "tests", Takes: "TEST", Value: repeated(&s.Tests), takes: Check,
			Help: "Run only this test file, folder or id; repeatable"},
		&Flag{Name: "quick", Value: toggle(&s.Quick), takes: Check,
			Help: "Run only the fast checks and the related tests"},
		&Flag{Name: "save", Value: toggle(&s.Save), Help: "Write the checks as " + discover.FileName, takes: Checks},
		&Flag{Name: "force", Value: toggle(&s.Force), takes: Init,
			Help: "Take the command for a watcher, though it looks like none"},
		&Flag{Name: "hook", Takes: "CLIENT", Value: oneOf(&s.Hook, hooks.Clients()...), takes: Check,
			Help: "Answer as a hook of: " + clients},
		&Flag{Name: "later", Value: toggle(&s.Later), takes: Check,
			Help: "With --hook: tell of slower checks' errors from the background"},
		&Flag{Name: "follow", Alias: "f", Value: toggle(&s.Follow), Help: "Go on printing", takes: Tail},
		&Flag{Name: "client", Takes: "CLIENT", Value: text(&s.Client), Help: "One of: " + clients, takes: Init},
		&Flag{Name: "hooks", Value: toggle(&s.Hooks), Help: "Also add the client's hooks", takes: Init},
		&Flag{Name: "print", Value: toggle(&s.Print), Help: "Print the result and write nothing", takes: Init},
	)
	return all
}
