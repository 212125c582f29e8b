package inputs

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
	"golang.org/x/sys/unix"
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

// maxBases bounds the files that one tsconfig extends, and so ends a cycle.
const maxBases = 16

// outputOptions hold absolute paths.
type outputOptions struct{ OutDir, OutFile, DeclarationDir string }

// emittedPaths returns where a tsconfig file sends output. A broken one is tsc's to report.
func emittedPaths(folder string, text []byte) []string {
	var options outputOptions
	options.fillFrom(text, folder, folder, new(maxBases))
	paths := []string{options.OutDir, options.OutFile, options.DeclarationDir}
	if options.OutFile != "" {
		paths = append(paths, strings.TrimSuffix(options.OutFile, ".js")+".d.ts")
	}
	return slices.DeleteFunc(paths, func(path string) bool { return path == "" || within(folder, path) })
}

// fillFrom sets the options that are still empty, from a file in folder and then from those it extends.
func (o *outputOptions) fillFrom(text []byte, folder, configDir string, basesLeft *int) {
	var config struct {
		CompilerOptions outputOptions
		Extends         json.RawMessage
	}
	plain, err := hujson.Standardize(append(slices.Clone(text), '\n'))
	if err != nil || json.Unmarshal(plain, &config) != nil {
		return
	}
	fill := func(option *string, path string) {
		if rest, isPortable := strings.CutPrefix(path, "${configDir}"); *option == "" && isPortable {
			*option = filepath.Join(configDir, rest)
		} else if *option == "" && path != "" {
			*option = filepath.Join(folder, path)
		}
	}
	fill(&o.OutDir, config.CompilerOptions.OutDir)
	fill(&o.OutFile, config.CompilerOptions.OutFile)
	fill(&o.DeclarationDir, config.CompilerOptions.DeclarationDir)
	bases := []string{""}
	if json.Unmarshal(config.Extends, &bases[0]) != nil {
		_ = json.Unmarshal(config.Extends, &bases)
	}
	for _, base := range slices.Backward(bases) {
		if *basesLeft--; *basesLeft >= 0 && strings.HasPrefix(base, ".") {
			path := filepath.Join(folder, strings.TrimSuffix(base, ".json")+".json")
			now, _ := stampAt(unix.AT_FDCWD, path)
			o.fillFrom(readSmallFile(path, now), filepath.Dir(path), configDir, basesLeft)
		}
	}
}

// noteEmittedAside keeps the paths outside a folder, which its entries cannot inherit.
func (s *scan) noteEmittedAside(folder string, emitted []string) {
	aside := slices.DeleteFunc(emitted, func(path string) bool { return within(path, folder) })
	if slices.Equal(aside, s.emittedAside[folder]) {
		return
	}
	if s.emittedAside[folder] = aside; len(aside) == 0 {
		delete(s.emittedAside, folder)
	}
	s.generation++
	s.outdated = true
}

// isEmittedAside spares TypeScript sources, as the tsconfig may not be the one in use.
func (s *scan) isEmittedAside(e *entry, path string) bool {
	for _, paths := range s.emittedAside {
		if slices.ContainsFunc(paths, func(emitted string) bool { return within(path, emitted) }) {
			return !e.isDir && (strings.Contains(e.name, ".d.") || !hasAnySuffix(e.name, []string{".ts", ".tsx", ".mts", ".cts"}))
		}
	}
	return false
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
