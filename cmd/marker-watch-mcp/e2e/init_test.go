package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pelletier/go-toml/v2"
)

type serverEntry struct {
	Type, Command string
	Args          []string
}

func (p *project) entryIn(file string) serverEntry {
	var servers struct {
		MCPServers map[string]serverEntry `toml:"mcp_servers"`
		Servers    map[string]serverEntry
	}
	if strings.HasSuffix(file, ".toml") {
		p.ok(toml.Unmarshal([]byte(p.read(file)), &servers))
	} else {
		p.ok(json.Unmarshal([]byte(p.read(file)), &servers))
	}
	if entry, found := servers.Servers["marker-watch"]; found {
		return entry
	}
	return servers.MCPServers["marker-watch"]
}

func TestWhatInitWritesWorksInACloneFromASubfolder(t *testing.T) {
	t.Parallel()
	for client, files := range map[string][2]string{
		"claude":  {".mcp.json", ".claude/settings.json"},
		"codex":   {".codex/config.toml", ".codex/hooks.json"},
		"gemini":  {".gemini/settings.json", ".gemini/settings.json"},
		"copilot": {".mcp.json", ".github/hooks/marker-watch.json"},
		"vscode":  {".vscode/mcp.json", ".github/hooks/marker-watch.json"},
		"cursor":  {".cursor/mcp.json", ".cursor/hooks.json"},
	} {
		t.Run(client, func(t *testing.T) {
			p := brokenCheckout(t)
			line := []string{"init", "--client", client, "--hooks", "--cwd", p.dir, "--", p.path("watch.sh")}
			contains(t, p.run(line...).stderr, "Next: ", "trust")
			equal(t, "a path of this machine", strings.Contains(p.read(files[0])+p.read(files[1]), p.outside), false)
			p.sh(commitAll + "; git clone -q . ../clone")
			equal(t, "the second time", p.run(line...).stderr+p.sh("git status --porcelain"), "")

			clone := p.in("../clone")
			t.Cleanup(func() { clone.run("stop") })
			entry := clone.entryIn(files[0])
			for i := range entry.Args {
				entry.Args[i] = strings.ReplaceAll(entry.Args[i], "${workspaceFolder}", clone.dir)
			}
			src := clone.in("src").with("CLAUDE_PROJECT_DIR=" + clone.dir)
			a := src.connectTo(src.command(entry.Command, entry.Args...), handshakeVersion)
			a.verdict("failed")
			clone.write("lib/new.txt", "BAD own\n")
			lines := slices.DeleteFunc(clone.hookLines(files[1]), func(line string) bool { return strings.Contains(line, "--later") })
			stop := src.runHook(lines[0], `"cwd":%q,"hook_event_name":"Stop"`, src.dir)
			contains(t, stop.stdout+stop.stderr, "lib/new.txt:1:1: error: found-own")
		})
	}
}

func TestInitLeavesVariablesToTheRightReader(t *testing.T) {
	t.Parallel()
	p := newProject(t, "web/a.c", "")
	command := []string{"--", "cat", "$HOME", "${env:X}", "${workspaceFolder}/a"}
	p.run(append([]string{"init", "--client", "cursor", "--cwd", "${workspaceFolder}/web"}, command...)...)
	entry := p.entryIn(".cursor/mcp.json")
	equal(t, "type", entry.Type, "stdio")
	contains(t, strings.Join(entry.Args, " "), "--cwd ${workspaceFolder}/web", `\u0024{env:X}`, `"${workspaceFolder}/a"`)
	p.run("init", "--client", "claude", "--", "cat", "$HOME")
	contains(t, strings.Join(p.entryIn(".mcp.json").Args, " "), `\u0024HOME`)
}

func TestInitNamesTheProgramAsEveryCloneFindsIt(t *testing.T) {
	t.Parallel()
	p := newProject(t, "node_modules/.bin/other", "", projectFile, "checks.c.run = 'true'")
	underNpx := p.with("PATH=" + p.path("node_modules/.bin"))
	contains(t, underNpx.run("init", "--client", "claude").stderr, "not on PATH")
	equal(t, "not installed", p.entryIn(".mcp.json").Command, filepath.Base(binary))
	p.ok(os.Symlink(binary, p.path("node_modules/.bin/marker-watch-mcp")))
	underNpx.run("init", "--client", "claude", "--hooks")
	entry := p.entryIn(".mcp.json")
	const npx = "npx --offline --no-install marker-watch-mcp"
	equal(t, "a dependency", entry.Command+" "+strings.Join(entry.Args, " "), npx+" --share")
	contains(t, p.read(".claude/settings.json"), npx+" check --hook claude")
}
