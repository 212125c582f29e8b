package watcher

import (
	"log/slog"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"sync"

	"marker-watch-mcp/watcher/internal/proc"
)

// oneShotVariables make test runners run once, or drop the lines that presets rely on.
var oneShotVariables = []string{
	"CI", "CONTINUOUS_INTEGRATION", "BUILD_NUMBER", "RUN_ID", "GITHUB_ACTIONS", "GITLAB_CI",
	"AI_AGENT", "CLAUDECODE", "CLAUDE_CODE", "CURSOR_AGENT", "GEMINI_CLI", "OPENCODE",
	"CODEX_SANDBOX", "CODEX_THREAD_ID", "AUGMENT_AGENT", "GOOSE_PROVIDER",
	"COPILOT_CLI", "COPILOT_AGENT", "JUNIE_DATA", "JUNIE_SHIM_PATH", "REPL_ID",
}

// childEnvironment is ours, mended so that the tool behaves as it would for a person.
// With explicit markers we rely on no tool's habits, and only fill in TERM.
func childEnvironment(config Config) []string {
	env, mend := os.Environ(), !config.Markers.Explicit()
	if mend {
		env = proc.Without(env, oneShotVariables...)
		isUnset := func(name string) bool { return os.Getenv(name) == "" }
		slog.Debug("environment mended", "removed", slices.DeleteFunc(slices.Clone(oneShotVariables), isUnset))
	}
	if term := os.Getenv("TERM"); !config.NoPTY && (term == "" || term == "dumb" && mend) {
		env = append(proc.Without(env, "TERM"), "TERM=xterm-256color")
	}
	if mend {
		env = proc.With(env, lineByLine(config)...)
	}
	return proc.With(env, config.Env...)
}

// lineByLine has task runners label each line, where on a terminal they would draw panes.
func lineByLine(config Config) []string {
	variables := []string{"TURBO_UI=false", "NX_TUI=false"}
	_, missing := os.Stat(filepath.Join(config.Dir, "pnpm-workspace.yaml"))
	if missing == nil { // npm warns of a setting that it does not know
		variables = append(variables, "npm_config_stream=true", "pnpm_config_stream=true")
	}
	return variables
}

var vitestRanOnce = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)^ *(RUN +v\d+\.\d+|Test Files +\d+ (passed|failed))`)
})

// explainExit accounts for an exit that we did not ask for, where the output allows.
func explainExit(recent string, duringBuild bool) string {
	switch {
	case vitestRanOnce().MatchString(recent):
		return "vitest ran once, as it does under CI, under an agent or without a terminal: run `vitest --watch`"
	case duringBuild:
		return "the command exited during a build"
	}
	return ""
}
