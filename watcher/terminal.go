package watcher

import (
	"bytes"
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

// queries are what programs ask a terminal and then wait for, with our answers.
var queries = [][2]string{
	{"\x1b[6n", "\x1b[1;1R"},  // cursor position
	{"\x1b[c", "\x1b[?1;2c"},  // device attributes
	{"\x1b[0c", "\x1b[?1;2c"}, // the same
}

// maxAnswers bounds the answers to one read, which would otherwise fill the child's input.
const maxAnswers = 16

// A queryAnswerer finds queries in a stream, however it is split.
type queryAnswerer struct{ recent [3]byte }

func (q *queryAnswerer) answer(p []byte) (answers []byte) {
	var joined [2 * len(q.recent)]byte
	seam := append(append(joined[:0], q.recent[:]...), p[:min(len(p), len(q.recent))]...)
	for _, query := range queries {
		count := 0
		if at := bytes.LastIndex(seam, []byte(query[0])); at >= 0 && at < len(q.recent) && at+len(query[0]) > len(q.recent) {
			count++
		}
		// Colours make ESC common, so look for what follows it.
		for rest := p; count < maxAnswers; {
			at := bytes.Index(rest, []byte(query[0][1:]))
			if at < 0 {
				break
			}
			if at > 0 && rest[at-1] == query[0][0] {
				count++
			}
			rest = rest[at+1:]
		}
		answers = append(answers, bytes.Repeat([]byte(query[1]), count)...)
	}
	if len(p) < len(q.recent) {
		p = seam
	}
	copy(q.recent[:], p[len(p)-len(q.recent):])
	return answers
}
