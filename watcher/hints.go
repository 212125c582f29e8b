package watcher

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"marker-watch-mcp/watcher/disk"
	"marker-watch-mcp/watcher/inputs"
	"marker-watch-mcp/watcher/internal/filekind"
	"marker-watch-mcp/watcher/verdict"
)

const (
	restartAdvice = "Restart it (restart_command, or `marker-watch-mcp stop` and reconnect), " +
		"or add --allow-restart or --run."
	nothingRecognised = "No known watcher or marker has been seen yet. " +
		"Call again, or run `marker-watch-mcp doctor` on the command."
)

// hints say what would settle each doubt. A %s is its subject.
var hints = map[verdict.Reason]string{
	verdict.Restless: "%s keeps changing, so no build covers it. " +
		"If it is no source, add it to .gitignore or --ignore.",
	verdict.NeverEnds: "The watcher keeps beginning its build again, and ends none. " +
		"If the build writes a file, have the watcher ignore it; or add --run.",
	verdict.Unreadable: "%s cannot be read, so a change there would not be seen. " +
		"Mend its permissions, or add it to .gitignore.",
	verdict.Exited: "The watcher has exited, so nothing builds these files. " +
		"Restart it (restart_command, with --allow-restart).",
	verdict.Suspended:   "The watcher is suspended. Send it SIGCONT, or restart it.",
	verdict.Silent:      nothingRecognised,
	verdict.NotFollowed: "The watcher is not known to follow %s. Add --run with a command that checks everything.",
	verdict.OutOfDate:   "The watcher keeps state, and is not known to take in the change to %s. " + restartAdvice,
	verdict.FolderReplaced: "The project's folder was moved or replaced, " +
		"and the watcher is still in the old one. " + restartAdvice,
	verdict.Contradicted: "A run has shown the watcher to be wrong. " + restartAdvice,
	verdict.PartialPass: "The watcher ran only some checks, and others may fail. " +
		"Add --run with a command that checks everything.",
	verdict.OtherTool: "The command also runs %s, which is not known to have passed. " +
		"Add --run, or give each tool a check of its own.",
}

func (t toolCheck) hintFor(r assessment) string {
	if r.doubt.Reason == verdict.NoBuild && t.facts.Exited {
		return hints[verdict.Exited]
	} else if r.doubt.Reason == verdict.NoBuild {
		return t.noBuildHint(r.Missed)
	}
	return strings.Replace(hints[r.doubt.Reason], "%s", r.doubt.Subject, 1)
}

// caveat says what a caller might wrongly take for granted.
func (t toolCheck) caveat(wantedRerun bool) string {
	switch {
	case t.facts.Exited:
		return "The watcher has exited; no later edit will be built."
	case wantedRerun && !t.facts.HasKeys:
		return "Not rerun: this watcher has no keys. Add --run, or --rerun-keys."
	case wantedRerun && t.rerunOpen:
		return "Not rerun: the watcher ignored the rerun keys. Add --run."
	}
	return ""
}

// noBuildHint says why no build covers the missed changes, and what would mend that.
func (t toolCheck) noBuildHint(missed []inputs.Change) string {
	switch {
	case t.newest == nil && t.facts.HasKeys:
		return "No build has begun, even after the rerun keys. See debug_get_live_output, or run `marker-watch-mcp doctor`."
	case t.newest == nil || len(missed) == 0:
		return "No build has begun yet. If the watcher builds only after an edit, make one or set --rerun-keys; " +
			"if it is slow to start, call again."
	}
	change, version := missed[0], t.newest.Version
	var hint strings.Builder
	switch {
	case change.Kind == inputs.Shuffled:
		fmt.Fprintf(&hint, "A file came and went in folder %s during build %d. "+
			"If the build does that, pass paths or set --inputs. If you did: %s",
			change.Path, version, t.droppedEditAdvice())
	case !change.Earliest.After(t.newest.End):
		fmt.Fprintf(&hint, "%s changed during build %d.%s If it was an edit: %s",
			change.Path, version, ignoreAdvice("the build writes it", missed), t.droppedEditAdvice())
	case change.Kind == inputs.Rewritten:
		fmt.Fprintf(&hint, "%s was saved after build %d, which may have read other bytes, and no build began. "+
			"Make a real edit, or set --rerun-keys.",
			change.Path, version)
	default:
		fmt.Fprintf(&hint, "No build began within %s of the change to %s. Add --run to have it checked all the same, "+
			"or have the watcher watch it%s; if the watcher is slow, raise --trigger-window.%s",
			t.facts.Window.Round(1e6), change.Path, t.watchAdvice(), ignoreAdvice("no check reads it", missed))
	}
	if t.preset.StartsSilently(false) {
		hint.WriteString(" This tool prints no start line, so it may still be working: call again.")
	}
	return hint.String()
}

func (t toolCheck) watchAdvice() string {
	if t.watch.WatchOption == "" {
		return ""
	}
	return " (" + t.watch.WatchOption + ")"
}

func (t toolCheck) droppedEditAdvice() string {
	switch {
	case t.watch.RerunKeys != "":
		return "call again, to have the watcher rerun."
	case t.watch.QueueOption != "":
		return fmt.Sprintf("the watcher dropped it; save it again, and run the watcher with %s.", t.watch.QueueOption)
	case t.preset != nil && t.preset.Name != "markers":
		return "save it again."
	}
	return "the watcher dropped it; save it again, and set --rerun-keys " +
		"or the watcher's option to queue (watchexec --on-busy-update=queue, entr -a)."
}

// ignoreAdvice is empty for code: leaving a source out would make a wrong pass of a stale answer.
func ignoreAdvice(condition string, missed []inputs.Change) string {
	if slices.ContainsFunc(missed, func(change inputs.Change) bool { return filekind.IsCode(change.Path) }) {
		return ""
	}
	return fmt.Sprintf(" If %s, add --ignore %s.", condition, commonPath(missed))
}

// commonPath returns the deepest folder of the project that holds several changes, or else the first one's path.
func commonPath(changes []inputs.Change) string {
	changed := pathsOf(changes)
	if len(changed) == 1 {
		return changed[0]
	}
	for folder := filepath.Dir(changed[0]); folder != "." && filepath.IsLocal(folder); folder = filepath.Dir(folder) {
		if !slices.ContainsFunc(changed, func(path string) bool { return !disk.Contains(folder, path) }) {
			return folder
		}
	}
	return changed[0]
}
