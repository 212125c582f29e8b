package watcher

import (
	"os"
	"path/filepath"

	"marker-watch-mcp/results/lazy"
	"marker-watch-mcp/watcher/environ"
)

// oneShotVariables make test runners run once, or drop the lines that presets rely on.
var oneShotVariables = []string{
	"CI", "CONTINUOUS_INTEGRATION", "BUILD_NUMBER", "RUN_ID", "GITHUB_ACTIONS", "GITLAB_CI",
	"AI_AGENT", "CLAUDECODE", "CLAUDE_CODE", "CURSOR_AGENT", "GEMINI_CLI", "OPENCODE",
	"CODEX_SANDBOX", "CODEX_THREAD_ID", "AUGMENT_AGENT", "GOOSE_PROVIDER",
	"COPILOT_CLI", "COPILOT_AGENT", "JUNIE_DATA", "JUNIE_SHIM_PATH", "REPL_ID",
}

// childEnvironment mends the environment so that the tool behaves as it would for a person.
// With explicit markers we rely on no tool's habits, and only fill in TERM.
func childEnvironment(config Config) environ.Env {
	env := config.Env.ForRun()
	mend := !config.Markers.Explicit()
	if mend {
		env = env.Without(oneShotVariables...).With(lineByLine(config)...)
	}
	term := env.Get("TERM")
	needsTerm := term == "" || (term == "dumb" && mend)
	if needsTerm && !config.NoPTY {
		env = env.With("TERM=xterm-256color")
	}
	return env.With(config.Variables...)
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

var vitestRanOnce = lazy.Regexp(`(?m)^ *(RUN +v\d+\.\d+|Test Files +\d+ (passed|failed))`)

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
