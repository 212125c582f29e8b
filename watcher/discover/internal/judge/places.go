package judge

import (
	"path/filepath"
	"strings"

	"marker-watch-mcp/watcher/discover/internal/shell"
	"marker-watch-mcp/watcher/discover/internal/tree"
	"marker-watch-mcp/watcher/disk"
)

// writes refuses the step unless the rule allows a call to write at a path.
func (j *judging) writes(c shell.Call, path string) {
	found := j.FaultOf(c.Dir, path)
	if c.Unset != "" && found == (tree.Fault{}) {
		found = tree.Fault{Problem: "may depend on $" + c.Unset}
	}
	j.reportFault(c.Dir, path, found)
}

func (j *judging) reportFault(dir, path string, found tree.Fault) {
	why := j.causeOf(dir, path, found)
	switch {
	case found == tree.Fault{}:
	case j.IsUsual && why.Remedy != "":
		// The check stays in the list, since one line of the user's brings it back.
		j.require(why.Text + ": " + why.Remedy)
	default:
		j.refuseFor(why)
	}
}

func (j *judging) causeOf(dir, path string, found tree.Fault) shell.Cause {
	if found == tree.Unreadable {
		return shell.Cause{Text: "where it writes cannot be worked out"}
	}
	return shell.Cause{Text: "it writes " + j.nameOfPlace(dir, path) + ", which " + found.Problem, Remedy: found.Remedy}
}

// nameOfPlace spells a place for the user, from the project's root.
func (j *judging) nameOfPlace(dir, path string) string {
	path = shell.Resolve(dir, path)
	if !disk.Contains(j.Top, path) && j.Home != "" && disk.Contains(j.Home, path) {
		return "~" + strings.TrimPrefix(path, j.Home)
	}
	if !disk.Contains(filepath.Dir(j.Top), path) {
		return path
	}
	return j.Relative(path)
}
