package finding

// What the words of one of CI's commands say of its purpose, and of the commands after it.

import (
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"marker-watch-mcp/watcher/discover/internal/ci"
	"marker-watch-mcp/watcher/environ"
)

var (
	followsChange    = cause{text: "CI runs it only after it has changed files or versions"}
	needsSecret      = cause{text: "it needs a secret"}
	testsNeedService = cause{text: "its tests need a browser, a container or a service"}
)

// machineWords are those of variables that describe CI's machine: its folders, caches, versions and terminal.
// On a user's machine they would send a tool's writes to places that nobody has judged.
const machineWords = `CI GITHUB GH RUNNER ACTIONS GIT HOME DIR CACHE TMP TEMP TMPDIR ROOT PREFIX XDG COLOR COLORS TERM
	VERSION VERSIONS TOOLCHAIN RUSTUP SCCACHE WRAPPER INCREMENTAL PIP UV POETRY CONDA VIRTUAL VENV NPM YARN PNPM COREPACK
	HUSKY TURBO NX DOCKER TOKEN PROXY REGISTRY GOPATH GOBIN GOROOT GOCACHE GOMODCACHE GOTMPDIR GOENV GOTOOLCHAIN GOPROXY
	GOSUMDB GOCOVERDIR PYTHONPYCACHEPREFIX PYTHONUSERBASE PROFILE LOG OUTPUT CC CXX BASH ENV LD DYLD`

// saysWhatIsChecked reports whether a variable of CI's or of a task's belongs to the check, as RUSTFLAGS does.
func saysWhatIsChecked(name, value string) bool {
	isMachines := name == "PATH" || hasAny(strings.Split(strings.ToUpper(name), "_"), machineWords)
	isSetting := strings.HasSuffix(name, "_ENV") && !inList("BASH_ENV VIRTUAL_ENV GITHUB_ENV", name)
	isElsewhere := strings.HasPrefix(value, "/") || strings.HasPrefix(value, "~") ||
		environ.Env{name + "=" + value}.Database() != ""
	isPlain := syntax.ValidName(name) && !strings.Contains(value, computed)
	return isPlain && (!isMachines || isSetting) && !isElsewhere
}

// entryCalledBy returns the name of the script or the target that a command runs, or "".
func entryCalledBy(args []string) string {
	if len(args) == 0 {
		return ""
	}
	program := filepath.Base(args[0])
	words := operands(args[1:], managerValued)
	words = slices.DeleteFunc(words, func(word string) bool { return inList("run run-script task", word) })
	switch {
	case strings.Contains(args[0], "/") && !isInstalledPath(args[0]):
		return strings.TrimSuffix(program, filepath.Ext(program))
	case len(words) == 0:
	case inList("npm pnpm yarn bun make just task composer turbo", program):
		return words[0]
	case inList("sh bash node python python3", program) && filepath.Ext(words[0]) != "":
		return strings.TrimSuffix(filepath.Base(words[0]), filepath.Ext(words[0]))
	}
	return ""
}

// isForOtherSystem reports whether a command compiles for a system that is not this one.
func isForOtherSystem(c call) bool {
	for name, own := range map[string]string{"GOOS": runtime.GOOS, "GOARCH": runtime.GOARCH} {
		if value := c.env.Get(name); value != "" && value != own {
			return true
		}
	}
	if inList("cargo cross", c.args[0]) && findFlag(c.args, "--target") != "" {
		return !strings.Contains(flagValue(c.args, "--target"), "x86_64-unknown-linux-gnu")
	}
	return false
}

// promisesNoCheck reports whether the words of a command say that it sets up, delivers or measures.
func (f *finder) promisesNoCheck(c call) bool {
	known := f.toolFor(c.args)
	if known != nil && known.follow == nil {
		return false
	}
	if c.args[0] == "sudo" {
		return !ci.PromisesCheck(strings.Join(c.args[:min(4, len(c.args))], " "))
	}
	words := operands(c.args, "")
	words = words[:min(3, len(words))]
	namesChecker := slices.ContainsFunc(words, func(word string) bool {
		return slices.ContainsFunc(f.tools[word], func(known *tool) bool { return known.kind != "" })
	})
	return !namesChecker && ci.IsNoCheck(strings.Join(words, " "))
}

// startsService reports whether a command starts something that later tests may use.
func startsService(args []string) bool {
	switch {
	case hasAny(args, "docker docker-compose podman podman-compose"):
		return hasAny(args, "up start -d --detach")
	case hasAny(args, "systemctl service services kind minikube k3d supabase"):
		return hasAny(args, "start restart create")
	}
	return hasAny(args[:min(2, len(args))], "redis-server pg_ctl pg_ctlcluster mongod mysqld mysql psql createdb")
}

// changesWhatIsChecked reports whether a command patches the project's files, or installs other versions than its own.
func (f *finder) changesWhatIsChecked(c call) bool {
	args := c.args
	if len(args) > 2 && args[1] == "-m" {
		args = args[2:]
	}
	program := filepath.Base(args[0])
	words := operands(args[1:], "-r -c -e --python --group --extra --filter")
	isInPlace := func(word string) bool { return hasPrefixIn("-i -Ei -ri -pi --in-place", word) }
	isProjectFile := func(word string) bool { return filepath.IsLocal(word) && f.Exists(resolve(c.dir, word)) }
	switch {
	case inList("sed perl", program):
		return slices.ContainsFunc(args, isInPlace) && slices.ContainsFunc(words, isProjectFile)
	case program == "patch":
		return true
	case len(words) == 0:
		return false
	case program == "rustup":
		return inList("default override", words[0]) && f.isOtherToolchain(c.dir, strings.Join(words, " "))
	case inList("npm pnpm yarn bun", program):
		return changesNodePackages(args, words)
	case inList("pip pip3", program) || (program == "uv" && words[0] == "pip"):
		return hasAny(args, "--pre") || slices.ContainsFunc(words, f.pinsLibrary)
	case program == "go" && words[0] == "get":
		return hasAny(args, "-u") && hasAny(args, "./... all")
	case program == "uv":
		return findFlag(args, "--resolution --upgrade --prerelease") != ""
	}
	changes := "git:apply git:am cargo:update cargo:add composer:require poetry:add poetry:update"
	return inList(changes, program+":"+words[0])
}

func changesNodePackages(args, words []string) bool {
	hasVersion := func(word string) bool { return strings.LastIndex(word, "@") > 0 }
	isInstall := inList("install i add", words[0]) && slices.ContainsFunc(words, hasVersion)
	return (isInstall || inList("update up upgrade", words[0])) && !hasAny(args, "-g --global")
}

// pinsLibrary reports whether a word asks pip for a version of something other than a tool.
func (f *finder) pinsLibrary(word string) bool {
	at := strings.IndexAny(word, "=<~")
	if at <= 0 || word[at-1] == '>' {
		return strings.HasPrefix(word, "git+")
	}
	name, _, _ := strings.Cut(strings.ToLower(word[:at]), "-")
	return f.tools[name] == nil && !inList("pip setuptools wheel virtualenv build pre types coverage[toml]", name)
}

// isOtherToolchain reports whether text names an unreleased Rust that the project does not pin.
func (f *finder) isOtherToolchain(dir, text string) bool {
	names := []string{"rust-toolchain", "rust-toolchain.toml"}
	at := f.nearest(dir, names...)
	return mentions(text, "nightly beta miri") && (at == "" || !mentions(f.text(at, names...), "nightly beta"))
}

// comparesFiles reports whether an entry fails if earlier steps have changed tracked files.
func (c *candidate) comparesFiles() bool {
	return strings.Contains(c.line, "$(git status") || strings.Contains(c.line, "$(git diff") ||
		slices.ContainsFunc(c.steps, func(s step) bool {
			return s.written[0] == "git" && hasAny(s.written, "--exit-code --quiet") &&
				hasAny(s.written, "diff diff-index diff-files")
		})
}
