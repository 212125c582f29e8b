package finding

import "strings"

// snapshotVariables make a test runner or a library rewrite what tests expect.
const snapshotVariables = `UPDATE_SNAPSHOT UPDATE_SNAPSHOTS UPDATE_SNAPS UPDATE_EXPECT UPDATE_GOLDEN SNAPSHOT_UPDATE
	TAP_SNAPSHOT INSTA_FORCE_PASS INSTA_FORCE_UPDATE TRYBUILD TRYCMD SNAPSHOTS`

// snapshotLibraries write a snapshot that is missing, unless they get a variable.
var snapshotLibraries = []struct{ manifest, names, variable string }{
	{"package.json", `snap-shot-it chai-jest-snapshot "earl" snapshot-assertion`, "CI=true"},
	{"go.mod", "go-snaps", "CI=true"},
	{"composer.json", "snapshot-assertions pest-plugin-snapshots", "CREATE_SNAPSHOTS=false"},
}

// keepSnapshots keeps a run of tests from writing what they expect.
func (t *trace) keepSnapshots(w *work) {
	for name := range strings.FieldsSeq(snapshotVariables) {
		if isTurnedOn(t.variable(w.call, name)) {
			t.refuseFor(cause{text: name + " is set, so it may rewrite snapshots", remedy: "unset that variable"})
		}
	}
	for _, library := range snapshotLibraries {
		isOwn := library.manifest == w.tool.ecosystem.manifests[0]
		if isOwn && mentions(t.text(w.dir, library.manifest), library.names) {
			t.force(w, library.variable)
		}
	}
}

var emptyInlineSnapshot = lazyPattern(`InlineSnapshot\(\s*\)`)

// inspectBunTest looks for what bun fills in by itself. Only from version 1.3 does CI=true stop that.
func inspectBunTest(t *trace, w *work) {
	isTest := func(path string) bool {
		return mentions(path, ".test. _test. .spec. _spec.") && !strings.HasSuffix(path, ".snap")
	}
	if t.holdsText(w.dir, isTest, emptyInlineSnapshot().MatchString) {
		t.refuseFor(cause{
			text:   "a test may have an empty inline snapshot, which bun would write",
			remedy: "fill it in, or " + usualRemedy,
		})
	}
}
