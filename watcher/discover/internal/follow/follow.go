// Package follow is the second stage. It follows an entry through scripts and runners, down to a tree of steps.
// It knows nothing of what a tool does.
package follow

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"marker-watch-mcp/watcher/discover/internal/argv"
	"marker-watch-mcp/watcher/discover/internal/list"
	"marker-watch-mcp/watcher/discover/internal/shell"
	"marker-watch-mcp/watcher/discover/internal/tree"
	"marker-watch-mcp/watcher/disk"
	"marker-watch-mcp/watcher/makefile"
)

const (
	// maxNesting bounds entries that call entries, and so ends a cycle.
	maxNesting = 24
	// maxSteps bounds the commands that one search follows, and maxTraceSteps those of one entry.
	maxSteps      = 200_000
	maxTraceSteps = 5000
)

// A Kind says what a step is.
type Kind int

const (
	// Command is a call of a program that runs no others, as far as is known.
	Command Kind = iota
	// Runner is a call that comes down to the inner steps.
	Runner
	// Write is a runner's own folder or file at Path, and Redirect a file that the shell replaces.
	Write
	Redirect
	// Gap is something that could not be followed, and Missing something that is not installed.
	Gap
	Missing
	// Unheeded holds steps whose failure does not fail the entry.
	Unheeded
	// Ignored is Unheeded where the entry says so, as with || true.
	Ignored
	// Unfollowed holds the steps of a pipe, a loop or a condition.
	Unfollowed
	// Needed holds steps that only prepare a later one.
	Needed
	// Target holds steps that make leaves out if it finds the file at Path up to date.
	Target
)

// A Step is one thing that an entry does.
type Step struct {
	Kind Kind
	Call shell.Call
	// BuiltIn names the tool of a Command that its program does not tell, such as unittest.
	// The call's first Words stand for it.
	BuiltIn string
	Words   int
	Path    string
	// Cause says what is wrong, for the kinds Gap, Missing, Unheeded, Ignored and Unfollowed.
	Cause shell.Cause
	Inner []Step
}

// A Trace is what one entry comes down to.
type Trace struct {
	Steps []Step
	// IsRespelt says that the entry must not be run as it is written, though the commands inside it may.
	IsRespelt bool
	// StandIn is a command that does the work of such an entry.
	StandIn string
	// Env holds the variables that keep its runners from installing or staying.
	Env []string
	// Programs holds those that it starts.
	Programs []string
	// Wrappers counts the runners that do work of their own, such as setting variables.
	Wrappers int
	Spelling *shell.Spelling
}

// CountCommands returns how many commands of some steps can each fail, and so keep the later ones from running.
func CountCommands(steps []Step) (count int) {
	for _, step := range steps {
		switch step.Kind {
		case Command:
			if !slices.Contains([]string{":", "true", "echo", "printf", "exit"}, step.Call.Args[0]) {
				count++
			}
		case Runner, Needed, Target:
			count += CountCommands(step.Inner)
		}
	}
	return count
}

// A Tracer follows the entries of one project.
type Tracer struct {
	project *tree.Project
	runners map[string]runner
	count   int
}

// NewTracer returns a Tracer that has followed nothing.
func NewTracer(project *tree.Project) *Tracer {
	return &Tracer{project: project, runners: runnersByName()}
}

// Follow traces a line of shell that starts in a call's folder, with its variables.
func (r *Tracer) Follow(start shell.Call, line string) Trace {
	f := &follower{Project: r.project, Spelling: shell.NewSpelling(r.project.Top), tracer: r}
	f.shell(start, line)
	f.trace.Spelling = f.Spelling
	return f.trace
}

// Err says so if entries were not followed to their end, since there were too many commands.
func (r *Tracer) Err() error {
	if r.count > maxSteps {
		return fmt.Errorf("its entries call more than %d commands, so checks may be missing", maxSteps)
	}
	return nil
}

// A follower traces one entry.
type follower struct {
	*tree.Project
	*shell.Spelling
	tracer *Tracer
	trace  Trace
	// nesting is the depth of runners. taken counts all calls.
	nesting, taken int
}

// run follows one call.
func (f *follower) run(c shell.Call) {
	if len(c.Args) == 0 {
		return
	}
	f.tracer.count++
	f.taken++
	if f.nesting >= maxNesting || f.taken > maxTraceSteps || f.tracer.count > maxSteps {
		f.refuse("it calls itself, or too many commands")
		return
	}
	// What the call starts is no longer in the script.
	c.Script = ""
	f.starts(c)
	f.nesting++
	f.group(Step{Kind: Runner, Call: c}, func() { f.dispatch(c) })
	f.nesting--
}

func (f *follower) dispatch(c shell.Call) {
	program := c.Args[0]
	inner := f.tracer.runnerFor(c.Args)
	switch {
	case !disk.Contains(f.Top, c.Dir):
		f.refuse("it leaves the project")
	case strings.Contains(c.Dir, computed):
		f.unfollowed(shell.Cause{Text: "its folder cannot be worked out"}, func() { f.command(c) })
	case list.Has(servicePrograms, filepath.Base(program)) || list.HasAny(c.Args[1:], "migrate db:migrate ecto.create"):
		f.refuseFor(shell.NeedsService)
	case filepath.Base(program) == "manage.py" && f.IsProgram(shell.Resolve(c.Dir, program)):
		f.run(c.With(append([]string{"python"}, c.Args...)))
		f.trace.IsRespelt = true
	case strings.Contains(program, "/") && !argv.IsInstalledPath(program):
		f.script(c, false)
	case inner != nil:
		inner(f, c)
	default:
		f.command(c)
	}
}

// servicePrograms drive a browser, a container or a service.
const servicePrograms = `docker docker-compose podman podman-compose kubectl kind minikube helm vagrant playwright
	cypress karma wdio nightwatch testcafe web-test-runner wtr test-storybook start-server-and-test start-test
	wait-on psql createdb pg_ctl mysql redis-server redis-cli mongod supabase firebase alembic xvfb-run knex
	sequelize dbmate goose migrate`

func (f *follower) record(step Step) { f.trace.Steps = append(f.trace.Steps, step) }

// group records a step that holds those which a function records.
func (f *follower) group(outer Step, fill func()) {
	start := len(f.trace.Steps)
	fill()
	outer.Inner = slices.Clone(f.trace.Steps[start:])
	f.trace.Steps = append(f.trace.Steps[:start], outer)
}

func (f *follower) command(c shell.Call) { f.builtIn(c, "", 0) }

// builtIn records a call whose first words, so many, stand for a tool.
func (f *follower) builtIn(c shell.Call, name string, words int) {
	f.record(Step{Kind: Command, Call: c, BuiltIn: name, Words: words})
}

func (f *follower) writes(c shell.Call, path string) {
	f.record(Step{Kind: Write, Call: c, Path: path})
}

// refuse records a gap. Following goes on after it, since a command inside the entry may still serve.
func (f *follower) refuse(format string, arguments ...any) {
	f.refuseFor(shell.Causef(format, arguments...))
}

func (f *follower) refuseFor(why shell.Cause) { f.record(Step{Kind: Gap, Cause: why}) }

// leaveOut records a gap that is named by a call of its own, and not by the runner around it.
func (f *follower) leaveOut(c shell.Call, why shell.Cause) {
	f.group(Step{Kind: Runner, Call: c}, func() { f.refuseFor(why) })
}

// unfollowed refuses the steps that a function records. They are there to be named.
func (f *follower) unfollowed(why shell.Cause, fill func()) {
	f.group(Step{Kind: Unfollowed, Cause: why}, fill)
}

// mayIgnoreFailure groups the steps that a function records, if their runner goes on whatever they find.
func (f *follower) mayIgnoreFailure(ignores bool, fill func()) {
	if !ignores {
		fill()
		return
	}
	f.group(Step{Kind: Ignored, Cause: shell.Cause{Text: "it ignores a failure"}}, fill)
}

func (f *follower) require(missing string) {
	if missing != "" {
		f.record(Step{Kind: Missing, Cause: shell.Cause{Text: missing}})
	}
}

func (f *follower) setEnv(variables ...string) { f.trace.Env = list.Union(f.trace.Env, variables) }

// computed stands in a word for what only a run could tell.
const computed = makefile.Computed
