package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestFindPageMendAndCompare(t *testing.T) {
	t.Parallel()
	p := newProject(t, "case.txt", "FAILED: expected 1, got 2\n",
		"Makefile", "##@ Testing\ntest-all: setup ## Run everything\n\t@seq 120; cat case.txt; seq 4879; ! grep -q FAILED case.txt\nsetup:\n")
	a := p.connect()
	tools := must(a.ListTools(t.Context(), nil)).Tools
	equal(t, "tools", fmt.Sprint(a.toolNames()), "[await_execution diff_output get_output list_available_targets make_test_all run_target search_output]")
	for _, tool := range tools {
		if tool.Name == "make_test_all" {
			equal(t, "description", tool.Description, "[Testing] Run everything (depends on: setup)")
		}
	}
	run := a.call("make_test_all", "")
	equal(t, "run", fmt.Sprint(run.Status, run.RunExitCode, run.StdoutLines, len(strings.Fields(run.StdoutTail))), "error2 5000 50")
	contains(t, run.TruncationNote, "search_output")
	found := a.call("search_output", `"execution_id":%d,"pattern":"failed"`, run.ExecutionID).Matches[0].Line
	contains(t, a.call("get_output", `"execution_id":%d,"start_line":%d,"end_line":%d`, run.ExecutionID, found, found+1).Content, "expected 1, got 2")
	p.write("case.txt", "ok\n")
	a.call("make_test_all", `"dry_run":true`)
	run = a.call("run_target", `"target":"test-all"`)
	equal(t, "mended", run.Status, "success")
	contains(t, a.call("diff_output", `"execution_id":%d`, run.ExecutionID).Diff, "\n-FAILED: expected 1, got 2\n+ok\n")
	contains(t, a.call("diff_output", `"against":%d`, run.ExecutionID).text, "No difference")
}

func TestPreviewMatchesEveryFixture(t *testing.T) {
	t.Parallel()
	normal := func(text string) string {
		all := decode[struct {
			Targets              []struct{ Name, Description, Category string }
			Hidden, Undocumented []string
		}](t, text)
		slices.SortFunc(all.Targets, func(a, b struct{ Name, Description, Category string }) int { return strings.Compare(a.Name, b.Name) })
		slices.Sort(all.Hidden)
		slices.Sort(all.Undocumented)
		return fmt.Sprintf("%q", all)
	}
	expected := must(filepath.Glob(checkout + "/watcher/makefile/testdata/makefiles/*/expected.json"))
	equal(t, "there are fixtures", len(expected) > 0, true)
	for _, path := range expected {
		result := newProject(t).run("preview", filepath.Dir(path)+"/Makefile", "--json")
		equal(t, path, normal(result.stdout), normal(string(must(os.ReadFile(path)))))
	}
}

func TestEditsToTheMakefileTakeEffect(t *testing.T) {
	t.Parallel()
	for _, version := range []string{handshakeVersion, newestVersion} {
		p := newProject(t, "Makefile", "include more.mk\n", "more.mk", "one: ## One\n\t@true\n")
		a := p.connectAs(version)
		a.call("make_one", "")
		p.write("more.mk", "one: ## @internal\n\t@true\ntwo: ## Two\n\t@true\n")
		a.fault("INVALID_ARGUMENT", "run_target", `"target":"one"`)
		receive(t, "tools/list_changed", a.toolChanges)
		equal(t, "status", a.call("make_two", "").Status, "success")
	}
}

func TestToolNamesNeverCollide(t *testing.T) {
	t.Parallel()
	targets, makefile := []string{"db/up", "db.up", "db_up", "db-up", "get_build", "é", "ü", strings.Repeat("long", 30)}, ""
	for _, target := range targets {
		makefile += target + ": ## Does it\n\t@echo $@\n"
	}
	p := newProject(t, "Makefile", makefile)
	for _, prefix := range []string{"make_", ""} {
		a := p.connect("Makefile", "--tool-prefix", prefix, "--", "cat")
		listed := a.call("list_available_targets", "").Targets
		equal(t, "targets", len(listed), len(targets))
		for _, target := range listed {
			equal(t, target.Tool, strings.TrimSpace(a.call(target.Tool, "").StdoutTail), target.Name)
			equal(t, "short", len(target.Tool) <= 40, true)
		}
		contains(t, a.fault("INVALID_ARGUMENT", "get_build", "").Error, "No build")
	}
}

func TestHundredsOfTargetsKeepTheToolListSmall(t *testing.T) {
	t.Parallel()
	makefile := "helper:\n\t@echo $@\nmake_step_1: ## @internal\n"
	for i := range 600 {
		makefile += fmt.Sprintf("step-%d: ## Do step %[1]d\n\t@echo $@$(V)\n", i)
	}
	for _, version := range []string{handshakeVersion, newestVersion} {
		a := newProject(t, "Makefile", makefile).connectAs(version, "--all-targets")
		if size := len(must(json.Marshal(must(a.ListTools(t.Context(), nil))))); size > 26_000 {
			t.Errorf("the tool list has %d bytes", size)
		}
		for name, want := range map[string]bool{"make_step_0": true, "make_step_599": false, "make_helper": false} {
			equal(t, name+" is listed", slices.Contains(a.toolNames(), name), want)
		}
		listed := a.call("list_available_targets", "")
		equal(t, "the last target", fmt.Sprint(listed.Targets[600:]), "[{step-599 make_step_599}]")
		contains(t, listed.Note, "run_target")
		equal(t, "unlisted", a.call("make_step_599", `"variables":{"V":"x"}`).StdoutTail, "step-599x\n")
		equal(t, "by name", a.call("run_target", `"target":"step-599"`).StdoutTail, "step-599\n")
		equal(t, "by tool", a.call("run_target", `"target":"make_step_599"`).StdoutTail, "step-599\n")
		contains(t, a.fault("INVALID_ARGUMENT", "run_target", `"target":"make_step_1"`).Error, "@internal")
		equal(t, "not redirected", a.call("make_step_599", `"target":"helper"`).StdoutTail, "step-599\n")
		contains(t, a.fault("INVALID_ARGUMENT", "make_step_599", `"dryrun":true`).Error, "dry_run")
		_, err := a.try(t.Context(), request("make_step_600", ""))
		contains(t, fmt.Sprint(err), "not found")
	}
}

func TestTheLiveOutputToolAnswersToItsOlderName(t *testing.T) {
	t.Parallel()
	a, w := newProject(t).withPuppet()
	w.print("so far")
	a.awaitOutput("so far")
	equal(t, "output", a.call("get_live_output", `"tailChars":3`).Output, "far")
	equal(t, "it is listed", slices.Contains(a.toolNames(), "get_live_output"), false)
}

func TestClientsTakeTurnsAtATarget(t *testing.T) {
	t.Parallel()
	p := newProject(t, "Makefile", "a: ## A\n\t@sh -e a.sh\n",
		"a.sh", holdLifeline+`mkdir busy; echo >&9; read -r _ <"$E2E/gate"; rmdir busy`)
	line, gate := p.lifeline(), p.pipe("gate")
	first := p.connect().begin(t.Context(), request("make_a", ""))
	line.await(1)
	other := p.connect("--reply-within", "10ms")
	second := other.call("make_a", "")
	contains(t, second.Status+" "+second.Note, "running", "waits for its turn")
	must(gate.WriteString("\n\n"))
	equal(t, "the first", receive(t, "the first run", first).Status, "success")
	for second.Status == "running" {
		second = other.call("await_execution", `"execution_id":%d`, second.ExecutionID)
	}
	equal(t, "the second", second.Status, "success")
}

func TestGuardsNameTheArgumentAndTheFlag(t *testing.T) {
	t.Parallel()
	p := newProject(t, "Makefile", "say: ## Say\n\t@echo \"$$WORD\"\nsecret: ## @internal\n\ttouch leaked\n")
	a := p.connect("--allowed-variables", "WORD")
	equal(t, "plain", a.call("make_say", `"variables":{"WORD":"café 1"}`).StdoutTail, "café 1\n")
	contains(t, a.fault("INVALID_ARGUMENT", "make_say", `"variables":{"WORD":"$(shell touch leaked)"}`).Error, "WORD", "--allow-shell-values")
	contains(t, a.fault("INVALID_ARGUMENT", "make_say", `"variables":{"OTHER":"x"}`).Error, "OTHER", "--allowed-variables")
	contains(t, a.fault("INVALID_ARGUMENT", "make_say", `"additional_args":"-j secret"`).Error, "secret")
	literal := p.connect("--allow-shell-values").call("make_say", `"variables":{"WORD":"$(shell touch leaked);"}`)
	equal(t, "literal", literal.StdoutTail, "$(shell touch leaked);\n")
	equal(t, "files", p.sh("ls"), "Makefile\n")
}

func TestLongRunsAnswerAndCanBeStopped(t *testing.T) {
	t.Parallel()
	for _, how := range []string{"timeout", "cancel", "withdraw"} {
		p := newProject(t, "hang.sh", "echo so far; "+stubborn, "Makefile", "hang: ## Hang\n\t@sh hang.sh\n")
		line := p.lifeline()
		switch how {
		case "timeout":
			equal(t, how, p.connect().call("make_hang", `"timeout":0.3`).Status, "timeout")
		case "cancel":
			a := p.connect("--reply-within", "10ms")
			run := a.call("make_hang", "")
			equal(t, "at first", run.Status, "running")
			line.await(3)
			run = a.call("await_execution", `"execution_id":%d,"cancel":true`, run.ExecutionID)
			equal(t, how, run.Status+" "+run.StdoutTail, "cancelled so far\n")
		case "withdraw":
			ctx, cancel := context.WithCancel(t.Context())
			a := p.connect()
			a.begin(ctx, request("make_hang", ""))
			line.await(3)
			for !strings.Contains(receive(t, "the latest line", a.progress), "so far") {
				continue
			}
			cancel()
		}
		line.awaitAllGone()
	}
}

func TestThePythonServersVariables(t *testing.T) {
	t.Parallel()
	p := newProject(t, "sub/build.mk", "a: ## A\n\t@seq 1000\nb: ## B\nc:\n")
	a := p.with("MCP_MAKEFILE_PATH=sub/build.mk", "MCP_MAKEFILE_ALLOWED_TARGETS=a,c", "MCP_MAKEFILE_MAX_OUTPUT_CHARS=20",
		"MCP_MAKEFILE_WRITE_TO_FILE=true", "MCP_MAKEFILE_TEMP_DIR="+p.outside).connect()
	equal(t, "targets", fmt.Sprint(a.call("list_available_targets", "").Targets), "[{a make_a} {c make_c}]")
	first, second := a.call("make_a", ""), a.call("make_a", "")
	if len(first.StdoutTail) > 20 || first.OutputFile == second.OutputFile || !strings.HasPrefix(first.OutputFile, p.outside) {
		t.Error(first.text, second.text)
	}
	contains(t, string(must(os.ReadFile(first.OutputFile))), "1\n2\n", "1000\n")
	equal(t, "folder's mode", must(os.Stat(filepath.Dir(first.OutputFile))).Mode().Perm(), 0o700)
}

func TestAStreamWithoutARunIsRefused(t *testing.T) {
	t.Parallel()
	a, w := newProject(t, "Makefile", "a: ## A\n").withPuppet("Makefile")
	w.build("", 0)
	a.build(1)
	a.fault("INVALID_ARGUMENT", "get_output", `"stream":"stderr"`)
}
