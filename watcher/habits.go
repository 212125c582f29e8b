package watcher

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"marker-watch-mcp/markers"
)

const (
	defaultTriggerWindow = 2 * time.Second
	defaultFollowUp      = 300 * time.Millisecond
)

// habits are the preset's, corrected by what the running processes show and by the flags.
type habits struct {
	markers.Habits
	outputs []string
}

func (w *Watcher) habitsOf(preset *markers.Preset, commands [][]string) habits {
	var h habits
	if preset != nil {
		h.Habits = preset.Habits
	}
	for _, command := range commands {
		h.outputs = append(h.outputs, flagValues(command, h.OutputFlags, w.dirs[len(w.dirs)-1])...)
	}
	// entr prints nothing of its own, and watchexec's options change what it drops.
	for _, command := range commands {
		if learn, known := fileWatchers[filepath.Base(command[0])]; known {
			learn(&h.Habits, command[1:])
			break
		}
	}
	h.TriggerWindow = cmp.Or(w.config.TriggerWindow, h.TriggerWindow, defaultTriggerWindow)
	h.FollowUp = cmp.Or(h.FollowUp, defaultFollowUp)
	h.RerunKeys = cmp.Or(w.config.RerunKeys, h.RerunKeys)
	return h
}

// lagsBehind reports whether a change can matter though a build has begun since.
func (h habits) lagsBehind() bool {
	return h.ListsLate > 0 || h.ReadsOnce != "" || h.MissesNewTests
}

var fileWatchers = map[string]func(h *markers.Habits, arguments []string){
	"entr": func(h *markers.Habits, arguments []string) {
		var letters string
		for ; len(arguments) > 0 && strings.HasPrefix(arguments[0], "-"); arguments = arguments[1:] {
			letters += arguments[0]
		}
		h.DropsEdits, h.QueueOption, h.RerunKeys = !strings.ContainsAny(letters, "ar"), "entr -a", " "
		if strings.Contains(letters, "n") {
			h.RerunKeys = ""
		}
	},
	"watchexec": func(h *markers.Habits, arguments []string) {
		if end := slices.Index(arguments, "--"); end >= 0 {
			arguments = arguments[:end]
		}
		busy := slices.Concat(rawFlagValues(arguments, "--on-busy-update"), rawFlagValues(arguments, "-o"))
		h.DropsEdits = !slices.Contains(busy, "queue") && !slices.Contains(busy, "restart") &&
			!slices.Contains(arguments, "-r") && !slices.Contains(arguments, "--restart")
		h.QueueOption, h.RerunKeys = "--on-busy-update=queue", ""
	},
}

func rawFlagValues(arguments []string, flag string) (values []string) {
	for i, argument := range arguments {
		if value, joined := strings.CutPrefix(argument, flag+"="); joined {
			values = append(values, value)
		} else if argument == flag && i+1 < len(arguments) {
			values = append(values, arguments[i+1])
		}
	}
	return values
}

// flagValues returns the paths that the flags name, but never dir itself or one above it.
func flagValues(command, flags []string, dir string) (paths []string) {
	for _, flag := range flags {
		for _, path := range rawFlagValues(command, flag) {
			if !filepath.IsAbs(path) {
				path = filepath.Join(dir, path)
			}
			if below, err := filepath.Rel(dir, path); err == nil && below != "." && filepath.IsLocal(below) {
				paths = append(paths, path)
			}
		}
	}
	return paths
}

// isProse reports whether a file is one that people read and no build does.
func isProse(path string) bool {
	name := strings.ToUpper(filepath.Base(path))
	stem, extension, _ := strings.Cut(name, ".")
	if folder := strings.ToLower(filepath.Dir(path)); folder != "." && (extension != "MD" || strings.Contains(folder, "test") || strings.Contains(folder, "fixture")) {
		return false
	}
	return slices.Contains([]string{"README", "CHANGELOG", "LICENSE", "CONTRIBUTING", "AGENTS", "CLAUDE", "GEMINI"}, stem) &&
		slices.Contains([]string{"", "MD", "TXT", "RST"}, extension)
}
