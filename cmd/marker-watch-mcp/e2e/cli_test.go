package e2e

import (
	"strings"
	"testing"
)

func TestMistakesGetOneLineThatNamesTheCause(t *testing.T) {
	t.Parallel()
	p := newProject(t, "sub/Makefile", "real: ## Real\n")
	for line, want := range map[string]string{
		"":                                         "no command to watch",
		"-- no-such-program":                       "no-such-program",
		"--share -- no-such-program":               "no-such-program",
		"-- list":                                  `"list" not found`,
		"--cwd nowhere -- cat":                     "nowhere",
		"--command cat --args [1]":                 "--args",
		"--command cat -- cat":                     "not both",
		"--no-such -- cat":                         "--no-such",
		"--max-results 0 -- cat":                   "--max-results",
		"--log-level LOUD -- cat":                  "--log-level",
		"--preset none -- cat":                     "vitest",
		"--end-pattern ( -- cat":                   "--end-pattern",
		"--timeout soon sub/Makefile":              "--timeout",
		"sub/Makefile --allowed-targets typo":      "real",
		"list missing.mk":                          "missing.mk",
		"--listen 0.0.0.0:0 -- cat":                "loopback",
		"--share":                                  "no shared watcher",
		"mark":                                     "no command",
		"status extra":                             "extra",
		"init --client codex --preset none -- cat": "vitest",
		"init --client codex --listen 8080 -- cat": "--listen",
		"init --client codex --cwd nowhere -- cat": "nowhere",
		"init --client emacs -- cat":               "vscode",
	} {
		r := p.run(strings.Fields(line)...)
		if r.code == 0 || r.stdout != "" || strings.Count(r.stderr, "\n") != 1 || !strings.Contains(r.stderr, want) {
			t.Errorf("%q: want one line with %q, got %+v", line, want, r)
		}
	}
}

func TestWaysToGiveTheCommand(t *testing.T) {
	t.Parallel()
	p := newProject(t, "sub/say.sh", `echo A; echo "$*"; echo Z; cat`)
	fromVariables := p.with("MARKER_WATCH_MCP_COMMAND=sh", `MARKER_WATCH_MCP_ARGS=["say.sh","--","list","--cwd"]`,
		"MARKER_WATCH_MCP_CWD=sub", "MARKER_WATCH_MCP_START_MARKER=A", "MARKER_WATCH_MCP_END_MARKER=overridden")
	for _, a := range []*agent{
		p.connect(strings.Fields("--cwd sub --start-marker A serve --end-marker=Z -- sh say.sh -- list --cwd")...),
		p.connect(strings.Fields("--cwd sub --start-marker A --end-marker Z sh say.sh -- list --cwd")...),
		fromVariables.connect("--end-marker", "Z"),
	} {
		equal(t, "output", a.build(1).Output, "A\n-- list --cwd\nZ\n")
	}
}

func TestListAndPreview(t *testing.T) {
	t.Parallel()
	p := newProject(t, "Makefile", "## Category: Work\na: ## A\nb: ## B\nc:\nd: ## @skip\n", "bare/Makefile", "a:\n")
	equal(t, "list", p.run("list").stdout, "a\nb\n")
	equal(t, "several words", p.run("list", "--include", "a", "c", "d", "./Makefile", "--log-level", "error").stdout, "a\nc\n")
	equal(t, "an alias's variable", p.with("MARKER_WATCH_MCP_INCLUDE=b").run("list").stdout, "b\n")
	equal(t, "all", p.run("list", "--all-targets", "--exclude", "a,b").stdout, "c\n")
	contains(t, p.run("preview").stdout, "Work\n  a  A\n")
	contains(t, p.run("preview", "bare/Makefile").stdout, "--all-targets")
}

func TestMark(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	equal(t, "failure", p.run("mark", "--", "sh", "-c", `echo "$1"; exit 7`, "sh", "a  --b"), ran{"@@build:start@@\na  --b\n@@build:end@@ exit=7\n", "", 7})
	equal(t, "killed", p.run("mark", "sh", "-c", "kill -9 $$"), ran{"@@build:start@@\n@@build:end@@ exit=137\n", "", 137})
	equal(t, "interrupted", p.run("mark", "sh", "-c", "kill $PPID; exec sleep 600").stdout, "@@build:start@@\n")
	contains(t, p.run("mark", "no-such-program").stdout, "exit=127")
}

func TestDoctor(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	found := p.run("doctor", "--", "sh", "-c", "echo 12:00 @@build:start@@; echo a.c:1:2: error: oops; echo @@build:end@@ exit=1; cat")
	contains(t, found.stdout, "start:   12:00 @@build:start@@", "end:     @@build:end@@ exit=1", "failure", "a.c:1:2: error: oops")
	none := p.run("doctor", "--", "sh", "-c", "echo '[12:00] Compiling now'; echo 'All done in 3s'")
	contains(t, none.stdout, "No build", "mark --", "--start-marker 'Compiling now' --end-marker 'All done in'")
	equal(t, "exit codes", [2]int{found.code, none.code}, [2]int{0, 1})
}

func TestHelpVersionAndCompletion(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	contains(t, p.run("--help").stdout, "EXAMPLES", "--start-marker", "doctor")
	contains(t, p.run("help", "check").stdout, "--hook")
	contains(t, p.run("--version").stdout, "marker-watch-mcp 0.")
	contains(t, p.run("completion", "fish").stdout, "-l rerun-keys")
	p.write("complete.bash", p.run("completion", "bash").stdout+`
		try() { COMP_WORDS=(m "$@"); COMP_CWORD=$#; _marker_watch_mcp; echo "${COMPREPLY[*]}"; }
		try doc; try check --ho; try --rerun; try -- npm --`)
	equal(t, "completions", p.sh("bash complete.bash"), "doctor\n--hook\n--rerun-keys\n\n")
}

func TestInitWritesAnEntryThatWorks(t *testing.T) {
	t.Parallel()
	p := sharedProject(t)
	script := `echo A; echo '${HOME} "é" $1'; echo Z; cat`
	line := []string{"init", "--client", "claude", "--hooks", "--start-marker", "A", "--end-marker", "Z", "--", "sh", "-c", script}
	contains(t, p.run(append([]string{"--print"}, line...)...).stdout, "mcpServers", "PostToolUse")
	equal(t, "files after --print", p.sh("ls -A"), "")
	equal(t, "first", p.run(line...).stdout, "wrote .mcp.json\nwrote .claude/settings.json\n")
	equal(t, "second", p.run(line...), ran{stdout: ".mcp.json is up to date\n.claude/settings.json is up to date\n"})
	equal(t, "the client sees a variable", strings.Contains(p.read(".mcp.json"), "${"), false)
	entry := decode[struct {
		MCPServers map[string]struct{ Args []string }
	}](t, p.read(".mcp.json")).MCPServers["marker-watch"]
	equal(t, "output", p.connect(entry.Args...).build(1).Output, "A\n${HOME} \"é\" $1\nZ\n")
	contains(t, p.run("status").stdout, "build 1")

	p.write(".claude/settings.json", "{broken")
	before := p.read(".mcp.json")
	refused := p.run("init", "--client", "claude", "--hooks", "--", "other")
	contains(t, refused.stderr, ".claude/settings.json")
	equal(t, "after a refusal", p.read(".mcp.json")+p.read(".claude/settings.json"), before+"{broken")
}

func TestInitForASubfolder(t *testing.T) {
	t.Parallel()
	p := newProject(t, "my web/a.c", "")
	contains(t, p.run("init", "--client", "claude", "--", "npm run dev").stderr, "no shell")
	equal(t, "code", p.with("MARKER_WATCH_MCP_NAME=types").run("init", "--client", "claude", "--hooks", "--cwd", "my web", "--", "cat").code, 0)
	contains(t, p.read(".mcp.json"), `"marker-watch-types"`, `"--name","types"`)
	contains(t, p.read(".claude/settings.json"), `--cwd \"$CLAUDE_PROJECT_DIR\"/'my web'`)
}
