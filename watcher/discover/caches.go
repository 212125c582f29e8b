package discover

import (
	"marker-watch-mcp/watcher/discover/internal/tree"
	"marker-watch-mcp/watcher/disk"
	"marker-watch-mcp/watcher/environ"
)

// CachesOff returns variables, each as NAME=value, that turn off tools' own caches of results.
// No compiler's cache is turned off. A tool that has only a flag for this is served by Spec.Uncached.
func CachesOff(env environ.Env) []string {
	return []string{
		"GOFLAGS=" + tree.UncachedGoFlags(disk.NewView(env)),
		"TURBO_FORCE=true",
		"NX_SKIP_NX_CACHE=true",
		"VITEST_FS_MODULE_CACHE=false",
	}
}
