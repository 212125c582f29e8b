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

// A Preset is what is known of one watcher: the lines that it prints, and how it
// reacts to edits.
type Preset struct {
	Name string
	Habits

	starts startLines
	lines  []line
	// silentSuccess marks a tool that prints nothing of its own when all is well.
	silentSuccess bool
	// firstIsComplete says that only reruns can be partial.
	firstIsComplete bool
	// wraps marks a tool that runs other tools, whose lines say nothing of it.
	wraps bool
	// leadIn is how long before the start line the build's own output can come.
	leadIn time.Duration
	// readAhead is how long before its start line the tool may read a file.
	readAhead time.Duration
	// debounce is the least time between a trigger line and the build's first read.
	debounce time.Duration
}

// Habits describe how a watcher reacts to edits. The zero value is the cautious
// view of an unknown tool.
type Habits struct {
	// Inputs are base-name globs for the files that it reads, or "name/" for all in
	// such folders; empty means any file.
	Inputs []string
	// SkipsProse says that a README or a change log is no input.
	SkipsProse bool
	// OutputFlags are the options whose value names where it writes.
	OutputFlags []string
	// EmitsTypeScript says that it writes where tsconfig.json tells it to.
	EmitsTypeScript bool
	// TriggerWindow is how long after an edit a build may take to show.
	TriggerWindow time.Duration
	// FollowUp is how long after a build's end a queued build may take to show.
	FollowUp time.Duration
	// IndexAhead is how long before its start line it lists the files.
	IndexAhead time.Duration
	// ListsLate is how long it takes to notice that a file came or went.
	ListsLate time.Duration
	// Follows is set for a tool that keeps state between builds. Without it, each build reads everything afresh.
	Follows *Follows
	// Settles is how long after a passing build's end line an error can still come.
	Settles time.Duration
	// EndsEarly says that the first build's end line can come before all its work is done.
	EndsEarly bool
	// ReadsOnce is a glob for a configuration file that it reads only when it starts.
	//
	// Deprecated: Follows lists what a tool does take in.
	ReadsOnce string
	// MissesNewTests says that it can overlook a new JavaScript test file for good.
	//
	// Deprecated: see Follows.NewFiles.
	MissesNewTests bool
	// CachesModules is set for a tool that keeps using a deleted module, and reruns no test when data changes.
	//
	// Deprecated: see Follows.Removals.
	CachesModules bool
	// RerunKeys make it run everything again.
	RerunKeys string
	// DropsEdits says that an edit during a build starts no further build.
	DropsEdits bool
	// QueueOption is its own option that mends DropsEdits.
	QueueOption string
	// WatchOption is how it is told to watch a further path.
	WatchOption string
	// IgnoresSameBytes says that rewriting a file unchanged starts no build.
	IgnoresSameBytes bool
	// NoFirstBuild says that it only builds after an edit or a key.
	NoFirstBuild bool
	// EmptyRestarts says that it can print a start line and then run nothing.
	EmptyRestarts bool
	// ForgetsFailures says that a partial run is silent on what still fails.
	ForgetsFailures bool
	// MissesDependents says that a partial run can skip checks that would fail.
	MissesDependents bool
}

// Follows lists the changes that a tool with state is known to take in. Any other is doubt.
// Each entry beyond edits to Sources has a test against the real tool.
type Follows struct {
	// Sources are name globs for the files whose edits it follows, configuration aside.
	Sources []string
	// Configuration are the configuration files that it follows as well.
	Configuration []string
	// Setup are further files that it may read only at start, though they look like sources.
	Setup []string
	// NewFiles and Removals say that it follows sources that come and go. A folder that goes never counts.
	NewFiles, Removals bool
	// RunsCode is set for a test runner. Tests can read any file, and read it anew each time.
	RunsCode bool
	// SelectsByGit says that a partial run picks tests by what is uncommitted, not by what has changed.
	SelectsByGit bool
}

// startLines says which builds have a start line.
type startLines int

const (
	everyBuild startLines = iota
	afterFirstBuild
	notReliably // an end line alone makes a build of the output before it
)

// StartsSilently reports whether a build can be running with nothing to show it.
func (p *Preset) StartsSilently(first bool) bool {
	if first {
		return p.starts != everyBuild && !p.NoFirstBuild
	}
	return p.starts == notReliably && !p.has(starts)
}

func (p *Preset) has(wanted role) bool {
	for _, l := range p.lines {
		if l.role&wanted != 0 {
			return true
		}
	}
	return false
}

// A line is one kind of line that a tool prints, and what it means.
type line struct {
	role role
	// pattern is matched against the line without its escapes. A group named
	// "ms" on an end line is the build's printed duration, one named "folder" on a
	// partial line is the only folder that was checked, and "part" names a part.
	pattern string
}

type role uint32

const (
	// names identifies the tool. suggests does so until a line names another,
	// for lines that the tool also prints when it is run once.
	names role = 1 << iota
	suggests
	// starts opens a build. With continues, it is part of one that is already open.
	starts
	continues
	// works shows a build under way that began at some unknown, earlier time.
	works
	// triggers announces a change, a debounce ahead of the build.
	triggers
	// ends closes a build. With trails, its output goes on until a silence;
	// with joins, only if an empty line comes next.
	ends
	trails
	joins
	// quotes says that the next line repeats an earlier one, and means nothing.
	quotes
	// follows comes after every run, and ends one that printed no end line.
	follows
	// chatter is printed between builds and belongs to none. As an end line
	// it only closes a build that is still open.
	chatter
	// passes and fails give the outcome: on an end line, or else anywhere.
	passes
	fails
	// doubts marks the end line of a run that was cut short, and so cannot pass.
	doubts
	// part names one of several bundles, or with fails says that the last named failed.
	part
	// partial marks a run of only some checks, unless a line says complete.
	partial
	complete
	// resumes says that a build goes on after its end line. Then a line with resumed ends it.
	resumes
	resumed
	// coloured is matched against the line with its escapes.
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
