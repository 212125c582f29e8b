package checks

import (
	"path/filepath"
	"slices"
	"strings"

	"marker-watch-mcp/watcher"
	"marker-watch-mcp/watcher/disk"
	"marker-watch-mcp/watcher/inputs"
	"marker-watch-mcp/watcher/internal/filekind"
)

// An outputFilter tells a watcher's output from its inputs. Nobody waits through a watcher's builds, and
// none can be repeated at will, so the rule for runs cannot learn this. It goes by what the files are.
type outputFilter struct {
	project *Project
	watch   *watch
	record  watcher.Record
	// typeScriptStems are the names of the TypeScript sources without their endings, once they are needed.
	typeScriptStems map[string]bool
}

func (f *outputFilter) isOutput(change inputs.Change) bool {
	if change.Kind == inputs.Unknown || change.Class == inputs.Packages {
		return false
	}
	path := filepath.Join(f.project.root, change.Path)
	names := strings.Split(change.Path, "/")
	underBuild, underFirst := f.findBuild(change)
	wasBuilt := underBuild || f.project.isUnderRun(change)
	switch {
	case f.isNamedByFlag(path), wasBuilt && f.isCompiledTypeScript(change, underFirst):
		return true
	case change.Tracked:
		return false
	case slices.ContainsFunc(names, filekind.IsAgentFolder), filekind.IsCompiled(path):
		return true
	case filekind.IsSource(path):
	case wasBuilt && slices.ContainsFunc(names, filekind.IsNamedLikeOutput):
		return true
	case !f.watch.hasRun && filekind.IsNamedLikeOutput(names[0]):
		return true
	}
	if change.Class != inputs.Ignored || !underBuild {
		return false
	}
	isRepeated := f.watch.written.hold(change)
	f.watch.written.add(change)
	isProduct := filekind.IsJavaScript(path) || filekind.LooksGenerated(path)
	return change.Kind != inputs.Modified || underFirst || isRepeated || isProduct
}

// findBuild reports whether a change came under a build, and whether that was a tool's first.
func (f *outputFilter) findBuild(change inputs.Change) (underBuild, underFirst bool) {
	for _, tool := range f.record.Tools {
		isOpen := !tool.OpenSince.IsZero() && change.Latest.After(tool.OpenSince)
		if isOpen || len(tool.Periods) == 0 {
			return true, len(tool.Periods) == 0
		}
		for i, period := range slices.Backward(tool.Periods) {
			if change.Earliest.After(period.End) {
				break
			}
			if change.Latest.After(period.Start) || i == 0 {
				return true, i == 0
			}
		}
	}
	return false, false
}

func (f *outputFilter) isNamedByFlag(path string) bool {
	return slices.ContainsFunc(f.record.Outputs, func(output string) bool {
		isOwnFolder := disk.Contains(output, f.project.root)
		return !isOwnFolder && (disk.Contains(output, path) || path == output+".map")
	})
}

// isCompiledTypeScript reports whether a file is JavaScript, or goes with it, and has a TypeScript source's
// name. After the first build, it has new bytes only if that source has.
func (f *outputFilter) isCompiledTypeScript(change inputs.Change, underFirst bool) bool {
	stem, isEmitted := filekind.StemOfEmitted(change.Path)
	if !isEmitted {
		return false
	}
	if change.IsEdit() && !underFirst {
		return slices.ContainsFunc(f.watch.changes, func(earlier inputs.Change) bool {
			return filekind.StemOfTypeScript(earlier.Path) == stem
		})
	}
	if f.typeScriptStems == nil {
		f.typeScriptStems = map[string]bool{}
		for source := range f.project.snapshot.Sources {
			f.typeScriptStems[filekind.StemOfTypeScript(source)] = true
		}
	}
	return f.typeScriptStems[stem]
}
