package markers

import (
	"path/filepath"
	"slices"
	"strings"
)

// A watchMode describes the options that make a tool watch, so that WithoutWatch can remove them.
type watchMode struct {
	programs []string
	// flags turn watching on, or matter only when watching. flagsWithValue also take the next word.
	flags, flagsWithValue []string
	// The command must hold every argument in requires, and none in refuses.
	requires, refuses []string
	// byDefault is set for a tool that watches with no flag.
	byDefault bool
	// toFullRun turns the remaining arguments into those of a run that checks everything.
	toFullRun func(arguments []string) []string
}

var watchModes = []watchMode{
	{
		programs: []string{"tsc", "tsgo", "vue-tsc"},
		flags:    []string{"-w", "--watch", "--preserveWatchOutput"},
		flagsWithValue: []string{
			"--watchFile", "--watchDirectory", "--fallbackPolling", "--excludeDirectories", "--excludeFiles",
		},
		// The run must not reuse the watcher's .tsbuildinfo, which may hold the stale result that is in doubt.
		toFullRun: func(arguments []string) []string {
			if len(arguments) > 0 && (arguments[0] == "-b" || arguments[0] == "--build") {
				return append(arguments, "--force")
			}
			return append(arguments, "--incremental", "--tsBuildInfoFile", "/dev/null")
		},
	},
	{
		programs: []string{"vitest"}, byDefault: true,
		flags:   []string{"-w", "--watch", "--ui", "--open", "--standalone"},
		refuses: []string{"run", "--run", "related", "bench", "list", "init", "--changed", "-u", "--update"},
		toFullRun: func(arguments []string) []string {
			if len(arguments) > 0 && (arguments[0] == "watch" || arguments[0] == "dev") {
				arguments = arguments[1:]
			}
			return append([]string{"run"}, arguments...)
		},
	},
	{
		programs: []string{"jest"}, flags: []string{"--watch", "--watchAll", "--watch-all"},
		refuses: []string{"-o", "--onlyChanged", "--changedSince", "--lastCommit", "-u", "--updateSnapshot"},
	},
	{
		programs: []string{"node"}, requires: []string{"--test"},
		flags: []string{"--watch", "--watch-preserve-output"}, flagsWithValue: []string{"--watch-path"},
	},
}

// WithoutWatch turns a known tool's watch command into one that checks everything once: `vitest watch src` becomes
// `vitest run src`. For any other command it returns nil.
func WithoutWatch(command []string) []string {
	at := slices.IndexFunc(watchModes, func(mode watchMode) bool {
		return len(command) > 0 && slices.Contains(mode.programs, filepath.Base(command[0]))
	})
	if at < 0 {
		return nil
	}
	mode := watchModes[at]
	var kept []string
	watches := mode.byDefault
	missing := len(mode.requires)
	for rest := command[1:]; len(rest) > 0; rest = rest[1:] {
		name, value, joined := strings.Cut(rest[0], "=")
		isFlag := slices.ContainsFunc(mode.flags, func(flag string) bool { return strings.EqualFold(flag, name) })
		switch {
		case slices.Contains(mode.refuses, name), isFlag && value == "false":
			return nil
		case isFlag:
			watches = true
			if len(rest) > 1 && rest[1] == "true" {
				rest = rest[1:]
			}
		case slices.Contains(mode.flagsWithValue, name):
			if !joined && len(rest) > 1 {
				rest = rest[1:]
			}
		default:
			kept = append(kept, rest[0])
			if slices.Contains(mode.requires, name) {
				missing--
			}
		}
	}
	if !watches || missing > 0 {
		return nil
	}
	if mode.toFullRun != nil {
		kept = mode.toFullRun(kept)
	}
	return append([]string{command[0]}, kept...)
}

// Learn corrects the behavior from the command lines of the running processes, given outermost first. Output alone is
// not enough: entr prints nothing of its own, and watchexec's options decide whether it drops edits.
func (b *Behavior) Learn(commands [][]string) {
	for _, command := range commands {
		if learn, known := fileWatchers[filepath.Base(command[0])]; known {
			learn(b, command[1:])
			return
		}
	}
}

var fileWatchers = map[string]func(b *Behavior, arguments []string){
	"entr": func(b *Behavior, arguments []string) {
		var letters string
		for ; len(arguments) > 0 && strings.HasPrefix(arguments[0], "-"); arguments = arguments[1:] {
			letters += arguments[0]
		}
		b.DropsEdits = !strings.ContainsAny(letters, "ar")
		b.RerunKeys = " "
		if strings.Contains(letters, "n") {
			b.RerunKeys = ""
		}
	},
	"watchexec": func(b *Behavior, arguments []string) {
		if end := slices.Index(arguments, "--"); end >= 0 {
			arguments = arguments[:end]
		}
		busy := slices.Concat(flagValues(arguments, "--on-busy-update"), flagValues(arguments, "-o"))
		b.DropsEdits = !slices.Contains(busy, "queue") && !slices.Contains(busy, "restart") &&
			!slices.Contains(arguments, "-r") && !slices.Contains(arguments, "--restart")
		b.RerunKeys = ""
	},
}

// Outputs returns the paths that the command lines give to OutputFlags.
func (b *Behavior) Outputs(commands [][]string) (paths []string) {
	for _, command := range commands {
		for _, flag := range b.OutputFlags {
			paths = append(paths, flagValues(command, flag)...)
		}
	}
	return paths
}

func flagValues(arguments []string, flag string) (values []string) {
	for i, argument := range arguments {
		if value, joined := strings.CutPrefix(argument, flag+"="); joined {
			values = append(values, value)
		} else if argument == flag && i+1 < len(arguments) {
			values = append(values, arguments[i+1])
		}
	}
	return values
}
