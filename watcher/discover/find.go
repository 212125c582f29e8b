package discover

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"marker-watch-mcp/watcher/discover/internal/finding"
	"marker-watch-mcp/watcher/disk"
	"marker-watch-mcp/watcher/environ"
)

// Found is what a project's CI and manifests show.
type Found struct {
	Checks     []Spec
	NotChecked []NotChecked
	// Problems each name a manifest that is broken or unreadable, and the cause. Checks may be missing for it.
	Problems []string

	seen *disk.View
}

// Find returns the checks of the project at root, an absolute path without symbolic links.
// It runs nothing of the project's, downloads nothing and writes nothing.
func Find(root string, env environ.Env) *Found { return findBeside(root, env, nil) }

// findBeside is Find for a project file that has some checks of its own. What they run is not found again.
func findBeside(root string, env environ.Env, own []Spec) *Found {
	var named []finding.Named
	for _, spec := range own {
		named = append(named, finding.Named{Name: spec.Name, Dir: spec.Dir, Line: spec.Run.Line})
	}
	result := finding.Find(root, env, named...)
	found := &Found{Problems: result.Problems, seen: result.Seen}
	for _, check := range result.Checks {
		spec := Spec{
			Name: check.Name, Kind: check.Kind, Run: Shell(check.Run), Dir: check.Dir, Needs: check.Needs,
			Eager: check.IsQuick, Env: check.Env, Source: check.Source, Reason: check.Reason,
			Programs: check.Programs, Fix: check.Fix,
		}
		if check.Watch != "" {
			spec.Watch = Shell(check.Watch)
		}
		if check.Uncached != "" {
			spec.Uncached = Shell(check.Uncached)
		}
		found.Checks = append(found.Checks, spec)
	}
	for _, step := range result.NotChecked {
		found.NotChecked = append(found.NotChecked, NotChecked(step))
	}
	return found
}

// ProgramsOf returns the programs that a command is known to start in dir, an absolute path: its own, and those
// behind sh -c, package scripts, task runners and `uv run`. Each is a name on PATH, or a full path.
func ProgramsOf(command Command, dir string, env environ.Env) []string {
	return finding.NewReader(dir, env).Programs(dir, command.Line)
}

// HasSteps reports whether a command is known to come down to several in dir, so that a failure can hide the rest.
func HasSteps(command Command, dir string, env environ.Env) bool {
	return finding.NewReader(dir, env).HasSteps(dir, command.Line)
}

// A Testing says whether a check runs tests.
type Testing int

// MayTest is for a command that cannot be followed.
const (
	DoesNotTest Testing = iota
	MayTest
	Tests
)

// TestingOf judges a check whose commands run in dir: by its kind, by the tools that it starts, or else by its name.
func TestingOf(spec Spec, dir string, env environ.Env) Testing {
	switch {
	case spec.Kind == "test", spec.RunTests.IsSet():
		return Tests
	case spec.Kind != "":
		return DoesNotTest
	}
	runs, isSure := finding.NewReader(dir, env).RunsTests(dir, cmp.Or(spec.Run.Line, spec.Watch.Line))
	switch {
	case runs, strings.Contains(strings.ToLower(spec.Name), "test"):
		return Tests
	case isSure:
		return DoesNotTest
	}
	return MayTest
}

// WithArguments returns the words that start a command with further arguments. A shell gets them as "$@".
func (c Command) WithArguments(arguments []string) []string {
	if !slices.Equal(c.Argv, Shell(c.Line).Argv) {
		return slices.Concat(c.Argv, arguments)
	}
	line := strings.TrimSpace(c.Line)
	if !usesArguments.MatchString(line) {
		line += ` "$@"`
	}
	return slices.Concat(Shell(line).Argv, []string{"sh"}, arguments)
}

var usesArguments = regexp.MustCompile(`\$\{?[@*1]`)

// Changed reports whether Find could now give another result: something that it read, listed or
// looked for, installed programs included, is different. It is cheap, and safe for concurrent use.
func (f *Found) Changed(env environ.Env) bool { return f.seen != nil && f.seen.Changed(env) }
