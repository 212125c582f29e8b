package judge

import (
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
