package inputs

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

func typeScriptConfigs(e *entry) []string {
	if e.listedAt == 0 {
		return []string{"tsconfig.json"}
	}
	var names []string
	for at, _ := e.search("tsconfig"); at < len(e.children) && strings.HasPrefix(e.children[at].name, "tsconfig"); at++ {
		if name := e.children[at].name; strings.HasSuffix(name, ".json") {
			names = append(names, name)
		}
	}
	return names
}

// emittedPaths returns where a tsconfig file sends output. A broken one is tsc's to report.
func emittedPaths(folder string, text []byte) (paths []string) {
	var config struct {
		CompilerOptions struct{ OutDir, OutFile, DeclarationDir string }
	}
	plain, err := hujson.Standardize(append(slices.Clone(text), '\n'))
	if err != nil || json.Unmarshal(plain, &config) != nil {
		return nil
	}
	options := config.CompilerOptions
	for _, path := range []string{options.OutDir, options.OutFile, options.DeclarationDir} {
		if path = filepath.Join(folder, strings.TrimPrefix(path, "${configDir}")); path != folder {
			paths = append(paths, path)
		}
	}
	if options.OutFile != "" {
		paths = append(paths, filepath.Join(folder, strings.TrimSuffix(options.OutFile, ".js")+".d.ts"))
	}
	return paths
}

// emits pairs the ending of an emitted file with that of its source.
var emits = [][2]string{
	{".d.ts", ".ts"}, {".d.ts", ".tsx"}, {".js", ".ts"}, {".js", ".tsx"}, {".jsx", ".tsx"},
	{".d.mts", ".mts"}, {".mjs", ".mts"}, {".d.cts", ".cts"}, {".cjs", ".cts"},
}

// isEmittedBesideSource reports whether a file has a source beside it, which tsc reads instead.
func isEmittedBesideSource(e *entry) bool {
	return !e.isDir && slices.ContainsFunc(emits, func(pair [2]string) bool {
		stem, emitted := strings.CutSuffix(strings.TrimSuffix(e.name, ".map"), pair[0])
		return emitted && e.parent.find(stem+pair[1]) != nil
	})
}
