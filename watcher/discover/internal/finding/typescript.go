package finding

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"marker-watch-mcp/watcher/disk"
)

const (
	// maxConfigs bounds the tsconfig files that one extends, and those that one refers to.
	maxConfigs = 300

	typeScriptRefusals = "-v --clean --dry --showConfig --listFilesOnly --noCheck --generateTrace"
)

type typeScriptConfig struct {
	Extends         oneOrMany
	Files, Include  []string
	References      []struct{ Path string }
	CompilerOptions struct {
		NoEmit, Incremental, Composite  *bool
		OutDir, OutFile, DeclarationDir string
		TSBuildInfoFile                 string
	}
}

// A typeScriptProject is a tsconfig with all that it extends. Its paths are absolute.
type typeScriptProject struct {
	path                           string
	noEmit, incremental, composite *bool
	outDir, declarationDir         string
	buildInfo                      string
	files, include                 []string
	references                     []string
}

func fromJSONWithComments[T any](text []byte, into *T) error {
	if strings.TrimSpace(string(text)) == "" {
		return nil
	}
	plain, err := hujson.Standardize(append(text, '\n'))
	if err != nil {
		return err
	}
	return fromJSON(plain, into)
}

func (f *finder) configPath(dir, name string) string {
	if path := resolve(dir, name); !f.IsFolder(path) {
		return path
	}
	return filepath.Join(resolve(dir, name), "tsconfig.json")
}

func (f *finder) typeScriptProject(path string) *typeScriptProject {
	project := &typeScriptProject{path: path}
	queue := []string{path}
	for i := 0; i < len(queue) && i < maxConfigs; i++ {
		config, dir := parse(f, queue[i], fromJSONWithComments[typeScriptConfig]), filepath.Dir(queue[i])
		if config == nil {
			continue
		}
		project.inherit(config, dir)
		for _, base := range config.Extends {
			queue = slices.Insert(queue, i+1, f.basePath(dir, base))
		}
		for _, reference := range config.References {
			if i == 0 {
				project.references = append(project.references, f.configPath(dir, reference.Path))
			}
		}
	}
	return project
}

// inherit sets what is still unset.
func (p *typeScriptProject) inherit(config *typeScriptConfig, dir string) {
	place := func(path string) string {
		if path == "" {
			return ""
		}
		return resolve(dir, strings.Replace(path, "${configDir}", filepath.Dir(p.path), 1))
	}
	options := config.CompilerOptions
	p.noEmit = cmp.Or(p.noEmit, options.NoEmit)
	p.incremental = cmp.Or(p.incremental, options.Incremental)
	p.composite = cmp.Or(p.composite, options.Composite)
	p.outDir = cmp.Or(p.outDir, place(options.OutFile), place(options.OutDir))
	p.declarationDir = cmp.Or(p.declarationDir, place(options.DeclarationDir))
	p.buildInfo = cmp.Or(p.buildInfo, place(options.TSBuildInfoFile))
	if p.files == nil {
		p.files = config.Files
	}
	if p.include == nil {
		p.include = config.Include
	}
}

// basePath finds what a tsconfig extends: a file, an installed package's, or a workspace package's.
func (f *finder) basePath(dir, name string) string {
	path := resolve(dir, name)
	if !strings.HasPrefix(name, ".") && !filepath.IsAbs(name) {
		installed := "node_modules/" + name
		path = filepath.Join(cmp.Or(f.nearest(dir, installed, installed+".json"), dir), installed)
		for _, member := range f.workspaceMembers(f.workspaceRoot(dir)) {
			if rest, found := strings.CutPrefix(name+"/", f.packageAt(member).Name+"/"); found {
				path = filepath.Join(member, rest)
			}
		}
	}
	if f.Exists(path + ".json") {
		return path + ".json"
	}
	return f.configPath(dir, path)
}

func isOn(option *bool) bool { return option != nil && *option }

// checksNothing reports whether the project holds no files of its own, or only those that configure tools.
func (p *typeScriptProject) checksNothing() bool {
	return (p.files != nil || p.include != nil) && !slices.ContainsFunc(slices.Concat(p.files, p.include),
		func(pattern string) bool { return !mentions(pattern, ".config. eslint") })
}

// buildInfoPath is where tsc keeps its state between runs.
func (p *typeScriptProject) buildInfoPath() string {
	name := strings.TrimSuffix(filepath.Base(p.path), ".json") + ".tsbuildinfo"
	return cmp.Or(p.buildInfo, filepath.Join(cmp.Or(p.outDir, filepath.Dir(p.path)), name))
}

// emitsSafely reports whether the project's output has a folder of its own that git ignores.
func (f *finder) emitsSafely(p *typeScriptProject) bool {
	return p.outDir != "" && !disk.Contains(p.outDir, p.path) && f.mayWrite(p.outDir) &&
		(p.declarationDir == "" || f.mayWrite(p.declarationDir))
}

// withReferences returns a project and all that `tsc -b` builds for it.
func (f *finder) withReferences(paths ...string) (projects []*typeScriptProject) {
	for i := 0; i < len(paths) && i < maxConfigs; i++ {
		project := f.typeScriptProject(paths[i])
		projects = append(projects, project)
		for _, reference := range project.references {
			if !slices.Contains(paths, reference) {
				paths = append(paths, reference)
			}
		}
	}
	return projects
}

func inspectTypeScript(t *trace, w *work) {
	if hasAny(w.args, "-b --build") {
		inspectTypeScriptBuild(t, w)
		return
	}
	// tsc reads its flags in any letter case.
	flags := strings.Fields(strings.ToLower(strings.Join(w.args, " ")))
	path := t.configPath(cmp.Or(t.nearest(w.dir, "tsconfig.json"), w.dir), ".")
	if named := flagValue(w.args, "-p --project"); named != "" {
		path = t.configPath(w.dir, named)
	}
	project := t.typeScriptProject(path)
	w.covers = []string{filepath.Dir(path)}
	if out := flagValue(w.args, "--outDir --outFile"); out != "" {
		project.outDir = resolve(w.dir, out)
	}
	if out := flagValue(w.args, "--declarationDir"); out != "" {
		project.declarationDir = resolve(w.dir, out)
	}
	if slices.Contains(flags, "--noemit") {
		project.noEmit = new(flagValue(flags, "--noemit") != "false")
	}
	namesFiles := slices.ContainsFunc(w.args, func(arg string) bool { return strings.HasSuffix(arg, ".ts") })
	if !namesFiles && (!t.Exists(path) || project.checksNothing()) {
		t.refuse("%s holds no sources, so tsc would check nothing", filepath.Base(path))
	}
	switch {
	case isOn(project.noEmit):
	case t.emitsSafely(project) && !namesFiles:
		t.builds = true
		return
	case flagValue(flags, "--noemit") == "false" || slices.Contains(flags, "--emitdeclarationonly"):
		t.refuse("tsc would emit beside the sources")
	default:
		t.add(w, "--noEmit")
	}
	keepsState := isOn(project.incremental) || isOn(project.composite) || slices.Contains(flags, "--incremental")
	isPlaced := slices.Contains(flags, "--tsbuildinfofile") || flagValue(flags, "--incremental") == "false"
	if keepsState && !isPlaced && !t.mayWrite(project.buildInfoPath()) {
		t.add(w, "--tsBuildInfoFile", "node_modules/.cache/"+filepath.Base(project.buildInfoPath()))
	}
	if w.args[0] == "tsc" {
		w.watch = "--watch"
	}
}

func inspectTypeScriptBuild(t *trace, w *work) {
	var paths []string
	for _, name := range operands(w.args[1:], "") {
		if !inList("true false", name) {
			paths = append(paths, t.configPath(w.dir, name))
		}
	}
	if paths == nil {
		paths = []string{t.configPath(w.dir, ".")}
	}
	for _, project := range t.withReferences(paths...) {
		w.covers = append(w.covers, filepath.Dir(project.path))
		emits := !isOn(project.noEmit) && !slices.Contains(w.args, "--noEmit")
		switch {
		case len(project.files)+len(project.include) == 0 && project.checksNothing():
		case emits && !t.emitsSafely(project):
			t.refuse("tsc would emit files of %s that git does not ignore", t.relative(project.path))
		default:
			t.builds = t.builds || emits
			t.writes(w.dir, project.buildInfoPath())
		}
	}
}

// usualTypeScript offers its commands in order, so the first that is safe is taken.
func usualTypeScript(f *finder, dir string) (entries []entry) {
	manifest := f.packageAt(dir)
	// These frameworks have file types, or generated types, that plain tsc does not know.
	needsOwnChecker := slices.ContainsFunc([]string{"svelte", "astro", "nuxt"}, manifest.uses)
	if !f.Exists(dir, "tsconfig.json") || needsOwnChecker {
		return nil
	}
	command := func(program string) string { return locateNodeTool(f, call{dir: dir, args: []string{program}}).command }
	tsc := command("tsc")
	if f.declares(dir, "vue-tsc") {
		tsc = command("vue-tsc")
	} else if f.Exists(dir, "package.json") && !f.declares(dir, "typescript") &&
		f.nearest(dir, "node_modules/.bin/tsc") == "" {
		return nil
	}
	if strings.Contains(f.text(dir, "node_modules/next/dist/bin/next"), "typegen") && f.mayWrite(dir+"/next-env.d.ts") {
		return []entry{{line: command("next") + " typegen && " + tsc + " --noEmit", source: "tsconfig.json"}}
	}
	projects := f.withReferences(filepath.Join(dir, "tsconfig.json"))
	if len(projects) > 1 {
		if line := tsc + " -b"; f.trace(dir, entry{name: "references", line: line}).isSafe() {
			return []entry{{line: line, source: "tsconfig.json: references"}}
		}
	}
	var lines []string
	for i, project := range projects {
		name, _ := filepath.Rel(dir, project.path)
		switch {
		case project.checksNothing():
		case i == 0:
			return []entry{{line: tsc + " --noEmit", source: "tsconfig.json"}}
		case len(project.references) > 0:
			// Such a project can be checked only after its references have emitted.
			return nil
		default:
			lines = append(lines, tsc+" --noEmit -p "+quote(name))
		}
	}
	return []entry{{line: strings.Join(lines, " && "), source: "tsconfig.json: references"}}
}
