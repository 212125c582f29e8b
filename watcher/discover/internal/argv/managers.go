package argv

import (
	"strings"

	"marker-watch-mcp/watcher/discover/internal/list"
)

const (
	ManagerValued = "-C --dir --prefix --cwd -F --filter -w --workspace --include --exclude --from -j --jobs --reporter"
	ManagerFlags  = ManagerValued + ` -r --recursive --workspaces -ws --if-present -s --silent --parallel --stream
		--sequential --aggregate-output --no-bail --workspace-concurrency --color --bun --include-workspace-root
		-A --all -p -t -pt -Ap -Apt -v --verbose --topological --topological-dev -T --top-level --workspace-root`
	// ManagerCommands are the package managers' own, which go before a script of the same name.
	ManagerCommands = `install i add ci update up upgrade remove publish pack link dlx x create init audit version
		deploy dedupe prune rebuild setup import env store patch fetch unlink uninstall self-update login`
)

// A ManagerCall is a command of npm, pnpm, yarn or bun.
type ManagerCall struct {
	manager string
	// Flags are the manager's own. Verb is run, run-script, exec or "".
	Flags []string
	Verb  string
	// Rest is the name of a script or a program, and its arguments.
	Rest []string
}

// IsOwnCommand reports whether the call is one of the manager's own, such as install, and runs no script.
func (m ManagerCall) IsOwnCommand() bool {
	if len(m.Rest) == 0 {
		return true
	}
	needsRun := m.manager == "npm" && !list.Has("test start", m.Rest[0])
	return m.Verb == "" && (needsRun || list.Has(ManagerCommands, m.Rest[0]))
}

func (m ManagerCall) IsBunCommand() bool {
	return m.manager == "bun" && m.Verb == "" && list.Has("test build", m.Rest[0])
}

// ParseManagerCall splits the arguments of a package manager's call.
func ParseManagerCall(manager string, args []string) ManagerCall {
	valued := ManagerValued
	if manager == "pnpm" {
		valued = strings.Replace(valued, " -w ", " ", 1)
	}
	flags, rest := CutFlags(args, valued)
	switch {
	case manager != "yarn" || len(rest) <= 2:
	case rest[0] == "workspace":
		flags = append(flags, "--filter", rest[1])
		rest = rest[2:]
	case rest[0] == "workspaces":
		flags = append(flags, "-r")
		rest = rest[1:]
		if rest[0] == "foreach" {
			_, rest = CutFlags(rest[1:], valued)
		}
	}
	verb := ""
	if len(rest) > 0 && list.Has("run run-script exec", rest[0]) {
		verb = rest[0]
		more, after := CutFlags(rest[1:], valued)
		flags = append(flags, more...)
		rest = after
	}
	if manager == "npm" && len(rest) > 0 && list.Has("t tst", rest[0]) && verb == "" {
		rest = append([]string{"test"}, rest[1:]...)
	}
	if manager == "npm" && len(rest) > 0 && verb != "exec" {
		// npm takes the flags after a script's name as its own, as far as a --.
		more, after := CutFlags(rest[1:], valued)
		flags = append(flags, more...)
		rest = append(rest[:1:1], after...)
	}
	return ManagerCall{manager: manager, Flags: flags, Verb: verb, Rest: rest}
}
