package environ

import (
	"hash/maphash"
	"slices"
	"strings"
)

// repositoryNames point git at one repository. A git hook has them, and a test that made
// commits in a temporary folder would make them on the user's branch.
var repositoryNames = strings.Fields(`
	GIT_ALTERNATE_OBJECT_DIRECTORIES GIT_COMMON_DIR GIT_CONFIG GIT_DIR GIT_GRAFT_FILE GIT_IMPLICIT_WORK_TREE
	GIT_INDEX_FILE GIT_INTERNAL_SUPER_PREFIX GIT_NO_REPLACE_OBJECTS GIT_OBJECT_DIRECTORY GIT_PREFIX
	GIT_REPLACE_REF_BASE GIT_SHALLOW_FILE GIT_WORK_TREE`)

// parentMakeNames would make a run's make a part of the make that started the asker.
var parentMakeNames = strings.Fields(`
	MAKEFLAGS MFLAGS GNUMAKEFLAGS MAKEFILES MAKEOVERRIDES MAKELEVEL MAKECMDGOALS MAKEFILE_LIST MAKE MAKE_COMMAND
	MAKE_RESTARTS MAKE_TERMOUT MAKE_TERMERR .SHELLFLAGS .EXTRA_PREREQS`)

// descriptiveNames only describe the terminal, the shell or the client, in that order. A star ends a prefix.
var descriptiveNames = strings.Fields(`
	TERM TERM_* COLORTERM NO_COLOR COLUMNS LINES TMUX TMUX_PANE STY WINDOW WINDOWID SSH_TTY SSH_CLIENT SSH_CONNECTION
	GPG_TTY ITERM_* KITTY_* WEZTERM_* WT_SESSION VSCODE_*
	_ PWD OLDPWD SHLVL SHELL PS1 INIT_CWD npm_command npm_lifecycle_* PAGER GIT_PAGER GH_PAGER GIT_EDITOR
	COREPACK_ENABLE_AUTO_PIN NoDefaultCurrentDirectoryInExePath
	AI_AGENT CLAUDECODE CLAUDE_CODE_* CLAUDE_PROJECT_DIR CLAUDE_PLUGIN_* CLAUDE_ENV_FILE CLAUDE_PID CLAUDE_EFFORT
	CODEX_THREAD_ID CODEX_SANDBOX* CODEX_MANAGED_*
	GEMINI_CLI* GEMINI_PROJECT_DIR GEMINI_SESSION_ID GEMINI_CWD GEMINI_PLANS_DIR
	COPILOT_CLI* COPILOT_PROJECT_DIR COPILOT_HOOK_DIR COPILOT_AGENT_SESSION_ID
	CURSOR_AGENT CURSOR_PROJECT_DIR CURSOR_VERSION CURSOR_TRACE_ID`)

// ForRun returns the environment as a run gets it.
func (e Env) ForRun() Env { return e.Without(repositoryNames...).Without(parentMakeNames...) }

func isDescriptive(name string) bool {
	return slices.ContainsFunc(descriptiveNames, func(listed string) bool {
		prefix, isPrefix := strings.CutSuffix(listed, "*")
		return name == listed || (isPrefix && strings.HasPrefix(name, prefix))
	})
}

// significant returns the variables that can change what a run does, sorted.
func (e Env) significant() []string {
	kept := slices.DeleteFunc(e.ForRun(), func(variable string) bool { return isDescriptive(nameOf(variable)) })
	slices.Sort(kept)
	return kept
}

var seed = maphash.MakeSeed()

// Key is the same for two environments that give runs the same result. Keys compare only within one process.
func (e Env) Key() uint64 { return maphash.String(seed, strings.Join(e.significant(), "\x00")) }

// Differences names the variables that give two environments different keys, sorted.
func Differences(a, b Env) []string {
	counts := map[string]int{}
	for _, variable := range a.significant() {
		counts[variable]++
	}
	for _, variable := range b.significant() {
		counts[variable]--
	}
	var names []string
	for variable, count := range counts {
		if count != 0 {
			names = append(names, nameOf(variable))
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
