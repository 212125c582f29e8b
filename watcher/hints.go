package watcher

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"marker-watch-mcp/watcher/inputs"
)

// staleHint says why no build covers the missed changes, and what would mend that.
func (c *check) staleHint(missed []inputs.Change) string {
	switch {
	case c.facts.Exited:
		return "The watcher has exited, so nothing builds these files. Restart it (restart_command, with --allow-restart)."
	case c.build == nil && c.facts.HasKeys:
		return "No build has begun, even after the rerun keys. See debug_get_live_output, or run `marker-watch-mcp doctor`."
	case c.build == nil:
		return "No build has begun yet. If the watcher builds only after an edit, make one or set --rerun-keys; if it is slow to start, call again."
	}
	change, version := missed[0], c.build.Version
	var hint strings.Builder
	switch {
	case change.Kind == inputs.Shuffled:
		fmt.Fprintf(&hint, "A file came and went in folder %s during build %d. If the build does that, pass paths or set --inputs. If you did: %s",
			change.Path, version, c.droppedEditAdvice())
	case !change.Earliest.After(c.build.End):
		fmt.Fprintf(&hint, "%s changed during build %d. If the build writes it, add --ignore %s. If it was an edit: %s",
			change.Path, version, commonPath(missed), c.droppedEditAdvice())
	case change.Kind == inputs.Rewritten:
		fmt.Fprintf(&hint, "%s was saved after build %d, which may have read other bytes, and no build began. Make a real edit, or set --rerun-keys.",
			change.Path, version)
	default:
		fmt.Fprintf(&hint, "No build began within %s of the change to %s. If the watcher does not watch it, or a build writes it, add --ignore %s or pass paths; if the watcher is slow, raise --trigger-window.",
			c.facts.Window.Round(1e6), change.Path, commonPath(missed))
	}
	if c.preset.StartsSilently(false) {
		hint.WriteString(" This tool prints no start line, so it may still be working: call again.")
	}
	return hint.String()
}

func (c *check) droppedEditAdvice() string {
	switch h := c.habits; {
	case h.RerunKeys != "":
		return "call again, to have the watcher rerun."
	case h.QueueOption != "":
		return fmt.Sprintf("the watcher dropped it; save it again, and run the watcher with %s.", h.QueueOption)
	case c.preset != nil && c.preset.Name != "markers":
		return "save it again."
	}
	return "the watcher dropped it; save it again, and set --rerun-keys or the watcher's option to queue (watchexec --on-busy-update=queue, entr -a)."
}

func (c *check) pendingHint() string {
	if c.preset == nil {
		return "No known watcher or marker has been seen yet. Call again, or run `marker-watch-mcp doctor` on the command."
	}
	return ""
}

// commonPath returns the deepest folder of the project that holds several changes, or else the first one's path.
func commonPath(changes []inputs.Change) string {
	paths := pathsOf(changes)
	for folder := filepath.Dir(paths[0]); len(paths) > 1 && folder != "." && filepath.IsLocal(folder); folder = filepath.Dir(folder) {
		if !slices.ContainsFunc(paths, func(path string) bool { return !strings.HasPrefix(path+"/", folder+"/") }) {
			return folder
		}
	}
	return paths[0]
}
