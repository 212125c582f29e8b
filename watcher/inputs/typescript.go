package inputs

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"marker-watch-mcp/watcher/disk"
)

func typeScriptConfigs(e *entry) []string {
	if e.listedAt == 0 {
		return []string{"tsconfig.json"}
	}
	var names []string
	for at, _ := e.position("tsconfig"); at < len(e.children) && strings.HasPrefix(e.children[at].name, "tsconfig"); at++ {
		if name := e.children[at].name; isTypeScriptConfig(name) {
			names = append(names, name)
		}
	}
	return names
}

// maxBases bounds the files that one tsconfig extends, and so ends a cycle.
const maxBases = 16

func isTypeScriptConfig(name string) bool {
	return strings.HasPrefix(name, "tsconfig") && strings.HasSuffix(name, ".json")
}

type outputOptions struct{ OutDir, OutFile, DeclarationDir string }

// A typeScriptConfig holds absolute paths and globs.
type typeScriptConfig struct {
	outputOptions
	files, include []string
}

// readTypeScriptConfig reads what it can. A broken file is tsc's to report.
func readTypeScriptConfig(folder string, text []byte) (config typeScriptConfig) {
	config.fillFrom(text, folder, folder, new(maxBases))
	return config
}

// emitted returns where output goes.
func (o typeScriptConfig) emitted(folder string) []string {
	outputs := []string{o.OutDir, o.OutFile, o.DeclarationDir}
	if o.OutFile != "" {
		outputs = append(outputs, strings.TrimSuffix(o.OutFile, ".js")+".d.ts")
	}
	return slices.DeleteFunc(outputs, func(path string) bool { return path == "" || disk.Contains(path, folder) })
}

// included returns globs for the files that are compiled.
func (o typeScriptConfig) included(folder string) []string {
	if o.files == nil && o.include == nil {
		return []string{quoteGlob(folder) + "/**"}
	}
	return slices.Concat(o.files, o.include)
}

// includeGlobs spells a tsconfig's patterns as globs. One with no star may name a folder.
func includeGlobs(patterns []string, folder string) []string {
	if patterns == nil {
		return nil
	}
	globs := []string{}
	for _, pattern := range patterns {
		glob := filepath.Join(quoteGlob(folder), strings.NewReplacer(`\*`, "*", `\?`, "?").Replace(quoteGlob(pattern)))
		if globs = append(globs, glob); !strings.Contains(filepath.Base(glob), "*") {
			globs = append(globs, glob+"/**")
		}
	}
	return globs
}

// fillFrom sets what is still empty, from a file in folder and then from those it extends.
func (o *typeScriptConfig) fillFrom(text []byte, folder, configDir string, basesLeft *int) {
	var config struct {
		CompilerOptions outputOptions
		Files, Include  []string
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
	if o.files == nil {
		o.files = includeGlobs(config.Files, folder)
	}
	if o.include == nil {
		o.include = includeGlobs(config.Include, folder)
	}
	bases := []string{""}
	if json.Unmarshal(config.Extends, &bases[0]) != nil {
		_ = json.Unmarshal(config.Extends, &bases)
	}
	for _, base := range slices.Backward(bases) {
		if *basesLeft--; *basesLeft >= 0 && strings.HasPrefix(base, ".") {
			path := filepath.Join(folder, strings.TrimSuffix(base, ".json")+".json")
			o.fillFrom(readIfSmall(path), filepath.Dir(path), configDir, basesLeft)
		}
	}
}

// noteEmittedAside keeps the paths outside a folder, which its entries cannot inherit.
func (s *scan) noteEmittedAside(folder string, emitted []string) {
	aside := slices.DeleteFunc(emitted, func(path string) bool { return disk.Contains(folder, path) })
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
	for _, outputs := range s.emittedAside {
		if slices.ContainsFunc(outputs, func(emitted string) bool { return disk.Contains(emitted, path) }) {
			isSource := hasAnySuffix(e.name, []string{".ts", ".tsx", ".mts", ".cts"}) && !strings.Contains(e.name, ".d.")
			return !e.isDir && !isSource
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

// shadowsAnother reports whether a module has a namesake beside it, as util.ts has in util.js or util/.
func shadowsAnother(e *entry) bool {
	if !IsModule(e.name) || e.parent.folder == nil {
		return false
	}
	stem := strings.TrimSuffix(e.name, filepath.Ext(e.name))
	return slices.ContainsFunc([]string{"", ".js", ".jsx", ".mjs", ".ts", ".tsx", ".json"}, func(extension string) bool {
		other := e.parent.find(stem + extension)
		return other != nil && other != e && other.class == input
	})
}
