package share

import (
	"encoding/json"
	"fmt"
	"path/filepath"

	"marker-watch-mcp/mcpapi/internal/tool"
	"marker-watch-mcp/watcher/disk"
)

// refuseIfIgnored returns a fault for a call that an earlier release's daemon would misread.
// Such a daemon ignores check_build's dir and checks, so its pass would answer another question.
func (daemon Info) refuseIfIgnored(name string, arguments json.RawMessage) (fault tool.Fault, refused bool) {
	if daemon.ServesWorktrees || name != "check_build" {
		return fault, false
	}
	var asked struct {
		Dir    string   `json:"dir"`
		Checks []string `json:"checks"`
	}
	_ = json.Unmarshal(arguments, &asked) // the daemon answers what does not parse
	var ignored string
	switch {
	case len(asked.Checks) > 0:
		ignored = "named checks"
	case asked.Dir != "" && !daemon.covers(asked.Dir):
		ignored = fmt.Sprintf("%.200s", asked.Dir)
	default:
		return fault, false
	}
	return tool.Faultf(tool.InvalidArgument, "The shared watcher is of an earlier release, and cannot answer for %s. "+
		"End it with `marker-watch-mcp stop`, and reconnect.", ignored), true
}

// covers reports whether a folder is in the daemon's own checkout or, outside git, in its directory.
func (daemon Info) covers(dir string) bool {
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(daemon.Dir, dir)
	}
	dir, err := filepath.EvalSymlinks(dir)
	if checkout := Checkout(daemon.Dir); checkout != "" {
		return err == nil && Checkout(dir) == checkout
	}
	return err == nil && disk.Contains(daemon.Dir, dir)
}
