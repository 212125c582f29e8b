package e2e

import (
	"strings"
	"testing"
)

func TestMakeToolsHaveTheAskersEnvironment(t *testing.T) {
	t.Parallel()
	p := sharedProject(t, projectFile, "checks.c.run = 'true'",
		"Makefile", "include $(FLAVOUR)targets.mk\n",
		"targets.mk", "show: ## Show\n\t@env; printf %s \"$$RAW\" | od -An -tx1\n",
		"ci-targets.mk", "verify: ## Verify\n\t@true\n")
	first := p.with("DATABASE_URL=one", "GIT_DIR=/nowhere", "MARKER_WATCH_MCP_TOKEN=secret").connect("--share")
	second := p.with("RAW=\xff\xfe", "MARKER_WATCH_MCP_TOKEN=secret").connect("--share")
	shownTo := func(a *agent) string {
		run := a.call("run_target", `"target":"show"`)
		return a.call("get_output", `"execution_id":%d,"start_line":1,"end_line":1000`, run.ExecutionID).Content
	}
	toFirst := shownTo(first)
	toSecond := shownTo(second)
	contains(t, toFirst, "DATABASE_URL=one")
	contains(t, toSecond, "ff fe")
	equal(t, "the starter's variable", strings.Contains(toSecond, "DATABASE_URL"), false)
	equal(t, "git's variable", strings.Contains(toFirst, "GIT_DIR"), false)
	equal(t, "the token", strings.Contains(toFirst+toSecond, "secret"), false)
	equal(t, "a target of another include", p.with("FLAVOUR=ci-").connect("--share").call("make_verify", "").Status, "success")
	first.fault("INVALID_ARGUMENT", "run_target", `"target":"verify"`)
}
