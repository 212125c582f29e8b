package e2e

import (
	"fmt"
	"strings"
	"testing"
)

// printsLog fails if the file log holds an error, or the word broken.
const printsLog = `cat log; ! grep -q -e error -e broken log`

const oldError, ownError = "old.c:1:1: error: was there\n", "own.c:1:1: error: mine\n"

// blame lists the errors, with a - after each that is preexisting, and then introducedCount.
func (r reply) blame() (text string) {
	for _, d := range r.Diagnostics {
		text += d.File + map[bool]string{true: "- ", false: " "}[d.Preexisting]
	}
	if r.IntroducedCount == nil {
		return text + "no baseline"
	}
	return fmt.Sprint(text, *r.IntroducedCount)
}

func TestAnAgentsOwnErrorStaysItsOwn(t *testing.T) {
	t.Parallel()
	p := sharedProject(t, "log", oldError, ".gitignore", "coverage.out")
	p.sh("git init -q;" + commitAll)
	pastTheClocks()
	flags := []string{"--share", "--run", printsLog + "; code=$?; date +%N >coverage.out; exit $code"}
	a := p.connect(flags...)
	equal(t, "at the start", a.verdict("failed").blame(), "old.c- 0")
	p.write("log", strings.Replace(oldError, ":1:", ":9:", 1)+ownError)
	equal(t, "one moved, one made", a.verdict("failed").blame(), "own.c old.c- 1")
	p.sh(strings.Replace(commitAll, "-A", "log", 1))
	equal(t, "after a commit and a run", a.verdict("failed").blame(), "own.c old.c- 1")
	pastTheClocks()
	later := p.connect(flags...)
	p.write("log", oldError+ownError+strings.Replace(oldError, ":1:", ":5:", 1))
	equal(t, "a second copy", a.verdict("failed").blame(), "old.c own.c old.c- 2")
	equal(t, "one who came later, and never asked", later.verdict("failed").blame(), "old.c old.c- own.c- 1")
}

func TestWithoutABaselineNothingIsExcused(t *testing.T) {
	t.Parallel()
	p := newProject(t, "log", oldError)
	a := p.connect("--run", printsLog)
	p.write("log", oldError+ownError)
	equal(t, "errors", a.verdict("failed").blame(), "old.c own.c no baseline")
}

func TestAFailureWithNoDiagnosticIsExcusedOnlyByTheSameText(t *testing.T) {
	t.Parallel()
	p := newProject(t, "log", "broken after 12ms\n")
	p.sh("git init -q")
	p.commit()
	a := p.connect("--run", printsLog)
	a.verdict("failed")
	p.write("log", "broken after 1.5s\n")
	equal(t, "another time", a.verdict("failed").blame(), "0")
	p.write("log", "broken otherwise\n")
	equal(t, "another text", a.verdict("failed").blame(), "1")
}

func TestAnOldFailureDoesNotHideANewOne(t *testing.T) {
	t.Parallel()
	p := newProject(t, "log", oldError, "src/a.c", "good", projectFile,
		fmt.Sprintf("checks.old.run = '%s'\nchecks.slow.run = 'sleep 0.3; %s'", printsLog, readsCode))
	p.sh("git init -q")
	p.commit()
	a := p.connect()
	equal(t, "rows", a.verdict("failed").rows(), "old failed, slow passed")
	p.write("src/a.c", "bad")
	r := a.verdict("failed")
	equal(t, "errors", fmt.Sprint(r.blame(), " ", r.Version == r.Checks[1].Version), "src/a.c old.c- 1 true")
}

func TestAWatchersBuildIsABaselineThoughNobodyAsked(t *testing.T) {
	t.Parallel()
	p := sharedProject(t, "a.c", "1")
	p.sh("git init -q")
	p.commit()
	first, w := p.withPuppet("--share")
	pastTheClocks()
	w.build(oldError, 1)
	first.build(1)
	a := p.connect("--share")
	p.write("a.c", "22")
	pastTheClocks()
	w.build(oldError+ownError, 1)
	equal(t, "errors", a.verdict("failed").blame(), "own.c old.c- 1")
}

func TestAnEditsHookAsksOnlyEagerChecksAndShowsAnErrorOnce(t *testing.T) {
	t.Parallel()
	p := sharedProject(t, "log", oldError, projectFile, fmt.Sprintf("checks.lint = { run = '%s', eager = true }\nchecks.test.run = '%s'",
		countRun("lint")+printsLog, countRun("test")))
	pastTheClocks()
	s := p.session("s").begin()
	equal(t, "an edit that breaks nothing", s.edit("log", "\n"+oldError), answer{})
	s.edit("log", oldError+ownError).sendsBack(t, "own.c")
	lints := p.runs("lint")
	equal(t, "the next call", p.connect("--share").call("check_build", `"checks":["lint"]`).Verdict, "failed")
	equal(t, "its runs", p.runs("lint"), lints)
	equal(t, "shown already", s.edit("log", oldError+ownError+"\n"), answer{})
	equal(t, "runs of the other check", p.runs("test"), 1)
}

func TestAPassOfThreeChecksIsSmall(t *testing.T) {
	t.Parallel()
	p := newProject(t, projectFile, `
		checks.types.run = ": npx tsc --noEmit"
		checks.lint.run = ": npm run lint"
		checks.test.run = ": npm test"`)
	pastTheClocks()
	a := p.connect()
	a.verdict("passed")
	if r := a.verdict("passed"); len(r.text) > 400 {
		t.Errorf("%d bytes: %s", len(r.text), r.text)
	}
}
