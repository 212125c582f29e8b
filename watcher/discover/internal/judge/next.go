package judge

import (
	"path/filepath"

	"marker-watch-mcp/watcher/discover/internal/argv"
	"marker-watch-mcp/watcher/discover/internal/list"
	"marker-watch-mcp/watcher/discover/internal/tree"
)

// nextVariables also keep Next from reporting its use, and from mending the lock file.
const nextVariables = asInCI + " NEXT_TELEMETRY_DISABLED=1 NEXT_IGNORE_INCORRECT_LOCKFILE=1"

var (
	nextConfig  = configuration{files: "next.config."}
	nextOutputs = []output{{keys: "dist-dir", usual: ".next"}}
)

func nextBuild() Tool {
	// Next replaces out where its setting output is, or may be, "export".
	staticSite := output{usual: ".next out", whenSet: ":export ?export output:process output, output}"}
	return Tool{
		name: "next build", isFinal: true, env: nextVariables, inspect: inspectNext, config: nextConfig,
		writes:  append([]output{staticSite}, nextOutputs...),
		refuses: "--experimental-upload-trace --experimental-debug-memory-usage --experimental-cpu-prof",
		forbids: "tsconfigPath createMessagesDeclaration adapterPath runAfterProductionCompile",
	}
}

// inspectNext judges what Next writes for TypeScript. It rewrites tsconfig.json unless that extends another, or is
// as Next has left it.
func inspectNext(j *judging, w *Work) {
	if len(argv.Operands(w.Args[2:], "")) > 0 {
		j.refuse("it is for another folder")
	}
	isTypeScript := func(name string) bool { return list.Has(".ts .tsx", filepath.Ext(name)) }
	if !j.Exists(w.Dir, "tsconfig.json") && !j.Holds(w.Dir, isTypeScript) {
		return
	}
	j.writes(w.Call, "next-env.d.ts")
	settings := tree.SettingsOf([]tree.ConfigFile{j.ConfigFileAt(w.Dir + "/tsconfig.json")})
	// Since version 16, Next wants a second folder of types.
	wanted := ".next/types/"
	if j.Exists(w.Dir, "node_modules/next/package.json") && !j.Exists(w.Dir, "node_modules/next/dist/cli/next-lint.js") {
		wanted = ".next/dev/types/"
	}
	if !list.Mentions(settings, "extends: references: "+wanted) {
		j.writes(w.Call, "tsconfig.json")
	}
}
