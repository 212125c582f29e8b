package checks

import (
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"marker-watch-mcp/watcher/disk"
	"marker-watch-mcp/watcher/internal/filekind"
)

func unrenewedHint(path string) string {
	return path + " changed under a build, and its time was not renewed: " +
		"a tool that goes by times may have missed that. Save it again."
}

// caveat says what a caller might wrongly take for granted.
func (f toolFacts) caveat() string {
	switch {
	case f.all.seen.record.Exit != nil:
		return "The watcher has exited; no later edit will be built."
	case f.all.question.Rerun && f.behavior.RerunKeys == "":
		return "Not rerun: this watcher has no keys. Add --run, or --rerun-keys."
	case f.all.question.Rerun && f.tool.KeysOpen:
		return "Not rerun: the watcher ignored the rerun keys. Add --run."
	}
	return ""
}

// noBuildHint says why no build covers the missed changes, and what would mend that.
func (f toolFacts) noBuildHint() string {
	switch {
	case f.newest == nil && f.behavior.RerunKeys != "":
		return "No build has begun, even after the rerun keys. See debug_get_live_output, or run `marker-watch-mcp doctor`."
	case f.newest == nil:
		return "No build has begun yet. If the watcher builds only after an edit, make one or set --rerun-keys; " +
			"if it is slow to start, call again."
	}
	paths := pathsOf(f.missed)
	if last := f.missed[len(f.missed)-1]; !last.Earliest.After(f.newest.End) {
		return fmt.Sprintf("%s changed during build %d.%s If it was an edit: save it again, and set --rerun-keys or "+
			"the watcher's option to queue (watchexec --on-busy-update=queue, entr -a).",
			paths[0], f.newest.Version, ignoreAdvice("the build writes it", paths))
	}
	hint := fmt.Sprintf("No build began within %s of the change to %s. Add --run to have it checked all the same, "+
		"or have the watcher watch it (as with watchexec -w PATH); if the watcher is slow, raise --trigger-window.%s",
		f.window().Round(time.Millisecond), paths[0], ignoreAdvice("no check reads it", paths))
	if f.newest.Preset.StartsSilently(false) {
		hint += " This tool prints no start line, so it may still be working: call again."
	}
	return hint
}

// ignoreAdvice is empty for code: leaving a source out would make a wrong pass of a stale answer.
func ignoreAdvice(condition string, paths []string) string {
	if slices.ContainsFunc(paths, filekind.IsCode) {
		return ""
	}
	return fmt.Sprintf(" If %s, add --ignore %s.", condition, commonPath(paths))
}

// commonPath returns the deepest folder of the project that holds several paths, or else the first path.
func commonPath(paths []string) string {
	if len(paths) == 1 {
		return paths[0]
	}
	for folder := filepath.Dir(paths[0]); folder != "." && filepath.IsLocal(folder); folder = filepath.Dir(folder) {
		if !slices.ContainsFunc(paths, func(path string) bool { return !disk.Contains(folder, path) }) {
			return folder
		}
	}
	return paths[0]
}
