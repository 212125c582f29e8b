package judge

import (
	"cmp"
	"strings"

	"marker-watch-mcp/watcher/discover/internal/argv"
	"marker-watch-mcp/watcher/discover/internal/list"
	"marker-watch-mcp/watcher/discover/internal/shell"
	"marker-watch-mcp/watcher/discover/internal/tree"
)

func denoTools() []Tool {
	return []Tool{
		{name: "deno check", kind: Types, inspect: inspectDeno},
		{name: "deno lint", kind: Lint, refuses: "--rules"},
		{name: "deno fmt", kind: Lint, needs: "--check", formats: &formatter{}},
		{name: "deno test", kind: Test, drops: "-u --clean", inspect: inspectDeno, writes: []output{
			{flags: "--junit-path"},
			{variable: "DENO_COVERAGE_DIR"},
		}},
	}
}

// inspectDeno judges what deno writes when it resolves imports, and its folder for coverage.
func inspectDeno(j *judging, w *Work) {
	dir := cmp.Or(j.Nearest(w.Dir, "deno.lock"), j.Nearest(w.Dir, tree.DenoFiles...), w.Dir)
	_, config := j.DenoAt(dir)
	keepsLock := string(config.Lock) == "false" || argv.Find(w.Args, "--frozen --no-lock") != ""
	switch {
	case keepsLock:
	case j.Exists(dir, "deno.lock") || strings.ContainsAny(string(config.Lock), `"`) || argv.Find(w.Args, "--lock") != "":
		j.add(w, "--frozen")
	case !j.MayWrite(dir, "deno.lock"):
		j.add(w, "--no-lock")
	}
	if config.Vendor || argv.Find(w.Args, "--vendor") != "" {
		j.writes(shell.Call{Dir: dir}, "vendor")
	}
	if list.Mentions(string(config.NodeModulesDir), "auto true") || argv.Find(w.Args, "--node-modules-dir") != "" {
		j.writes(shell.Call{Dir: dir}, "node_modules")
	}
	for _, word := range w.Args {
		flag, folder, _ := strings.Cut(word, "=")
		if flag == "--coverage" && !j.MayWrite(w.Dir, cmp.Or(folder, "coverage")) {
			j.drop(w, "--coverage")
			break
		}
	}
}
