package judge

import (
	"path/filepath"
	"slices"
	"strings"

	"marker-watch-mcp/watcher/discover/internal/argv"
	"marker-watch-mcp/watcher/discover/internal/list"
	"marker-watch-mcp/watcher/discover/internal/shell"
	"marker-watch-mcp/watcher/discover/internal/tree"
)

// A configuration says where a tool's settings are. Lists are words separated by spaces.
type configuration struct {
	// files lists how their names begin. The nearest folder that has one counts.
	files string
	// flags name a file in their place.
	flags string
	// sections are the tool's parts of the files that tools share, such as package.json and pyproject.toml.
	sections string
	// base lists the keys and flags that name the folder from which the tool's places count.
	base string
}

// configFiles returns the settings that a call of a tool reads.
func (j *judging) configFiles(w *Work) []tree.ConfigFile {
	config := w.Tool.config
	if config == (configuration{}) {
		return nil
	}
	named := argv.Values(w.Args, config.flags)
	key := strings.Join(append([]string{w.Dir, config.files, config.sections}, named...), "\x00")
	return tree.Remember(j.Project, key, func() []tree.ConfigFile { return slices.Clip(j.readConfigFiles(w, named)) })
}

func (j *judging) readConfigFiles(w *Work, named []string) (files []tree.ConfigFile) {
	config := w.Tool.config
	var paths []string
	for _, name := range named {
		if name != "" && !strings.HasPrefix(name, "-") {
			paths = append(paths, shell.Resolve(w.Dir, name))
		}
	}
	for dir := range j.Upwards(w.Dir) {
		if len(paths) > 0 || config.files == "" {
			break
		}
		for _, name := range j.List(dir) {
			if list.HasPrefixOf(config.files, name) && !strings.HasSuffix(name, "/") {
				paths = append(paths, filepath.Join(dir, name))
			}
		}
	}
	for i := 0; i < len(paths) && i < tree.MaxConfigFiles; i++ {
		file := j.ConfigFileAt(paths[i])
		files = append(files, file)
		for _, name := range file.Imports() {
			path := j.ModuleAt(shell.Resolve(filepath.Dir(file.Path), name))
			isOwn := strings.HasPrefix(name, ".") && filepath.Base(path) != "package.json"
			if isOwn && !slices.Contains(paths, path) {
				paths = append(paths, path)
			}
		}
	}
	if len(paths) > tree.MaxConfigFiles {
		files = append(files, tree.ConfigFile{Text: computed})
	}
	return append(files, j.SharedSections(w.Dir, config.sections)...)
}
