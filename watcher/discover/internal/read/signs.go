package read

// What the words of one of CI's commands say of its purpose, and of the commands after it.

import (
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"marker-watch-mcp/results/lazy"
	"marker-watch-mcp/watcher/discover/internal/argv"
	"marker-watch-mcp/watcher/discover/internal/list"
	"marker-watch-mcp/watcher/discover/internal/shell"
)

var (
	FollowsChange    = shell.Cause{Text: "CI runs it only after it has changed files or versions"}
	NeedsSecret      = shell.Cause{Text: "it needs a secret"}
	TestsNeedService = shell.Cause{Text: "its tests need a browser, a container or a service"}
)

// entryCalledBy returns the name of the script or the target that a command runs, or "".
func entryCalledBy(args []string) string {
	if len(args) == 0 {
		return ""
	}
	program := filepath.Base(args[0])
	words := argv.Operands(args[1:], argv.ManagerValued)
	words = slices.DeleteFunc(words, func(word string) bool { return list.Has("run run-script task", word) })
	switch {
	case strings.Contains(args[0], "/") && !argv.IsInstalledPath(args[0]):
		return strings.TrimSuffix(program, filepath.Ext(program))
	case len(words) == 0:
	case list.Has("npm pnpm yarn bun make just task composer turbo", program):
		return words[0]
	case list.Has("sh bash node python python3", program) && filepath.Ext(words[0]) != "":
		return strings.TrimSuffix(filepath.Base(words[0]), filepath.Ext(words[0]))
	}
	return ""
}

// isForOtherSystem reports whether a command compiles for a system that is not this one.
func isForOtherSystem(c shell.Call) bool {
	for name, own := range map[string]string{"GOOS": runtime.GOOS, "GOARCH": runtime.GOARCH} {
		if value := c.Env.Get(name); value != "" && value != own {
			return true
		}
	}
	if list.Has("cargo cross", c.Args[0]) && argv.Find(c.Args, "--target") != "" {
		return !strings.Contains(argv.Value(c.Args, "--target"), "x86_64-unknown-linux-gnu")
	}
	return false
}

// startsService reports whether a command starts, or logs in to, something that later tests may use.
func startsService(args []string) bool {
	switch {
	case list.HasAny(args, "docker docker-compose podman podman-compose"):
		return list.HasAny(args, "up start -d --detach")
	case list.Has("aws gcloud az vault kubectl helm terraform", args[0]):
		return list.HasAny(args, "configure auth login apply upgrade update-kubeconfig")
	case list.HasAny(args, "systemctl service services kind minikube k3d supabase"):
		return list.HasAny(args, "start restart create")
	}
	return list.HasAny(args[:min(2, len(args))], "redis-server pg_ctl pg_ctlcluster mongod mysqld mysql psql createdb")
}

// changesWhatIsChecked reports whether a command patches the project's files, or installs other versions than its own.
func (w *jobWalk) changesWhatIsChecked(c shell.Call) bool {
	args := c.Args
	if len(args) > 2 && args[1] == "-m" {
		args = args[2:]
	}
	program := filepath.Base(args[0])
	words := argv.Operands(args[1:], "-r -c -e --python --group --extra --filter")
	isInPlace := func(word string) bool { return list.HasPrefixOf("-i -Ei -ri -pi --in-place", word) }
	isProjectFile := func(word string) bool { return filepath.IsLocal(word) && w.project.Exists(c.Dir, word) }
	switch {
	case list.Has("sed perl", program):
		return slices.ContainsFunc(args, isInPlace) && slices.ContainsFunc(words, isProjectFile)
	case program == "patch":
		return true
	case len(words) == 0:
		return false
	case program == "rustup":
		return list.Has("default override", words[0]) && w.project.IsOtherToolchain(c.Dir, strings.Join(words, " "))
	case list.Has("npm pnpm yarn bun", program):
		return changesNodePackages(args, words)
	case list.Has("pip pip3", program) || (program == "uv" && words[0] == "pip"):
		return list.HasAny(args, "--pre") || slices.ContainsFunc(words, w.pinsLibrary)
	case program == "go" && words[0] == "get":
		return list.HasAny(args, "-u") && list.HasAny(args, "./... all")
	case program == "uv":
		return argv.Find(args, "--resolution --upgrade --prerelease") != ""
	}
	changes := "git:apply git:am cargo:update cargo:add composer:require poetry:add poetry:update"
	return list.Has(changes, program+":"+words[0])
}

func changesNodePackages(args, words []string) bool {
	hasVersion := func(word string) bool { return strings.LastIndex(word, "@") > 0 }
	isInstall := list.Has("install i add", words[0]) && slices.ContainsFunc(words, hasVersion)
	return (isInstall || list.Has("update up upgrade", words[0])) && !list.HasAny(args, "-g --global")
}

// pinsLibrary reports whether a word asks pip for a version of something other than a tool.
func (w *jobWalk) pinsLibrary(word string) bool {
	at := strings.IndexAny(word, "=<~")
	if at <= 0 || word[at-1] == '>' {
		return strings.HasPrefix(word, "git+")
	}
	name, _, _ := strings.Cut(strings.ToLower(word[:at]), "-")
	return !w.isTool(name) && !list.Has("pip setuptools wheel virtualenv build pre types coverage[toml]", name)
}

// withoutJavaVersion removes the properties by which one of CI's jobs picks its Java. The installed one is used.
func withoutJavaVersion(args []string) (kept []string) {
	for _, word := range args {
		switch {
		case strings.HasPrefix(word, "-Dmaven.compiler."):
		case strings.HasPrefix(word, "maven.compiler.") && len(kept) > 1 && kept[len(kept)-1] == "-D":
			kept = kept[:len(kept)-1]
		default:
			kept = append(kept, word)
		}
	}
	return kept
}

var remoteAddress = lazy.Regexp(`^(?:https?|wss?|grpcs?)://`)

// leadsToService reports whether a variable points tests at a server or a deployment,
// or turns on those that are kept apart.
func leadsToService(variable string) bool {
	name, value, _ := strings.Cut(variable, "=")
	words := list.WordsOf(name)
	turnsOn := list.HasAny(words, "acc acceptance e2e integration live") && !list.HasAny(words, "skip no disable")
	isRemote := remoteAddress().MatchString(value) && !list.Mentions(value, "//localhost //127.0.0.1 //example.")
	isDeployed := name != "NODE_ENV" && list.HasAny(list.WordsOf(value), "prod production staging")
	return isRemote || isDeployed || (turnsOn && shell.IsTurnedOn(value))
}

// comparison matches a pipe whose last command fails if its input is not as expected.
var comparison = lazy.Regexp(`\| (?:diff|cmp|sort -[cC])\b[^|]*$`)

// fileSearch matches a search through the project's files, and not through the output of a command.
var fileSearch = lazy.Regexp(`\bgit grep\b|\bgrep +(?:-\S+ +)*-[a-zA-Z]*[rR]`)
