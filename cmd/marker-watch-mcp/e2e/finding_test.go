package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/creack/pty"
)

func goProject(t *testing.T) *project {
	p := sharedProject(t, "api/go.mod", "module api\n\ngo 1.22\n", "api/a.go", "package api\n", "api/a_test.go",
		"package api\n\nimport \"testing\"\n\nfunc TestA(t *testing.T) {}\n")
	p.sh("git init -q;" + commitAll)
	return p
}

func TestCheckNeedsNoSetUp(t *testing.T) {
	p := goProject(t)
	contains(t, p.run("doctor").stdout, "go test", "marker-watch-mcp check")
	equal(t, "clean", p.in("api").run("check").code, 0)
	p.write("api/a.go", "package api\n\nvar a int = \"\"\n")
	broken := p.run("check")
	contains(t, broken.stdout, "api/a.go:3:13: error")
	equal(t, "broken", fmt.Sprint(broken.code, p.sh("git status --porcelain")), "1 M api/a.go\n")
}

func TestChecksAreListedAndSaved(t *testing.T) {
	t.Parallel()
	p := goProject(t)
	type listed struct {
		Dir    string
		Checks []struct{ Name, Run, Dir string }
	}
	found := decode[listed](t, p.in("api").run("checks", "--json").stdout)
	equal(t, "found", fmt.Sprint(found.Dir, len(found.Checks), found.Checks[2].Dir), fmt.Sprint(p.dir, 3, "api"))
	equal(t, "save", p.run("checks", "--save").code, 0)
	equal(t, "saved", fmt.Sprint(decode[listed](t, p.run("checks", "--json").stdout)), fmt.Sprint(found))
	p.write(projectFile, "checks.mine.run = 'true'")
	contains(t, p.run("checks", "--save").stderr, "exists")
	equal(t, "the file", p.read(projectFile), "checks.mine.run = 'true'")
}

func TestWhereNothingIsFoundAProjectFileIsShown(t *testing.T) {
	t.Parallel()
	p := sharedProject(t)
	for line, code := range map[string]int{"check": 2, "checks": 0, "doctor": 2, "init --client claude": 2} {
		r := p.run(words(line)...)
		contains(t, r.stderr, projectFile, "\n  [checks.test]\n  run = ")
		equal(t, line, r.code, code)
	}
	equal(t, "files", p.sh("ls -A"), "")
}

func TestAMissingProgramOrABrokenManifestMakesAPassPartial(t *testing.T) {
	p := goProject(t)
	p.write("web/package.json", "{broken")
	p.write("app/package.json", `{"scripts":{"lint":"oxlint"},"devDependencies":{"oxlint":"1"}}`)
	r := p.connect().verdict("passed")
	contains(t, r.text, `"partial":true`, `"verdict":"skipped"`, "web/package.json")
}

func TestInitWithNoCommandIsTheWholeSetUp(t *testing.T) {
	t.Parallel()
	p := sharedProject(t, projectFile, "checks.c.run = 'touch ran'")
	equal(t, "code", p.run("init", "--client", "claude").code, 0)
	equal(t, "init runs nothing", p.sh("ls"), "")
	entry := decode[struct {
		MCPServers map[string]struct{ Args []string }
	}](t, p.read(".mcp.json")).MCPServers["marker-watch"]
	p.connect(entry.Args...).verdict("passed")
}

func TestWhatIsNoWatcherIsNamedAsSuch(t *testing.T) {
	t.Parallel()
	p := newProject(t, "package.json", `{"scripts":{"dev":"next dev","test":"mocha"}}`)
	contains(t, p.run(words("init --client claude -- npm run dev")...).stderr, "dev server", "--run")
	contains(t, p.run(words("init --client claude -- npm test")...).stderr, "runs once", "--run 'npm test'")
	equal(t, "files", p.sh("ls -A"), "package.json\n")
	equal(t, "--force", p.run(words("init --client claude --force -- npm test")...).code, 0)
	once := p.run("doctor", "--", "sh", "-c", "echo '✔ builds a page'; echo '✔ done when empty'").stdout
	contains(t, once, "runs once", "--run")
	server := p.run("doctor", "--wait", "1", "--", "sh", "-c", "echo Starting; echo Done, on http://localhost:5173; cat").stdout
	contains(t, server, "dev server", "--run")
	equal(t, "a marker is suggested", strings.Contains(once+server, "--start-marker"), false)
}

func TestCheckShowsEachChecksProgressOnATerminal(t *testing.T) {
	t.Parallel()
	p := sharedProject(t, projectFile, fmt.Sprintf("checks.a.run = 'echo at work; %s'\nchecks.b = { run = 'true', needs = ['a'] }", passGate))
	g := p.gate()
	g.close()
	command := p.with("TERM=xterm", "NO_COLOR=1").command(binary, "check")
	terminal := must(pty.Start(command))
	defer terminal.Close()
	screen, buffer := "", make([]byte, 4096)
	readUntil := func(text string) {
		for !strings.Contains(screen, text) {
			screen += string(buffer[:must(terminal.Read(buffer))])
		}
	}
	readUntil("a running: at work")
	g.awaitRun()
	g.open()
	readUntil("\x1b[K  a  passed")
	readUntil("\npassed")
	p.ok(command.Wait())
}
