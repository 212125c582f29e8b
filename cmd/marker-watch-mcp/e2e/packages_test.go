package e2e

import (
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// packedProject returns a project whose check passes while the file "good" exists, and the
// folder of the tarballs that hold the test's binary.
func packedProject(t *testing.T) (p *project, tarballs string) {
	p = newProject(t, projectFile, `checks.exists.run = "test -e good"`)
	tarballs = filepath.Join(p.outside, "tarballs")
	pack := exec.Command("go", "run", "./cmd/release-packages", "-version", "1.2.3", "-binary", binary, "-out", tarballs)
	pack.Dir = checkout
	if result := p.finish(pack); result.code != 0 {
		t.Fatal(result.stderr)
	}
	t.Cleanup(func() { p.run("stop") })
	return p, tarballs
}

// installTarballs installs as the manual says, for a new user, and returns the installed command.
// The only registry that npm knows fails the test if it is asked anything.
func (p *project) installTarballs(tarballs ...string) string {
	registry := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		p.Errorf("npm asked the registry for %s", r.URL)
		http.NotFound(w, r)
	}))
	defer registry.Close()
	home := p.TempDir()
	install := p.command("npm", append([]string{"install", "--global", "--offline"}, tarballs...)...)
	install.Env = slices.DeleteFunc(install.Env, func(pair string) bool { return !strings.HasPrefix(pair, "PATH=") })
	install.Env = append(install.Env, "HOME="+home, "npm_config_prefix="+home, "npm_config_cache="+home+"/cache",
		"npm_config_registry="+registry.URL, "npm_config_update_notifier=false")
	if result := p.finish(install); result.code != 0 {
		p.Fatalf("npm install: %+v", result)
	}
	return home + "/bin/marker-watch-mcp"
}

// eachNode returns the project with each Node on the PATH put first, and with one that has no execve.
func (p *project) eachNode() map[string]*project {
	p.write("../old-node.js", "delete process.execve")
	nodes := map[string]*project{"no execve": p.with("NODE_OPTIONS=--require=" + p.outside + "/old-node.js")}
	path := p.sh(`printf %s "$PATH"`)
	for _, dir := range filepath.SplitList(path) {
		if version, err := exec.Command(dir+"/node", "--version").Output(); err == nil {
			nodes[strings.TrimSpace(string(version))] = p.with("PATH=" + dir + ":" + path)
		}
	}
	return nodes
}

func TestTheNpmPackagesRunCheck(t *testing.T) {
	t.Parallel()
	p, tarballs := packedProject(t)
	platform := fmt.Sprintf("marker-watch-mcp-%s-%s", runtime.GOOS, strings.Replace(runtime.GOARCH, "amd64", "x64", 1))
	main := tarballs + "/marker-watch-mcp-1.2.3.tgz"
	installed := p.installTarballs(main, tarballs+"/"+platform+"-1.2.3.tgz")
	for name, p := range p.eachNode() {
		t.Log("with Node:", name)
		p.sh("rm -f good")
		equal(t, name+": a failure", p.finish(p.command(installed, "check")).code, 1)
		p.write("good", "")
		passed := p.finish(p.command(installed, "check", "--json"))
		equal(t, name+": a pass", fmt.Sprint(passed.code, passed.stderr), "0")
		equal(t, name+": its verdict", decode[reply](t, passed.stdout).Verdict, "passed")
		equal(t, name+": stop", p.finish(p.command(installed, "stop")).code, 0)
		assertSignalsReachTheServer(newProject(t).with(p.env[1:]...), installed)
	}

	alone := p.finish(p.command(p.installTarballs(main), "check"))
	equal(t, "with no platform package", alone.code, 127)
	contains(t, alone.stderr, platform+"-1.2.3.tgz", "missing")
}

func assertSignalsReachTheServer(p *project, installed string) {
	line := p.lifeline()
	server := p.command(installed, "--", "sh", "-c", holdLifeline+"echo >&9; exec cat")
	a := connectOver(p, &mcp.CommandTransport{Command: server}, handshakeVersion)
	line.await(1)
	equal(p, "stdio comes through", slices.Contains(a.toolNames(), "check_build"), true)
	p.ok(server.Process.Signal(syscall.SIGTERM))
	line.awaitAllGone()
}

func TestThePluginCarriesItsServerAndHooks(t *testing.T) {
	t.Parallel()
	p, tarballs := packedProject(t)
	p.sh(fmt.Sprintf("mkdir '../my plugins'; tar -xzf '%s'/*claude-plugin* -C '../my plugins'", tarballs))
	plugin := p.in("../my plugins/marker-watch-claude-plugin")

	type command struct {
		Command string
		Args    []string
	}
	server := decode[struct{ MCPServers map[string]command }](t, plugin.read(".mcp.json")).MCPServers["marker-watch"]
	program := strings.ReplaceAll(server.Command, "${CLAUDE_PLUGIN_ROOT}", plugin.dir)
	a := connectOver(t, &mcp.CommandTransport{Command: p.command(program, server.Args...)}, handshakeVersion)
	a.verdict("failed")
	p.write("good", "")
	a.verdict("passed")

	events := decode[struct {
		Hooks map[string][]struct{ Hooks []command }
	}](t, plugin.read("hooks/hooks.json")).Hooks
	equal(t, "events", fmt.Sprint(slices.Sorted(maps.Keys(events))),
		"[PostToolBatch PostToolUse PreToolUse SessionStart Stop SubagentStop]")
	for event, matchers := range events {
		hook := p.with("CLAUDE_PLUGIN_ROOT="+plugin.dir, "CLAUDE_PROJECT_DIR="+p.dir).
			command("sh", "-c", matchers[0].Hooks[0].Command)
		hook.Stdin = strings.NewReader(fmt.Sprintf(`{"hook_event_name":%q,"cwd":%q,"session_id":"one"}`, event, p.dir))
		result := p.finish(hook)
		equal(t, event, fmt.Sprint(result.code, result.stderr), "0")
	}
}
