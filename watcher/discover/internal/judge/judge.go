// Package judge is the third stage. It judges each step of an entry by its tool's entry in a table, and by the
// rule of safety. A step that is not safe is mended where a flag can do that.
package judge

import (
	"slices"

	"marker-watch-mcp/watcher/discover/internal/list"
	"marker-watch-mcp/watcher/discover/internal/shell"
	"marker-watch-mcp/watcher/discover/internal/tree"
	"marker-watch-mcp/watcher/makefile"
)

// An Origin says where an entry comes from.
type Origin struct {
	// IsUsual marks an ecosystem's usual command, after which there is nothing else to try.
	IsUsual bool
	// InCI marks one of CI's commands. What it covers is CI's choice, and is neither widened nor refused.
	InCI bool
}

// A Judgement says what the steps of one entry check, and whether they are safe.
type Judgement struct {
	*shell.Spelling
	project *tree.Project
	// Steps holds all that the entry comes down to, and Works those that check and can be run.
	Steps []Step
	Works []Work
	// Refusal is the first cause for which the entry cannot be taken, and Mended says that only its works can.
	Refusal shell.Cause
	Mended  bool
	// NeedsService says that it uses a browser, a container or a service. No later step is a work.
	NeedsService bool
	// Missing says what is not installed, and the remedy.
	Missing string
	// Env holds the variables that its check must get.
	Env []string
	// Calls counts the calls of known tools, whether they check or not.
	Calls int
	// Builds says that it replaces products.
	Builds bool
	// Programs and StandIn are the trace's.
	Programs []string
	StandIn  string
}

// IsRefused reports whether a step of the entry can be run in no form.
func (r *Judgement) IsRefused() bool { return r.Refusal.Text != "" }

// IsSafe reports whether the entry can be run as it is written.
func (r *Judgement) IsSafe() bool { return !r.IsRefused() && !r.Mended }

// A Step is one of the commands that an entry comes down to. Its tool is nil if no table knows it.
type Step struct {
	Work
	// Written is its words as the project has them.
	Written []string
	// Cause is set for a step that cannot be run, or only as less than it is.
	Cause shell.Cause
	// IsQuiet marks a step that is never listed.
	IsQuiet bool
	// IsAdvice marks a check that CI lets fail.
	IsAdvice bool
	// IsThreshold marks one of coverage. It is a check, though its words or its name speak of a report.
	IsThreshold bool
	// StandsForEntry marks a step that is listed under the name of its entry.
	StandsForEntry bool
}

// IsSame reports whether two steps are written alike in one folder.
func (s Step) IsSame(other Step) bool {
	return s.Dir == other.Dir && slices.Equal(s.Written, other.Written)
}

// A Work is a call of a tool that checks something. Its args are mended where they had to be.
type Work struct {
	shell.Call
	Tool *Tool
	Kind string
	// covers lists the folders that it checks.
	covers []string
	// Watch is the flag with which the tool stays and checks everything, if it has one.
	Watch string
	// byPath is set where the entry names the program by a path, as with ./gradlew.
	byPath string
	// Emits is set where it writes a build that later steps may read.
	Emits bool
	// IsPart marks a work of CI's that covers only a part of its folder, and so replaces no other.
	IsPart bool
	// LostOutput is set where it was mended to write no build.
	LostOutput shell.Cause
	// Uncached holds the arguments that turn off its cache of results, where no variable does.
	Uncached []string
}

// LineOf spells a work as a command of its own.
func (r *Judgement) LineOf(w Work) string {
	if w.Tool.formats != nil && w.Tool.formats.onlyLists {
		return "! " + r.CommandOf(w) + shell.ListerEnd
	}
	return r.CommandOf(w)
}

// CommandOf spells the variables, the program and the arguments of a work.
func (r *Judgement) CommandOf(w Work) string {
	line := shell.SpellVariables(w.Env)
	if w.byPath != "" {
		return line + shell.Quote(w.byPath) + r.Spell(w.Args[1:])
	}
	return line + r.project.Locate(w.Tool.ecosystem, w.Call).Command + r.Spell(w.Args[1:])
}

// NeedsNoMention reports whether a step only prepares, or mends files.
func (s Step) NeedsNoMention() bool {
	if s.IsQuiet || s.Tool == nil {
		return s.IsQuiet
	}
	formats := s.Kind == Lint && list.HasAny(s.Written, "--write -w") && s.Tool.needs != "" && !s.FailsOnChange
	return formats || (s.Kind == "" && !s.Tool.bundles && s.Cause.Text == "")
}

// computed stands in a word for what only a run could tell.
const computed = makefile.Computed

// UncachedLineOf is LineOf with the arguments that turn off the tool's cache of results.
func (r *Judgement) UncachedLineOf(w Work) string {
	w.Args = slices.Insert(slices.Clone(w.Args), len(w.Tool.words), w.Uncached...)
	return r.LineOf(w)
}
