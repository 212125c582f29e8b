package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

var hookFiles = map[string]string{
	"claude": ".claude/settings.json", "codex": ".codex/hooks.json", "gemini": ".gemini/settings.json",
	"copilot": ".github/hooks/marker-watch.json", "vscode": ".github/hooks/marker-watch.json", "cursor": ".cursor/hooks.json",
}

func (p *project) hookLines(file string) (lines []string) {
	p.Helper()
	for _, quoted := range captures(`"command": ("(?:[^"\\]|\\.)*check --hook(?:[^"\\]|\\.)*")`, p.read(file)) {
		lines = append(lines, decode[string](p, quoted))
	}
	if len(lines) == 0 {
		p.Fatalf("no hooks in:\n%s", p.read(file))
	}
	return lines
}

const beforeAnyTool = `"hook_event_name":"PreToolUse","tool_name":"Bash"`

func TestACommittedHookIsHarmlessWithoutTheProgram(t *testing.T) {
	t.Parallel()
	for client, file := range hookFiles {
		t.Run(client, func(t *testing.T) {
			p := newProject(t, projectFile, "checks.c.run = 'true'")
			equal(t, "init", p.run("init", "--client", client, "--hooks").code, 0)
			for _, line := range p.hookLines(file) {
				equal(t, line, p.with("PATH=/nowhere").runHook(line, beforeAnyTool), ran{})
			}
		})
	}
	t.Run("plugin", func(t *testing.T) {
		p := newProject(t, "hooks.json", string(must(os.ReadFile(checkout+"/cmd/release-packages/templates/hooks.json"))))
		for _, line := range p.hookLines("hooks.json") {
			equal(t, line, p.with("CLAUDE_PLUGIN_ROOT="+p.dir).runHook(line, beforeAnyTool), ran{})
		}
	})
	t.Run("npx", func(t *testing.T) {
		need(t, "npx")
		p := newProject(t, projectFile, "checks.c.run = 'true'", "package.json", "{}")
		p.sh("mkdir -p node_modules/.bin; ln -s " + binary + " node_modules/.bin/")
		p = p.with("HOME="+p.outside, "PATH="+filepath.Dir(must(exec.LookPath("npx")))+":/usr/bin:/bin")
		equal(t, "init", p.run("init", "--client", "claude", "--hooks").code, 0)
		p.sh("rm -r node_modules")
		for _, line := range p.hookLines(hookFiles["claude"]) {
			contains(t, line, "npx ")
			result := p.runHook(line, beforeAnyTool)
			equal(t, line, ran{stdout: result.stdout, code: result.code}, ran{})
		}
	})
}

func TestAFaultInAHookDeniesNoCopilotCall(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	for _, line := range []string{
		"marker-watch-mcp check --hook copilot </dev/null", "marker-watch-mcp check --hook=vscode --typo",
		"COPILOT_CLI=1 marker-watch-mcp check --hook claude --wait soon",
	} {
		result := p.runHook(line, beforeAnyTool)
		equal(t, line, result.code, 0)
		contains(t, result.stdout, `{"systemMessage":"marker-watch-mcp: `)
	}
}

func TestInitKeepsAFilesOwnerAndMode(t *testing.T) {
	t.Parallel()
	p := newProject(t, projectFile, "checks.c.run = 'true'", ".mcp.json", "{}")
	p.ok(os.Chmod(p.path(".mcp.json"), 0o660))
	_ = os.Chown(p.path(".mcp.json"), 1234, 5678) // only root can
	stat := func() syscall.Stat_t { return *must(os.Stat(p.path(".mcp.json"))).Sys().(*syscall.Stat_t) }
	before := stat()
	contains(t, p.run("init", "--client", "claude").stdout, "wrote")
	after := stat()
	equal(t, "owner", [2]uint32{after.Uid, after.Gid}, [2]uint32{before.Uid, before.Gid})
	equal(t, "mode", after.Mode, before.Mode)
}

func TestFilesOfOutputArePrivate(t *testing.T) {
	t.Parallel()
	p := newProject(t, "Makefile", "say: ## Say\n\t@echo secret\n", "../old.log", "")
	for _, log := range []string{"new.log", "old.log"} {
		log = filepath.Join(p.outside, log)
		a := p.connect("Makefile", "--write-to-file", "--temp-dir", p.outside, "--log-file", log, "--run", "echo secret")
		a.verdict("passed")
		for _, path := range []string{log, a.call("make_say", "").OutputFile} {
			equal(t, path+" holds the output", strings.Contains(string(must(os.ReadFile(path))), "secret"), true)
			equal(t, path, must(os.Stat(path)).Mode().Perm(), 0o600)
		}
	}
}

func TestADryRunDeletesNothing(t *testing.T) {
	t.Parallel()
	p := newProject(t, "out/work", "unsaved", "sub/Makefile", "all:\n\ttouch built\n",
		"Makefile", "fresh: ## Build afresh\n\trm -rf out && $(MAKE) -C sub\nbuild: ## Build\n\t$(MAKE) -C sub\n")
	a := p.connect("Makefile")
	for _, arguments := range []string{`"dry_run":true`, `"additional_args":"-n"`} {
		contains(t, a.fault("INVALID_ARGUMENT", "make_fresh", "%s", arguments).Error, "Makefile:2", "rm -rf out && $(MAKE) -C sub")
	}
	contains(t, a.call("make_build", `"dry_run":true`).StdoutTail, "touch built")
	equal(t, "the files", p.sh("ls out sub"), "out:\nwork\n\nsub:\nMakefile\n")
}
