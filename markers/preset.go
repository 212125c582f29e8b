package markers

import (
	"slices"
	"time"
)

// Outcome says how a build went.
type Outcome string

// Success needs positive evidence; without any, the outcome is Unknown.
const (
	Success Outcome = "success"
	Failure Outcome = "failure"
	Unknown Outcome = "unknown"
)

// The markers that `mark` prints, and that need no flags.
const (
	DefaultStart = "@@build:start@@"
	DefaultEnd   = "@@build:end@@"
)

// A Preset describes one watcher: the lines that the tool prints, and how the tool reacts to edits.
type Preset struct {
	Name     string
	Behavior Behavior

	// NoFirstBuild is set for tools, such as gotestsum, that build only after an edit or a key.
	NoFirstBuild bool
	// Settles is how long after a passing build's end line an error can still come.
	Settles time.Duration
	// EndsEarly is set for tools, such as esbuild 0.17, that can print the first end line while still working.
	EndsEarly bool
	// EmptyRestarts is set for tools, such as `node --test --watch`, that can print a start line and run nothing.
	EmptyRestarts bool
	// ForgetsFailures is set when a partial run does not repeat the failures of earlier runs.
	ForgetsFailures bool

	startLines startLineKind
	lines      []linePattern
	// silentSuccess marks a tool that prints nothing of its own when all is well.
	silentSuccess bool
	// firstIsComplete says that only reruns can be partial.
	firstIsComplete bool
	// runsOtherTools is set for tools such as nodemon. Another tool's lines in their output are no sign of a second
	// watcher.
	runsOtherTools bool
	// leadIn is how long before the start line the build's own output can come.
	leadIn time.Duration
	// readAhead is how long before its start line the tool may read a file.
	readAhead time.Duration
	// debounce is the least time between a trigger line and the build's first read.
	debounce time.Duration
}

// Behavior is how a watcher reacts to edits. The zero value is the cautious view of an unknown tool.
type Behavior struct {
	// Reads are name globs for the files that the tool reads, or "name/" for all files in folders of that
	// name. Empty means any file.
	Reads []string
	// SkipsProse says that the tool reads no README or change log.
	SkipsProse bool
	// OutputFlags are the options that name where the tool writes, such as --outDir.
	OutputFlags []string
	// Memory is set for a tool that keeps state between builds. If nil, each build reads everything afresh.
	Memory *Memory
	// TriggerWindow is how long after an edit a build may take to show.
	TriggerWindow time.Duration
	// FollowUp is how long after a build's end a queued build may take to show.
	FollowUp time.Duration
	// RerunKeys, typed at the tool's terminal, make the tool run everything again.
	RerunKeys string
	// DropsEdits says that an edit during a build starts no further build.
	DropsEdits bool
	// IgnoresSameBytes says that rewriting a file unchanged starts no build.
	IgnoresSameBytes bool
	// MissesDependents says that a partial run can skip checks that would fail.
	MissesDependents bool
}

// A Memory describes the state that a tool keeps between builds. It is believed only for edits to what it follows.
type Memory struct {
	// Follows are name globs for the sources whose edits the tool notices.
	Follows []string
	// Setup are name globs for files that look like those but may be read only at start, such as vite.config.ts.
	Setup []string
	// LosesReplaced says that the tool can stop noticing a file once that has been removed and made again, as git does.
	LosesReplaced bool
	// RunsCode is set for a test runner.
	RunsCode bool
}

// startLineKind says which builds have a start line.
type startLineKind int

const (
	everyBuild startLineKind = iota
	afterFirstBuild
	notReliably // an end line alone makes a build of the output before it
)

// StartsSilently reports whether a build can be running with nothing to show it.
func (p *Preset) StartsSilently(first bool) bool {
	if first {
		return p.startLines != everyBuild && !p.NoFirstBuild
	}
	return p.startLines == notReliably && !p.has(starts)
}

func (p *Preset) has(wanted role) bool {
	for _, l := range p.lines {
		if l.role&wanted != 0 {
			return true
		}
	}
	return false
}

// A linePattern is one kind of line that a tool prints, with its meaning.
type linePattern struct {
	role role
	// pattern is matched against the line without its escapes. Three group names are special: "ms" on an end line
	// is the build's printed duration, "folder" on a partial line is the only folder that was checked, and "part"
	// is the name of a bundle.
	pattern string
}

// A role is a set of meanings that a line has, such as ends|fails.
type role uint32

const (
	// identifiesTool marks a line that only this watcher prints.
	identifiesTool role = 1 << iota
	// hintsAtTool marks a line that the tool also prints when run once, such as jest's summary.
	// The hint holds until a line identifies another tool.
	hintsAtTool
	// starts opens a build.
	starts
	// continues, with starts, keeps an open build open: rollup prints a start line for each bundle.
	continues
	// showsActivity marks a line of a build that began at some unknown, earlier time, such as cargo's "Compiling".
	showsActivity
	// announcesEdit marks a line that comes one debounce before the build.
	announcesEdit
	// ends closes a build.
	ends
	// outputFollows, with ends, keeps the build's output going until a silence: ruff lists errors after its count.
	outputFollows
	// blankContinues, with ends, keeps the build open if an empty line comes next, as between webpack's bundles.
	blankContinues
	// nextLineRepeats marks a heading whose next line repeats an earlier one, and so is no marker.
	nextLineRepeats
	// afterEveryRun marks a footer, which ends a run that printed no end line.
	afterEveryRun
	// idleText is printed between builds and belongs to none, such as "press h to show help".
	// With ends, the line only closes a build that is still open.
	idleText
	// passes and fails give the outcome, on an end line or anywhere else in the build.
	passes
	fails
	// cancelled marks the end line of a run that was cut short, and so cannot pass.
	cancelled
	// namesBundle marks a line about one of several bundles. With fails, the bundle named last has failed.
	namesBundle
	// partial marks a run of only some checks, unless another line of the build has complete.
	partial
	complete
	// resumes marks a line that shows the build going on after its end line.
	resumes
	// endsResumed closes a build that has resumed.
	endsResumed
	// timesBuild marks a line whose group "seconds" says how long the build has run. It dates one that had no start line.
	timesBuild
	// coloured has the pattern matched against the line with its escapes.
	coloured
)

// PresetNames lists the presets in the table's order.
func PresetNames() []string {
	all := make([]string, len(presets))
	for i, p := range presets {
		all[i] = p.Name
	}
	return slices.Compact(all)
}
