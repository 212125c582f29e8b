package e2e

import (
	"slices"
	"testing"
)

// These are edits after which a real watcher builds, and passes, without having seen them.

func startLive(t *testing.T, name string) (*project, *agent, liveWatcher) {
	all := liveWatchers()
	l := all[slices.IndexFunc(all, func(l liveWatcher) bool { return l.name == name })]
	p, a := l.start(t)
	a.verdict("passed")
	return p, a, l
}

// neverPasses is for a fault that some versions of the tool find by themselves.
func (a *agent) neverPasses(hinted ...string) {
	a.Helper()
	switch r := a.call("check_build", `"timeoutMs":80000`); r.Verdict {
	case "stale":
		contains(a, r.Hint, hinted...)
	case "failed":
	default:
		a.Errorf("got %s", r.text)
	}
}

func TestTscListsNewFilesLate(t *testing.T) {
	p, a, l := startLive(t, "tsc")
	l.edit(p, 7, 1, true)
	l.edit(p, 0, 1, false)
	contains(t, a.verdict("failed").text, "m7.ts")
	p.sh("rm src/m7.ts")
	a.verdict("passed")
}

func TestVitestMissesNewTestsDataAndRemovals(t *testing.T) {
	p, a, l := startLive(t, "vitest")
	p.write("data.txt", "good")
	p.write("all.test.js", p.read("all.test.js")+"import fs from 'fs';\ntest('data', () => expect(fs.readFileSync('data.txt', 'utf8')).toBe('good'));\n")
	p.write("unused.js", "")
	a.verdict("passed")
	p.write("new.test.js", "throw new Error('broken');\n") // missed beside a symlinked node_modules
	a.neverPasses("has not run new.test.js")
	p.sh("rm new.test.js")
	a.verdict("passed")
	p.write("data.txt", "bad")
	l.edit(p, 0, 1, false)
	a.verdict("failed")
	p.write("data.txt", "good")
	p.sh("rm unused.js")
	a.verdict("passed")
	p.sh("rm m1.js")
	a.neverPasses("all.test.js still imports m1.js")
	p.replace("all.test.js", "./m1.js", "./m2.js")
	a.verdict("passed")
}

func TestJestReadsItsConfigurationOnceAndCanMissAFolder(t *testing.T) {
	p, a, _ := startLive(t, "jest")
	p.write("jest.config.js", "module.exports = {{{")
	contains(t, a.verdict("stale").Hint, "jest.config.js only when it starts")
	p.sh("rm jest.config.js")
	a.verdict("passed")
	p.write("new/deeper/n.test.js", "test('new', () => expect(1).toBe(2));\n")
	a.neverPasses("new/deeper/n.test.js", "Restart")
	p.sh("rm -r new")
	p.write("seen.test.js", "test('seen', () => {});\n")
	a.verdict("passed")
}

func TestAnEditThatIsTakenBackAfterItsBuildIsNoPass(t *testing.T) {
	p, a, w := checkedProject(t, "--trigger-window", "50ms")
	a.verdict("passed")
	p.write("src/a.c", "2")
	pastTheClocks()
	w.build("", 0)
	a.build(2)
	pastTheClocks()
	p.write("src/a.c", "1")
	contains(t, a.verdict("stale").Hint, "src/a.c")
}

func TestAReplacedFolderDoesNotGetTheOldOnesVerdict(t *testing.T) {
	t.Parallel()
	p := newProject(t, "code", "0")
	a := p.connect("--rerun-keys", `\n`, "--trigger-window", "100ms", "--",
		"sh", "-c", `while :; do echo @@build:start@@; echo "@@build:end@@ exit=$(cat code)"; read keys; done`)
	a.verdict("passed")
	p.in("..").sh("mv project old; mkdir project; echo 1 >project/code")
	contains(t, a.verdict("stale").Hint, "replaced")
}
