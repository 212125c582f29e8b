package e2e

import (
	"context"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"
)

// countRun is shell code that counts a run under a name, outside the project.
func countRun(name string) string { return `echo >>"$E2E/` + name + `.runs"; ` }

func (p *project) runs(name string) int {
	text, _ := os.ReadFile(p.outside + "/" + name + ".runs")
	return len(text)
}

func (p *project) modTime(name string) time.Time { return must(os.Stat(p.path(name))).ModTime() }

// readsCode fails if src/a.c does not hold "good".
const readsCode = `grep -q good src/a.c || { echo "src/a.c:1:1: error: bad"; exit 1; }`

// A gate holds a run at `pass`, until the test lets it on. Without a file named closed it stands open.
type gate struct {
	*project
	arrivals, releases *os.File
}

const passGate = `if [ -e "$E2E/closed" ]; then echo >"$E2E/arrivals"; read _ <"$E2E/releases"; fi; `

func (p *project) gate() gate { return gate{p, p.pipe("arrivals"), p.pipe("releases")} }

func (g gate) close() { g.write("../closed", "") }

// awaitRun returns when a run is held, long enough after its start for file times to show it.
func (g gate) awaitRun() {
	g.Helper()
	lifeline{g.project, g.arrivals, nil}.await(1)
	pastTheClocks()
}

// open lets the held run on, and all later ones through.
func (g gate) open() {
	g.ok(os.Remove(g.outside + "/closed"))
	g.letOn()
}

func (g gate) letOn() { must(g.releases.WriteString("\n")) }

func (a *agent) ask() <-chan reply {
	return a.begin(a.Context(), request("check_build", `"timeoutMs":80000`))
}

func (r reply) rows() string {
	var rows []string
	for _, row := range r.Checks {
		text := row.Name + " " + row.Verdict
		if row.Remembered {
			text += " remembered"
		}
		if row.Queued {
			text += " queued"
		}
		rows = append(rows, text)
	}
	return strings.Join(rows, ", ")
}

func TestAPassIsRememberedAndAFailureIsNot(t *testing.T) {
	t.Parallel()
	p := newProject(t, "src/a.c", "good")
	a := p.connect("--run", countRun("c")+readsCode)
	a.toolNames()
	a.call("get_build_status", "")
	equal(t, "runs before anyone asks", p.runs("c"), 0)
	for _, step := range []struct {
		edit, want string
		runs       int
	}{
		{":", "default passed", 1},
		{":", "default passed remembered", 1},
		{"printf good >src/a.c", "default passed remembered", 1},
		{"echo bad >src/a.c", "default failed", 2},
		{":", "default failed", 3},
		{"printf good >src/a.c", "default passed remembered", 3},
		{"chmod +x src/a.c", "default passed", 4},
		{"touch empty", "default passed", 5},
		{"mv empty renamed", "default passed", 6},
		{"rm renamed", "default passed remembered", 6},
	} {
		p.sh(step.edit)
		equal(t, step.edit, a.call("check_build", "").rows(), step.want)
		equal(t, step.edit+": runs", p.runs("c"), step.runs)
	}
	equal(t, "rerun", a.call("check_build", `"rerun":true`).rows(), "default passed")
	equal(t, "runs", p.runs("c"), 7)
}

func TestTenAskersShareOneRunThatOutlivesThem(t *testing.T) {
	t.Parallel()
	p := sharedProject(t, "src/a.c", "bad")
	g, flags := p.gate(), []string{"--share", "--run", countRun("c") + "echo working; " + passGate + readsCode}
	g.close()
	first := p.connect(flags...)
	ctx, leave := context.WithCancel(t.Context())
	first.begin(ctx, request("check_build", ""))
	g.awaitRun()
	leave()
	pending := first.call("check_build", `"timeoutMs":0`)
	equal(t, "pending", fmt.Sprint(pending.Verdict, pending.ActiveVersion, pending.Tail), "pending1working")
	equal(t, "the running build", first.call("get_output", `"version":1`).Content, "working\n")
	var answers []<-chan reply
	for range 10 {
		answers = append(answers, p.connect(flags...).ask())
	}
	g.open()
	for _, answer := range answers {
		equal(t, "verdict", receive(t, "a verdict", answer).rows(), "default failed")
	}
	equal(t, "runs", p.runs("c"), 1)
}

func TestAFailureThatNobodyWaitedForGoesToTheNextAsker(t *testing.T) {
	t.Parallel()
	p := newProject(t, "src/a.c", "bad")
	g := p.gate()
	g.close()
	a := p.connect("--run", countRun("c")+passGate+readsCode)
	a.call("check_build", `"timeoutMs":0`)
	g.awaitRun()
	g.open()
	a.build(1)
	equal(t, "the next asker", a.verdict("failed").Version, 1)
	equal(t, "the one after", a.verdict("failed").Version, 2)
}

func TestAnEditUnderARunSpoilsIt(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ before, after, want string }{
		"after it was read": {":", "echo bad >src/a.c", "failed"},
		"undone":            {"cp src/a.c ../kept; echo good >src/a.c", "cp ../kept src/a.c", "failed"},
		"removed":           {":", "rm src/a.c", "failed"},
		"come and gone":     {"echo good >src/b.c", "rm src/b.c", "failed"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, "src/a.c", map[bool]string{true: "good\n", false: "bad\n"}[c.before == ":"])
			g := p.gate()
			g.close()
			a := p.connect("--run", passGate+`grep -qr good src; code=$?; `+passGate+`exit $code`)
			answer := a.ask()
			g.awaitRun()
			p.sh(c.before)
			g.letOn()
			g.awaitRun()
			p.sh(c.after)
			g.open()
			equal(t, "verdict", receive(t, "the verdict", answer).Verdict, c.want)
		})
	}
}

func TestEditsUnderSeveralRunsAreNotTakenForTheChecksOwn(t *testing.T) {
	t.Parallel()
	p := newProject(t, "src/a.c", "good")
	g := p.gate()
	g.close()
	answer := p.connect("--run", `grep -q good src/a.c; code=$?; `+passGate+`exit $code`).ask()
	for _, text := range []string{"good 1"} {
		g.awaitRun()
		p.write("src/a.c", text)
		g.letOn()
	}
	g.awaitRun()
	p.write("src/a.c", "bad")
	g.open()
	equal(t, "verdict", receive(t, "the verdict", answer).Verdict, "failed")
}

func TestARunIsStoppedWhenANewerIsWanted(t *testing.T) {
	t.Parallel()
	p := newProject(t, "src/a.c", "slow")
	line := p.lifeline()
	a := p.connect("--run", `if grep -q slow src/a.c; then `+holdLifeline+`setsid sleep 600 & echo >&9; sleep 600; fi`)
	first := a.ask()
	line.await(1)
	pastTheClocks()
	p.write("src/a.c", "quick")
	equal(t, "the newer run", a.verdict("passed").Version, 1)
	equal(t, "the first asker", receive(t, "the verdict", first).Verdict, "passed")
	line.awaitAllGone()
}

func TestAFileThatNeverRestsIsNamed(t *testing.T) {
	t.Parallel()
	p := newProject(t, "src/a.c", "0")
	// Once the writer has begun, a run lasts until its next write, however busy the machine is.
	a := p.connect("--run", `was=$(cat src/a.c); while [ $was != 0 ] && [ $(cat src/a.c) = $was ]; do sleep 0.01; done`)
	a.verdict("passed")
	writer := p.command("sh", "-c", "while :; do printf 1 >>src/a.c; sleep 0.02; done")
	p.ok(writer.Start())
	defer func() { _, _ = writer.Process.Kill(), writer.Wait() }()
	eventually(t, "a write", func() bool { return p.read("src/a.c") != "0" })
	equal(t, "files", fmt.Sprint(a.verdict("stale").ChangedFiles), "[src/a.c]")
}

func TestWhatACheckWritesCostsAtMostOneFurtherRun(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		writing     string
		runsPerEdit int
	}{
		"coverage":         {"mkdir -p coverage; date +%N >coverage/lcov.info", 1},
		"a report":         {"date +%N >report.txt", 1},
		"a binary":         {"cat /bin/true src/a.c >app; chmod +x app", 1},
		"ignored code":     {"mkdir -p dist; date +%N >dist/a.js; touch dist/$(date +%N).js", 1},
		"scratch files":    {"d=$(mktemp -d src/tmpXXXXXX); touch $d/x.go; rm -r $d", 1},
		"a name each time": {"mkdir -p reports; touch reports/$(date +%N).xml", 1},
		"a formatter":      {"sed -i s/ugly/fine/ src/b.c", 1},
		"generated code":   {"{ echo '// Code generated. DO NOT EDIT.'; cat src/a.c; } >src/gen.c", 2},
		"only when needed": {"[ copy.txt -nt src/a.c ] || cp src/a.c copy.txt", 2},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, "src/a.c", "good", "src/b.c", "ugly", ".gitignore", "dist\n")
			p.sh("git init -q; git add .")
			a := p.connect("--run", countRun("c")+"sleep 0.02; "+c.writing+"; "+readsCode)
			a.verdict("passed")
			if p.runs("c") > 2 {
				t.Errorf("the first answer took %d runs", p.runs("c"))
			}
			p.write("src/a.c", "good.")
			before := p.runs("c")
			a.verdict("passed")
			equal(t, "asking again", a.verdict("passed").rows(), "default passed remembered")
			equal(t, "runs for one edit", p.runs("c")-before, c.runsPerEdit)
			p.write("src/a.c", "bad")
			a.verdict("failed")
		})
	}
}

func TestNewBytesInATrackedFileAreNeverExcused(t *testing.T) {
	t.Parallel()
	p := newProject(t, "stamp.txt", "")
	p.sh("git init -q; git add .")
	r := p.connect("--run", countRun("c")+"date +%N >stamp.txt").verdict("stale")
	contains(t, r.Hint, "stamp.txt", "ignore")
	equal(t, "runs", p.runs("c"), 3)
}

func TestChecksThatWriteDoNotKeepEachOtherBusy(t *testing.T) {
	t.Parallel()
	p := newProject(t, "src/a.c", "good ugly", ".marker-watch.toml", fmt.Sprintf(`
		checks.format.run = '%ssleep 0.1; if grep -q ugly src/a.c; then sed -i s/ugly/fine/ src/a.c; fi; date +%%N >format.out'
		checks.test.run = '%scp src/a.c "$E2E/seen"; date +%%N >test.out'`, countRun("format"), countRun("test")))
	a := p.connect("--jobs", "2")
	a.verdict("passed")
	equal(t, "what the other check saw", p.read("../seen"), "good fine")
	p.write("src/a.c", "good once more")
	a.verdict("passed")
	before := p.runs("format") + p.runs("test")
	p.write("src/a.c", "good yet again, and longer")
	a.verdict("passed")
	equal(t, "asking again", a.verdict("passed").rows(), "format passed remembered, test passed remembered")
	equal(t, "runs for one edit", p.runs("format")+p.runs("test")-before, 2)
}

// compileThenLink holds make between reading main.c and writing the program.
const compileThenLink = "test: app\n\t./app\napp: main.c\n\tgcc -c main.c\n\tsh hold.sh\n\tgcc -o app main.o\n"

func TestAProductNewerThanTheEditDoesNotPass(t *testing.T) {
	t.Parallel()
	for flag, want := range map[string]string{"--no-touch=false": "failed confirmed", "--no-touch": "passed assumed"} {
		t.Run(flag, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, "Makefile", compileThenLink, "hold.sh", passGate, "main.c", "int main() { return 0; }")
			g := p.gate()
			g.close()
			answer := p.connect(flag, "--run", "make test").ask()
			g.awaitRun()
			p.write("main.c", "int main() { return 42; }")
			saved := p.modTime("main.c")
			pastTheClocks()
			g.open()
			r := receive(t, "the verdict", answer)
			equal(t, "reply", r.Verdict+" "+r.Freshness, want)
			equal(t, "the time is as saved", p.modTime("main.c").Equal(saved), flag == "--no-touch")
			equal(t, "text", p.read("main.c"), "int main() { return 42; }")
		})
	}
}

func TestAFileSavedByRenamingIsNewerThanTheLastRunsProducts(t *testing.T) {
	t.Parallel()
	p := newProject(t, "Makefile", compileThenLink, "hold.sh", passGate, "main.c", "int main() { return 0; }")
	g := p.gate()
	g.close()
	a := p.connect("--run", "make test")
	answer := a.ask()
	g.awaitRun()
	p.write("../new.c", "int main() { return 42; }")
	g.open()
	equal(t, "before", receive(t, "the verdict", answer).Verdict, "passed")
	p.sh("mv ../new.c main.c")
	a.verdict("failed")
}

// untilNextSecond returns early in a second, so that a few quick steps fit in it.
func untilNextSecond() {
	<-time.After(time.Until(time.Now().Truncate(time.Second).Add(1020 * time.Millisecond)))
}

var addsInPython = []string{"calc.py", "def add(x, y): return x + y\n", "check.py", "import calc\nassert calc.add(2, 1) == 3\n"}

func TestTwoEditsInOneSecondAreNotHiddenByPythonsCache(t *testing.T) {
	t.Parallel()
	need(t, "python3")
	p := newProject(t, addsInPython...)
	a := p.with("PYTHONDONTWRITEBYTECODE=").connect("--run", "python3 check.py")
	a.verdict("passed")
	untilNextSecond()
	p.replace("calc.py", "x + y", "y + x")
	a.verdict("passed")
	p.replace("calc.py", "y + x", "y - x")
	a.verdict("failed")
}

func TestARunTakesNoInputAndEndsWithItsProcesses(t *testing.T) {
	t.Parallel()
	p := newProject(t, ".marker-watch.toml", fmt.Sprintf(`
		[checks.leaves]
		run = '%[1]s cat; setsid sleep 600 & test "$CI" = kept'
		[checks.hangs]
		run = '%[1]s trap "" TERM; sleep 600'
		timeout = "200ms"
		needs = ["leaves"]`, holdLifeline))
	line := p.lifeline()
	a := p.with("CI=kept").connect()
	r := a.verdict("failed")
	equal(t, "rows", r.rows(), "leaves passed, hangs failed")
	contains(t, r.Hint, "timed out", "200ms")
	equal(t, "get_build", a.call("get_build", "").Outcome, "failure")
	line.awaitAllGone()
}

func TestRunsEndWithTheServer(t *testing.T) {
	t.Parallel()
	for how, end := range endings {
		t.Run(how, func(t *testing.T) {
			t.Parallel()
			p := newProject(t)
			line := p.lifeline()
			w := p.dial("--run", stubborn)
			w.ask(1, "check_build", "")
			line.await(3)
			end(w)
			line.awaitAllGone()
		})
	}
}

func TestANamedPathThatGitIgnoresIsAnInput(t *testing.T) {
	t.Parallel()
	p := newProject(t, ".gitignore", "data\n", "data/mode", "good")
	a := p.connect("--run", "grep -q good data/mode")
	a.verdict("passed")
	pastTheClocks()
	p.write("data/mode", "bad")
	equal(t, "verdict", a.call("check_build", `"paths":["data"]`).Verdict, "failed")
}

func TestEditsBetweenCallsAreNeverTakenForTheChecksOwn(t *testing.T) {
	t.Parallel()
	p := newProject(t, "src/a.c", "")
	g := p.gate()
	g.close()
	a := p.connect("--run", `! grep -qs bad case.json; code=$?; `+passGate+`exit $code`)
	for version, text := range []string{"1", "22", "333", "bad!"} {
		eventually(t, "a new run", func() bool { return a.call("check_build", `"timeoutMs":0`).ActiveVersion == version+1 })
		g.awaitRun()
		p.write("case.json", text)
		g.letOn()
		a.build(version + 1)
	}
	g.open()
	a.verdict("failed")
}

func TestAWorkspacePackagesBuiltFolderIsAnInput(t *testing.T) {
	t.Parallel()
	p := newProject(t, ".gitignore", "dist\n", "packages/a/package.json", `{"main":"./dist/i.js"}`, "packages/a/dist/i.js", "good")
	a := p.connect("--run", countRun("c")+"touch packages/a/dist/chunk$$.js; grep -q good packages/a/dist/i.js")
	a.verdict("passed")
	equal(t, "runs", fmt.Sprint(a.verdict("passed").rows(), p.runs("c")), "default passed remembered1")
	p.write("packages/a/dist/i.js", "bad")
	a.verdict("failed")
}

func TestAServerThatEndsStillRenewsAnEditUnderItsRun(t *testing.T) {
	t.Parallel()
	p := sharedProject(t, "main.c", "1")
	g := p.gate()
	g.close()
	p.connect("--share", "--run", passGate).call("check_build", `"timeoutMs":0`)
	g.awaitRun()
	p.write("main.c", "22")
	saved := p.modTime("main.c")
	p.run("stop")
	equal(t, "the time is later", p.modTime("main.c").After(saved), true)
}

func TestARerunTakesNoRunThatBeganBeforeIt(t *testing.T) {
	t.Parallel()
	p := newProject(t, "node_modules/state", "good")
	g := p.gate()
	a := p.connect("--run", countRun("c")+"grep -q good node_modules/state || exit 1; "+passGate)
	g.close()
	a.call("check_build", `"timeoutMs":0`)
	g.awaitRun()
	p.write("node_modules/state", "bad")
	equal(t, "verdict", a.call("check_build", `"rerun":true`).Verdict, "failed")

	p.write("node_modules/state", "good")
	a.call("check_build", `"rerun":true,"timeoutMs":0`)
	g.awaitRun()
	equal(t, "a repeated rerun", a.call("check_build", `"rerun":true,"timeoutMs":0`).Verdict, "pending")
	g.open()
	a.verdict("passed")
	equal(t, "runs", p.runs("c"), 3)
}

func TestAWatchersPassOfSomePathsIsPartial(t *testing.T) {
	t.Parallel()
	p := newProject(t, "src/a.c", "good", "src/b.c", "good")
	pastTheClocks()
	a := p.connect("--run", readsCode, "--trigger-window", "50ms", "--", "sh", "-c", "echo @@build:start@@; echo @@build:end@@ exit=0; cat")
	a.verdict("passed")
	p.write("src/a.c", "bad")
	contains(t, a.call("check_build", `"paths":["src/b.c"]`).text, `"verdict":"passed"`, `"partial":true`)
	a.verdict("failed")
}
