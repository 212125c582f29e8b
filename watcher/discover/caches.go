package discover

import (
	"cmp"
	"path/filepath"
	"runtime"
	"strings"

	"marker-watch-mcp/watcher/disk"
	"marker-watch-mcp/watcher/environ"
)

// CachesOff returns variables, each as NAME=value, that turn off tools' own caches of results.
// No compiler's cache is turned off. A tool that has only a flag for this is served by Spec.Uncached.
func CachesOff(env environ.Env) []string {
	return []string{
		"GOFLAGS=" + withoutGoTestCache(env),
		"TURBO_FORCE=true",
		"NX_SKIP_NX_CACHE=true",
	}
}

// withoutGoTestCache returns the user's GOFLAGS with a -count. Only go test heeds that flag, and then caches no result.
func withoutGoTestCache(env environ.Env) string {
	flags := cmp.Or(env.Get("GOFLAGS"), savedGoFlags(env))
	if strings.Contains(flags, "-count=") {
		return flags
	}
	return strings.TrimSpace(flags + " -count=1")
}

// savedGoFlags returns what `go env -w GOFLAGS=...` has saved. A variable of that name would hide it.
func savedGoFlags(env environ.Env) string {
	configs := cmp.Or(env.Get("XDG_CONFIG_HOME"), filepath.Join(env.Get("HOME"), ".config"))
	if runtime.GOOS == "darwin" {
		configs = filepath.Join(env.Get("HOME"), "Library/Application Support")
	}
	path := cmp.Or(env.Get("GOENV"), filepath.Join(configs, "go/env"))
	if !filepath.IsAbs(path) {
		return ""
	}
	text, _ := disk.ReadText(path, maxFileSize)
	return strings.TrimSpace(environ.Env(strings.Split(text, "\n")).Get("GOFLAGS"))
}
