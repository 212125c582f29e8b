package judge

import (
	"slices"
	"strings"

	"marker-watch-mcp/results/lazy"
	"marker-watch-mcp/watcher/discover/internal/list"
	"marker-watch-mcp/watcher/discover/internal/shell"
)

// snapshotLibraries write a snapshot that is missing, unless they get a variable.
var snapshotLibraries = []struct{ manifest, names, variable string }{
	{"package.json", `snap-shot-it chai-jest-snapshot "earl" snapshot-assertion`, "CI=true"},
	{"go.mod", "go-snaps", "CI=true"},
	{"composer.json", "snapshot-assertions pest-plugin-snapshots", "CREATE_SNAPSHOTS=false"},
}

// keepSnapshots keeps a run of tests from writing what they expect.
func (j *judging) keepSnapshots(w *Work) {
	for _, word := range slices.Concat(w.Args, j.configuredArgs(w)) {
		if asksToRewrite(word) {
			j.refuse("with %s it may rewrite what its tests expect", word)
		}
	}
	for name := range strings.FieldsSeq(shell.SnapshotVariables) {
		if shell.IsTurnedOn(j.variable(w.Call, name)) {
			j.refuseFor(shell.Cause{Text: name + " is set, so it may rewrite snapshots", Remedy: "unset that variable"})
		}
	}
	for _, library := range snapshotLibraries {
		isOwn := library.manifest == w.Tool.ecosystem.Manifests[0]
		if isOwn && list.Mentions(j.Text(w.Dir, library.manifest), library.names) {
			j.force(w, library.variable)
		}
	}
}

// asksToRewrite reports whether a word is a flag such as -update-golden, which a project's own tests define.
func asksToRewrite(word string) bool {
	name, value, hasValue := strings.Cut(word, "=")
	if !strings.HasPrefix(name, "-") || (hasValue && !shell.IsTurnedOn(value)) {
		return false
	}
	words := list.WordsOf(name)
	asks := shell.AsksToRewrite(name) || list.HasAny(words, "golden accept generate store")
	return asks && !list.HasAny(words, "no skip")
}

var emptyInlineSnapshot = lazy.Regexp(`InlineSnapshot\(\s*\)`)

// inspectBunTest looks for what bun fills in by itself. Only from version 1.3 does CI=true stop that.
func inspectBunTest(j *judging, w *Work) {
	isTest := func(path string) bool {
		return list.Mentions(path, ".test. _test. .spec. _spec.") && !strings.HasSuffix(path, ".snap")
	}
	if j.HoldsText(w.Dir, isTest, emptyInlineSnapshot().MatchString) {
		j.refuseFor(shell.Cause{
			Text:   "a test may have an empty inline snapshot, which bun would write",
			Remedy: "fill it in, or " + shell.UsualRemedy,
		})
	}
}
