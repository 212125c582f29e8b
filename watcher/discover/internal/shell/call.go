// Package shell turns shell text into calls, and calls back into shell text. It runs nothing.
package shell

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"marker-watch-mcp/watcher/discover/internal/list"
	"marker-watch-mcp/watcher/environ"
	"marker-watch-mcp/watcher/makefile"
)

// computed stands in a word for what only a run could tell.
const computed = makefile.Computed

// A Call is one command, after the shell has split it.
type Call struct {
	Dir  string
	Args []string
	// Env holds the variables that the entry sets, as NAME=value.
	Env environ.Env
	// Incidental holds those of Env that only describe the machine. A command that stands alone goes without them.
	Incidental []string
	// Unset names a variable that its words use and that is not set here, though a runner may set it.
	Unset string
	// NeedsRunner marks a call that must not be taken out of its entry, which gives it its variables.
	NeedsRunner bool
	// Via names the runner that finds the program, such as "npx" or "uv", or is "" for PATH alone.
	Via string
	// Activated is the folder of programs that the entry has put first on PATH, as a virtualenv's script does.
	Activated string
	// Script is the path of the shell script that holds the call, if any.
	Script string
	// FindsPackages says that node_modules/.bin comes first on PATH, as it does in a package script.
	FindsPackages bool
	// FailsOnChange says that the entry fails if the call changes a file, and FailsOnOutput if it prints.
	FailsOnChange, FailsOnOutput bool
}

// With returns the call with other arguments.
func (c Call) With(args []string) Call {
	c.Args = args
	return c
}

// Key is the same for two calls only if all their fields are.
func (c Call) Key() string {
	switches := fmt.Sprint(len(c.Args), len(c.Incidental),
		c.NeedsRunner, c.FindsPackages, c.FailsOnChange, c.FailsOnOutput)
	own := []string{switches, c.Dir, c.Unset, c.Via, c.Activated, c.Script}
	return strings.Join(slices.Concat(own, c.Args, c.Env), "\x01")
}

// A Cause says why a step is not run.
type Cause struct {
	Text string
	// Remedy may be empty. To name the step in the project file always serves.
	Remedy string
}

// Causef returns a cause that has no remedy of its own.
func Causef(format string, arguments ...any) Cause {
	return Cause{Text: fmt.Sprintf(format, arguments...)}
}

var UnfollowedSyntax = Cause{Text: "it is part of a pipe, a loop or a condition, which is not followed"}

var (
	NotKnown     = Cause{Text: "it is not known to be safe"}
	NeedsService = Cause{Text: "it needs a browser, a container or a service"}
)

// machineWords are those of variables that describe CI's machine: its folders, caches, versions and terminal.
// On a user's machine they would send a tool's writes to places that nobody has judged.
const machineWords = `CI GITHUB GH RUNNER ACTIONS GIT HOME DIR CACHE TMP TEMP TMPDIR ROOT PREFIX XDG COLOR COLORS TERM
	VERSION VERSIONS TOOLCHAIN RUSTUP SCCACHE WRAPPER INCREMENTAL PIP UV POETRY CONDA VIRTUAL VENV NPM YARN PNPM COREPACK
	HUSKY TURBO NX DOCKER TOKEN PROXY REGISTRY GOPATH GOBIN GOROOT GOCACHE GOMODCACHE GOTMPDIR GOENV GOTOOLCHAIN GOPROXY
	GOSUMDB GOCOVERDIR PYTHONPYCACHEPREFIX PYTHONUSERBASE PROFILE LOG OUTPUT CC CXX BASH ENV LD DYLD
	PASSWORD POSTGRES MYSQL REDIS PGHOST PGPORT PGUSER PGPASSWORD PGDATABASE`

// SaysWhatIsChecked reports whether a variable of CI's or of a task's belongs to the check, as RUSTFLAGS does.
func SaysWhatIsChecked(name, value string) bool {
	words := strings.Split(strings.ToUpper(name), "_")
	isMachines := name == "PATH" || list.HasAny(words, machineWords)
	// Without a variable such as SKIP_DOCKER_TESTS, more tests would run than CI's.
	leavesTestsOut := words[0] == "SKIP" || (list.HasAny(words, "TEST TESTS") && list.HasAny(words, "SKIP NO DISABLE"))
	isSetting := strings.HasSuffix(name, "_ENV") && !list.Has("BASH_ENV VIRTUAL_ENV GITHUB_ENV", name)
	isElsewhere := strings.HasPrefix(value, "/") || strings.HasPrefix(value, "~") ||
		environ.Env{name + "=" + value}.Database() != ""
	isPlain := syntax.ValidName(name) && !strings.Contains(value, computed)
	return isPlain && (!isMachines || isSetting || leavesTestsOut) && !isElsewhere
}

// IsTurnedOn reports whether a variable's value means yes.
func IsTurnedOn(value string) bool { return value != "" && !list.Has("0 no none false", value) }

// SnapshotVariables make a test runner or a library rewrite what tests expect.
const SnapshotVariables = `UPDATE_SNAPSHOT UPDATE_SNAPSHOTS UPDATE_SNAPS UPDATE_EXPECT UPDATE_GOLDEN SNAPSHOT_UPDATE
	TAP_SNAPSHOT INSTA_FORCE_PASS INSTA_FORCE_UPDATE TRYBUILD TRYCMD SNAPSHOTS`

// AsksToRewrite reports whether the name of a variable asks tests to rewrite what they expect, as WRITE_GOLDEN does.
func AsksToRewrite(name string) bool {
	words := list.WordsOf(name)
	isPlain := list.HasAny(words, "update overwrite rewrite bless regen regenerate record fix pwdebug")
	namesFiles := list.HasAny(words, "golden goldens snapshot snapshots fixtures testdata expected baseline baselines")
	isWritten := namesFiles && list.HasAny(words, "write save accept create generate gen refresh")
	return list.Has(SnapshotVariables, name) || ((isPlain || isWritten) && !list.HasAny(words, "no skip disable"))
}

// Resolve returns a path as it is seen from a folder.
func Resolve(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

// GlobLetters make a word a glob.
const GlobLetters = "*?[{"

const (
	ProjectFile = ".marker-watch.toml"
	// UsualRemedy serves for a cause that has no other.
	UsualRemedy = "name it in " + ProjectFile + ", with found = true, to have it run"
)
