package tree

import (
	"cmp"
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"

	"marker-watch-mcp/watcher/discover/internal/argv"
	"marker-watch-mcp/watcher/discover/internal/list"
	"marker-watch-mcp/watcher/discover/internal/shell"
)

const (
	// maxConfigs bounds the tsconfig files that one extends, and those that one refers to.
	maxConfigs = 300

	TypeScriptRefusals = "-v --clean --dry --showConfig --listFilesOnly --noCheck --generateTrace --generateCpuProfile"
)

type typeScriptConfig struct {
	Extends         oneOrMany
	Files, Include  []string
	References      []struct{ Path string }
	CompilerOptions struct {
		NoEmit, Incremental, Composite  *bool
		NoCheck                         *bool
		OutDir, OutFile, DeclarationDir pathOption
		RootDir, TSBuildInfoFile        pathOption
	}
}

// A pathOption may be set to null, which undoes the value of a tsconfig that is extended.
type pathOption struct {
	isSet bool
	Path  string
}

func (o *pathOption) UnmarshalJSON(text []byte) error {
	o.isSet = true
	return json.Unmarshal(text, &o.Path)
}

// A TypeScriptProject is a tsconfig with all that it extends. Its paths are absolute.
type TypeScriptProject struct {
	Path                            string
	NoEmit, Incremental, Composite  *bool
	NoCheck                         *bool
	outDir, outFile, declarationDir pathOption
	rootDir, BuildInfo              pathOption
	Files, Include                  []string
	References                      []string
}

// TypeScriptProject reads a tsconfig with all that it extends.
func (p *Project) TypeScriptProject(path string) *TypeScriptProject {
	project := &TypeScriptProject{Path: path}
	queue := []string{path}
	for i := 0; i < len(queue) && i < maxConfigs; i++ {
		config := Parse(p, queue[i], fromJSONWithComments[typeScriptConfig])
		dir := filepath.Dir(queue[i])
		if config == nil {
			continue
		}
		project.inherit(config, dir)
		for _, base := range config.Extends {
			queue = slices.Insert(queue, i+1, p.basePath(dir, base))
		}
		for _, reference := range config.References {
			if i == 0 {
				project.References = append(project.References, p.ConfigPath(dir, reference.Path))
			}
		}
	}
	return project
}

// ConfigPath returns the tsconfig that a file or a folder stands for.
func (p *Project) ConfigPath(dir, name string) string {
	if path := shell.Resolve(dir, name); !p.IsFolder(path) {
		return path
	}
	return filepath.Join(shell.Resolve(dir, name), "tsconfig.json")
}

// inherit sets what is still unset.
func (p *TypeScriptProject) inherit(config *typeScriptConfig, dir string) {
	place := func(option pathOption) pathOption {
		if option.Path != "" {
			option.Path = shell.Resolve(dir, strings.Replace(option.Path, "${configDir}", filepath.Dir(p.Path), 1))
		}
		return option
	}
	options := config.CompilerOptions
	p.NoEmit = cmp.Or(p.NoEmit, options.NoEmit)
	p.NoCheck = cmp.Or(p.NoCheck, options.NoCheck)
	p.Incremental = cmp.Or(p.Incremental, options.Incremental)
	p.Composite = cmp.Or(p.Composite, options.Composite)
	p.outDir = cmp.Or(p.outDir, place(options.OutDir))
	p.outFile = cmp.Or(p.outFile, place(options.OutFile))
	p.rootDir = cmp.Or(p.rootDir, place(options.RootDir))
	p.declarationDir = cmp.Or(p.declarationDir, place(options.DeclarationDir))
	p.BuildInfo = cmp.Or(p.BuildInfo, place(options.TSBuildInfoFile))
	if p.Files == nil {
		p.Files = config.Files
	}
	if p.Include == nil {
		p.Include = config.Include
	}
}

// basePath finds what a tsconfig extends: a file, an installed package's, or a workspace package's.
func (p *Project) basePath(dir, name string) string {
	path := shell.Resolve(dir, name)
	if !strings.HasPrefix(name, ".") && !filepath.IsAbs(name) {
		installed := "node_modules/" + name
		path = filepath.Join(cmp.Or(p.Nearest(dir, installed, installed+".json"), dir), installed)
		for _, member := range p.WorkspaceMembers(p.WorkspaceRoot(dir)) {
			if rest, found := strings.CutPrefix(name+"/", p.PackageAt(member).Name+"/"); found {
				path = filepath.Join(member, rest)
			}
		}
	}
	if p.Exists(path + ".json") {
		return path + ".json"
	}
	return p.ConfigPath(dir, path)
}

// IsOn reports whether an option is set and true.
func IsOn(option *bool) bool { return option != nil && *option }

// ChecksNothing reports whether the project holds no files of its own, or only those that configure tools.
func (p *TypeScriptProject) ChecksNothing() bool {
	return (p.Files != nil || p.Include != nil) && !slices.ContainsFunc(slices.Concat(p.Files, p.Include),
		func(pattern string) bool { return !list.Mentions(pattern, ".config. eslint") })
}

// BuildInfoPath is where tsc keeps its state between runs.
func (p *TypeScriptProject) BuildInfoPath() string {
	stem := strings.TrimSuffix(p.Path, ".json")
	switch {
	case p.BuildInfo.Path != "":
		return p.BuildInfo.Path
	case p.outFile.Path != "":
		stem = strings.TrimSuffix(p.outFile.Path, filepath.Ext(p.outFile.Path))
	case p.outDir.Path != "":
		// The file lies to outDir as the tsconfig does to rootDir, and so above it if rootDir is src.
		fromRoot, _ := filepath.Rel(cmp.Or(p.rootDir.Path, filepath.Dir(p.Path)), stem)
		stem = filepath.Join(p.outDir.Path, fromRoot)
	}
	return stem + ".tsbuildinfo"
}

// EmitPlaces returns where the project's build goes. With no folder of its own, that is beside the sources.
func (p *TypeScriptProject) EmitPlaces() []string {
	places := []string{cmp.Or(p.outFile.Path, p.outDir.Path, filepath.Dir(p.Path))}
	if p.outFile.Path != "" {
		// Maps and declarations lie beside the file.
		places[0] = filepath.Dir(p.outFile.Path)
	}
	if p.declarationDir.Path != "" {
		places = append(places, p.declarationDir.Path)
	}
	return places
}

// TakeFlags sets the options that a command line overrides. tsc reads its flags in any letter case.
func (p *TypeScriptProject) TakeFlags(c shell.Call) {
	for flag, option := range map[string]*pathOption{
		"--outDir": &p.outDir, "--outFile --out": &p.outFile, "--declarationDir": &p.declarationDir,
		"--rootDir": &p.rootDir, "--tsBuildInfoFile": &p.BuildInfo,
	} {
		for _, value := range argv.Values(c.Args, flag) {
			option.Path = shell.Resolve(c.Dir, value)
			if value == "null" {
				option.Path = ""
			}
		}
	}
	for flag, option := range map[string]**bool{
		"--noEmit": &p.NoEmit, "--incremental -i": &p.Incremental, "--composite": &p.Composite,
	} {
		for _, value := range argv.Values(c.Args, flag) {
			*option = new(value != "false")
		}
	}
}

// WithReferences returns a project and all that `tsc -b` builds for it.
func (p *Project) WithReferences(paths ...string) (projects []*TypeScriptProject) {
	for i := 0; i < len(paths) && i < maxConfigs; i++ {
		project := p.TypeScriptProject(paths[i])
		projects = append(projects, project)
		for _, reference := range project.References {
			if !slices.Contains(paths, reference) {
				paths = append(paths, reference)
			}
		}
	}
	return projects
}
