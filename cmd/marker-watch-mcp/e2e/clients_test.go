//go:build clients

package e2e

import (
	"flag"
	"fmt"
	"net"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

var (
	clientsFolder = flag.String("clients", "", "the folder that holds the programs claude, codex, gemini and copilot")
	initProgram   = flag.String("init", "marker-watch-mcp", "the release whose init writes the entries and hooks")
)

// modelAddress is always free, since the test has a network of its own.
const modelAddress = "127.0.0.1:8123"

// A realClient is how to run one client against the scripted model. URL and PROJECT are filled in.
type realClient struct {
	name, line, env string
	// resume is the line that goes on with the last conversation.
	resume string
	// home has the files of its HOME: names and contents in turn.
	home      []string
	checkTool string
	create    func(path, line string) turn
	read      func(path string) turn
	replace   func(path, old, with string) turn
	command   func(line string) turn
	// sharesShell is false where the client keeps commands from the daemon, or gives them settings of its own.
	sharesShell  bool
	lacksProgram bool
}

func patchTurn(body string, values ...any) turn {
	return toolTurn("apply_patch", "*** Begin Patch\n"+body+"\n*** End Patch\n", values...)
}

func replacer(tool, arguments string) func(path, old, with string) turn {
	return func(path, old, with string) turn { return toolTurn(tool, arguments, path, old, with) }
}

func creator(tool, arguments string) func(path, line string) turn {
	return func(path, line string) turn { return toolTurn(tool, arguments, path, line+"\n") }
}

func withOneText(tool, arguments string) func(text string) turn {
	return func(text string) turn { return toolTurn(tool, arguments, text) }
}

var (
	claudeCode = realClient{
		name: "claude",
		line: "--permission-mode default --allowedTools Bash,Read,Edit,Write,Agent,EnterWorktree,mcp__marker-watch -p",
		env: "ANTHROPIC_BASE_URL=URL ANTHROPIC_API_KEY=dummy DISABLE_AUTOUPDATER=1 " +
			"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1 CLAUDE_CODE_DISABLE_BACKGROUND_TASKS=1",
		checkTool:   "mcp__marker-watch__check_build",
		command:     withOneText("Bash", `{"command":%q}`),
		sharesShell: true,
		resume:      "--continue --permission-mode default --allowedTools Bash,mcp__marker-watch -p",
		create:      creator("Write", `{"file_path":%q,"content":%q}`),
		read:        withOneText("Read", `{"file_path":%q}`),
		replace:     replacer("Edit", `{"file_path":%q,"old_string":%q,"new_string":%q}`),
	}
	codex = realClient{
		name: "codex",
		line: "exec --dangerously-bypass-hook-trust --sandbox workspace-write " +
			"-c mcp_servers.marker-watch.default_tools_approval_mode=approve",
		env: "MOCK_KEY=dummy",
		home: []string{".codex/config.toml", `model="gpt-5.5"
model_provider="mock"
check_for_update_on_startup=false
analytics.enabled=false
model_providers.mock={name="mock",base_url="URL/v1",wire_api="responses",env_key="MOCK_KEY"}
projects."PROJECT".trust_level="trusted"
`},
		checkTool: "mcp__marker_watch.check_build",
		command:   withOneText("exec_command", `{"cmd":%q}`),
		resume: "exec --dangerously-bypass-hook-trust --sandbox workspace-write " +
			"-c mcp_servers.marker-watch.default_tools_approval_mode=approve resume --last",
		create: func(path, line string) turn { return patchTurn("*** Add File: %s\n+%s", path, line) },
		read:   withOneText("exec_command", `{"cmd":"cat %s"}`),
		replace: func(path, old, with string) turn {
			return patchTurn("*** Update File: %s\n@@\n-%s\n+%s", path, old, with)
		},
	}
	gemini = realClient{
		name: "gemini",
		line: "-m gemini-2.5-pro --approval-mode yolo -p",
		env:  "GOOGLE_GEMINI_BASE_URL=URL GEMINI_API_KEY=dummy",
		home: []string{
			".gemini/settings.json", `{"security":{"auth":{"selectedType":"gemini-api-key"}},
				"privacy":{"usageStatisticsEnabled":false},"general":{"enableAutoUpdate":false}}`,
			".gemini/trustedFolders.json", `{"PROJECT":"TRUST_FOLDER"}`,
		},
		checkTool: "mcp_marker-watch_check_build",
		command:   withOneText("run_shell_command", `{"command":%q}`),
		resume:    "--resume latest -m gemini-2.5-pro --approval-mode yolo -p",
		create:    creator("write_file", `{"file_path":%q,"content":%q}`),
		read:      withOneText("read_file", `{"file_path":%q}`),
		replace:   replacer("replace", `{"file_path":%q,"old_string":%q,"new_string":%q,"instruction":"change it"}`),
	}
	copilot = realClient{
		name: "copilot",
		line: "--allow-all-tools --no-auto-update --disable-client-telemetry --disable-builtin-mcps -p",
		env: "COPILOT_OFFLINE=true COPILOT_PROVIDER_BASE_URL=URL/v1 COPILOT_PROVIDER_API_KEY=dummy " +
			"COPILOT_MODEL=gpt-4.1",
		home:      []string{".copilot/config.json", `{"trustedFolders":["PROJECT"]}`},
		checkTool: "marker-watch-check_build",
		command:   withOneText("bash", `{"command":%q,"description":"work"}`),
		resume:    "--continue --allow-all-tools --no-auto-update --disable-client-telemetry --disable-builtin-mcps -p",
		create:    creator("create", `{"path":%q,"file_text":%q}`),
		read:      withOneText("view", `{"path":%q}`),
		replace:   replacer("edit", `{"path":%q,"old_str":%q,"new_str":%q}`),
	}
)

// converse runs the client in the project's folder, with a new HOME and an environment built from nothing.
func (c realClient) converse(p *project, m *model, flags ...string) {
	// The address is in the client's environment, which has to be the same when it resumes.
	server := httptest.NewUnstartedServer(m)
	p.ok(server.Listener.Close())
	server.Listener = must(net.Listen("tcp", modelAddress))
	server.Start()
	defer server.Close()
	fill := strings.NewReplacer("=URL", "="+server.URL, `"URL`, `"`+server.URL, `"PROJECT`, `"`+p.outside+"/project")
	home := &project{TB: p, dir: p.outside + "/home"}
	p.ok(os.MkdirAll(home.dir, 0o700))
	for file := range slices.Chunk(c.home, 2) {
		home.write(file[0], fill.Replace(file[1]))
	}
	arguments := slices.Concat(strings.Fields(c.line), []string{mainPrompt}, flags)
	command := p.command(filepath.Join(*clientsFolder, c.name), arguments...)
	path := filepath.Dir(must(exec.LookPath("node"))) + ":/usr/bin:/bin"
	if !c.lacksProgram {
		path = filepath.Dir(binary) + ":" + path
	}
	command.Env = append(strings.Fields(fill.Replace(c.env)), "HOME="+home.dir, "PATH="+path)
	result := p.finish(command)
	p.Logf("%s: %+v", c.name, result)
	equal(p, "the client's exit code", result.code, 0)
}

// A scene is one client in one place.
type scene struct {
	client realClient
	name   string
	// init has further arguments of init; start is where the client is started, and flags are its further ones.
	init, flags []string
	start       string
	// enter is the model's first turn; works is the checkout that it then works in, "" if the client chooses one.
	enter turn
	works string
}

// newProject returns a brokenCheckout with the files of init committed.
func (s scene) newProject(t *testing.T) *project {
	p := brokenCheckout(t)
	arguments := append([]string{"init", "--client", s.client.name, "--hooks"}, s.init...)
	equal(t, "init", p.finish(p.command(*initProgram, arguments...)).code, 0)
	p.sh(commitAll)
	if s.start == "../tree" {
		p.sh("git worktree add -q ../tree")
		t.Cleanup(func() { p.in(s.start).run("stop") })
	}
	return p
}

// play has the agent, or its subagent, take the turns, and returns what that one was asked from then on.
func (s scene) play(p *project, turns ...turn) *dialogue {
	m := &model{}
	worker, skipped := &m.main, 0
	if s.enter.tool != "" {
		m.main.turns, skipped = []turn{s.enter}, 1
	}
	if s.enter.tool == "Agent" {
		worker, skipped = &m.subagent, 0
	}
	worker.turns = append(worker.turns, turns...)
	// A real model thinks for longer than this check takes. An edit under the first run would leave no baseline.
	m.main.turns[0].before = func() {
		for deadline := time.Now().Add(patience / 4); time.Now().Before(deadline); {
			if status := p.in(s.start).run("status").stdout; strings.Contains(status, "failure") && !strings.Contains(status, "running") {
				return
			}
		}
		p.Error("the beginning of the conversation started no check")
	}
	s.client.converse(p.in(s.start), m, s.flags...)
	if len(worker.requests) <= skipped {
		p.Fatalf("the model was asked %d times", len(worker.requests))
	}
	p.Cleanup(func() {
		if last := worker.requests[len(worker.requests)-1]; p.Failed() {
			p.Logf("the last request, from the first call: %.5000s", last[max(0, strings.Index(last, `"call_`)):])
		}
	})
	return &dialogue{requests: worker.requests[skipped:]}
}

func (s scene) path(p *project, name string) string {
	if s.works == "" {
		return name
	}
	return p.path(filepath.Join(s.works, name))
}

func (s scene) toldOfItsOwnError(t *testing.T) {
	p := s.newProject(t)
	d := s.play(p, s.client.create(s.path(p, "lib/new.txt"), "BAD own"), toolTurn(s.client.checkTool, "{}"), turn{})
	equal(t, "told after the edit", d.heard(0, "found-own"), true)
	equal(t, "told of the old error after the edit", d.heard(0, "found-old"), false)
	equal(t, "check_build has the error", d.heard(1, "found-own"), true)
	equal(t, "check_build sets the old error apart", d.heard(1, "preexisting"), true)
	equal(t, "sent back", d.heard(2, "found-own"), true)
	equal(t, "sent back with the old error", d.heard(2, "found-old"), false)
	equal(t, "requests", len(d.requests), 4)
}

func (s scene) notSentBackForAnOldError(t *testing.T) {
	p := s.newProject(t)
	d := s.play(p, s.client.create(s.path(p, "lib/new.txt"), "harmless"), turn{})
	equal(t, "files written", p.sh("grep -rlx harmless --include=new.txt .. | grep -c ."), "1\n")
	equal(t, "told of the old error", d.heard(0, "found-old"), false)
	equal(t, "requests", len(d.requests), 2)
}

// editsAfterARenewal changes a file's time as the server does: after the client has read it, and has edited it.
func (s scene) editsAfterARenewal(t *testing.T) {
	p := s.newProject(t)
	file := p.path("src/a.txt")
	turns := []turn{s.client.read(file), s.client.replace(file, "first", "second"), s.client.replace(file, "second", "third")}
	if s.client.name == "claude" { // it has further guards: for a file that it read in part, and for Write
		turns[0] = toolTurn("Read", `{"file_path":%q,"offset":1,"limit":1}`, file)
		turns = append(turns, s.client.read(file), s.client.create(file, "third and last"))
	}
	for i := range turns[1:] {
		turns[i+1].before = func() {
			if err := os.Chtimes(file, time.Time{}, time.Now().Add(time.Millisecond)); err != nil {
				t.Error(err)
			}
		}
	}
	d := s.play(p, turns...)
	contains(t, p.read("src/a.txt"), "third")
	for i := range turns {
		equal(t, fmt.Sprint("refused at turn ", i), d.heard(i, "modified since") || d.heard(i, "tool_use_error"), false)
	}
}

// sharesOnePass has a hook, a call and, where it can, the agent's shell ask in turn.
func (s scene) sharesOnePass(t *testing.T) {
	p := s.newProject(t)
	p.write("check.sh", fmt.Sprintf("env >>%s/environments; echo >>%[1]s/c.runs\n", p.outside))
	p.sh(commitAll)
	turns := []turn{toolTurn(s.client.checkTool, "{}")}
	if s.client.sharesShell {
		turns = append(turns, s.client.command("marker-watch-mcp check; marker-watch-mcp status"))
	}
	turns[0].before = func() {
		eventually(t, "the first run", func() bool { return strings.Contains(p.run("status").stdout, "success") })
	}
	m := &model{}
	m.main.turns = turns
	s.client.converse(p, m)
	for i := range turns {
		equal(t, fmt.Sprint("remembered at turn ", i), m.main.heard(i, "remembered"), true)
	}
	if p.runs("c") != 1 {
		t.Errorf("%d runs, whose environments differ in:\n%s", p.runs("c"), p.sh("sort ../environments | uniq -c | grep -v '^ *"+fmt.Sprint(p.runs("c"))+" '"))
	}
}

// Codex runs commands in a sandbox that keeps them from the daemon's socket.
func checkInASandbox(t *testing.T) {
	s := scene{client: codex}
	d := s.play(s.newProject(t), toolTurn("exec_command", `{"cmd":"%s check"}`, binary), turn{})
	equal(t, "pointed to the tool", d.heard(0, "call the MCP tool check_build"), true)
}

func TestRealClients(t *testing.T) {
	if *clientsFolder == "" {
		t.Fatal("name the folder of the client programs with -clients")
	}
	if os.Getenv(insideVariable) == "" {
		runWithOnlyLoopback(t)
		return
	}
	for _, link := range must(net.Interfaces()) {
		if link.Flags&net.FlagUp != 0 && link.Flags&net.FlagLoopback == 0 {
			t.Fatalf("the network interface %s is up", link.Name)
		}
	}
	t.Run("codex-sandbox", checkInASandbox)
	watcher := []string{"--", "./watch.sh"}
	// Claude Code looks for a project's hooks only in the folder where it starts.
	hooksAbove := []string{"--settings", "../.claude/settings.json"}
	delegate := toolTurn("Agent", `{"description":"work","prompt":%q,"isolation":"worktree"}`, subagentPrompt)
	for _, s := range []scene{
		{client: claudeCode, name: "checkout", works: "."},
		{client: claudeCode, name: "worktree", enter: toolTurn("EnterWorktree", `{"name":"w"}`), works: ".claude/worktrees/w"},
		{client: claudeCode, name: "subagent", enter: delegate},
		{client: claudeCode, name: "subfolder", start: "src", works: ".", flags: hooksAbove},
		{client: claudeCode, name: "watcher", start: "src", works: ".", flags: hooksAbove, init: watcher},
		{client: codex, name: "checkout", works: "."},
		{client: codex, name: "worktree", start: "../tree", works: "../tree"},
		{client: codex, name: "subfolder", start: "src", works: ".", flags: []string{"--add-dir", ".."}},
		{client: codex, name: "watcher", start: "src", works: ".", flags: []string{"--add-dir", ".."}, init: watcher},
		{client: gemini, name: "checkout", works: "."},
		{client: gemini, name: "watcher", works: ".", init: watcher},
		{client: copilot, name: "checkout", works: "."},
		{client: copilot, name: "subfolder", start: "src", works: ".", flags: []string{"--add-dir", ".."}},
		{client: copilot, name: "watcher", works: ".", init: watcher},
		{client: copilot, name: "claudehooks", works: ".", init: []string{"--client", "claude"}},
	} {
		name := s.client.name + "-" + s.name
		t.Run(name+"-own", s.toldOfItsOwnError)
		t.Run(name+"-old", s.notSentBackForAnOldError)
		if s.name == "checkout" {
			t.Run(name+"-shared", s.sharesOnePass)
			t.Run(name+"-renewal", s.editsAfterARenewal)
			for kind, play := range s.gateScenes() {
				t.Run(name+"-"+kind, play)
			}
		}
		if s.name == "claudehooks" {
			t.Run(name+"-shell", s.toldOfAnEditThroughTheShell)
		}
	}
}

const insideVariable = "E2E_ONLY_LOOPBACK"

// runWithOnlyLoopback runs the test again in a network namespace of its own.
func runWithOnlyLoopback(t *testing.T) {
	_, subtests, _ := strings.Cut(flag.Lookup("test.run").Value.String(), "/")
	inside := exec.Command("unshare", "--net", "--map-current-user", "--keep-caps",
		"sh", "-c", `ip link set lo up && exec "$@"`, "sh", must(os.Executable()),
		"-test.run=^TestRealClients$/"+subtests, fmt.Sprint("-test.v=", testing.Verbose()), "-clients="+*clientsFolder,
		"-init="+*initProgram)
	inside.Env = append(os.Environ(), insideVariable+"=1")
	inside.Stdout, inside.Stderr = os.Stdout, os.Stderr
	if err := inside.Run(); err != nil {
		t.Fatal(err)
	}
}
