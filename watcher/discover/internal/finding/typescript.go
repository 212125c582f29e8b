package finding

import (
	"cmp"
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"marker-watch-mcp/watcher/disk"
)

const (
	// maxConfigs bounds the tsconfig files that one extends, and those that one refers to.
	maxConfigs = 300

	typeScriptRefusals = "-v --clean --dry --showConfig --listFilesOnly --noCheck --generateTrace --generateCpuProfile"
)

type typeScriptConfig struct {
	Extends         oneOrMany
	Files, Include  []string
	References      []struct{ Path string }
	CompilerOptions struct {
		NoEmit, Incremental, Composite  *bool
		OutDir, OutFile, DeclarationDir pathOption
		RootDir, TSBuildInfoFile        pathOption
	}
}

// A pathOption may be set to null, which undoes the value of a tsconfig that is extended.
type pathOption struct {
	isSet bool
	path  string
}

func (o *pathOption) UnmarshalJSON(text []byte) error {
	o.isSet = true
	return json.Unmarshal(text, &o.path)
}

// A typeScriptProject is a tsconfig with all that it extends. Its paths are absolute.
type typeScriptProject struct {
	path                            string
	noEmit, incremental, composite  *bool
	outDir, outFile, declarationDir pathOption
	rootDir, buildInfo              pathOption
	files, include                  []string
	references                      []string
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
	place := func(option pathOption) pathOption {
		if option.path != "" {
			option.path = resolve(dir, strings.Replace(option.path, "${configDir}", filepath.Dir(p.path), 1))
		}
		return option
	}
	options := config.CompilerOptions
	p.noEmit = cmp.Or(p.noEmit, options.NoEmit)
	p.incremental = cmp.Or(p.incremental, options.Incremental)
	p.composite = cmp.Or(p.composite, options.Composite)
	p.outDir = cmp.Or(p.outDir, place(options.OutDir))
	p.outFile = cmp.Or(p.outFile, place(options.OutFile))
	p.rootDir = cmp.Or(p.rootDir, place(options.RootDir))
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
	stem := strings.TrimSuffix(p.path, ".json")
	switch {
	case p.buildInfo.path != "":
		return p.buildInfo.path
	case p.outFile.path != "":
		stem = strings.TrimSuffix(p.outFile.path, filepath.Ext(p.outFile.path))
	case p.outDir.path != "":
		// The file lies to outDir as the tsconfig does to rootDir, and so above it if rootDir is src.
		fromRoot, _ := filepath.Rel(cmp.Or(p.rootDir.path, filepath.Dir(p.path)), stem)
		stem = filepath.Join(p.outDir.path, fromRoot)
	}
	return stem + ".tsbuildinfo"
}

// emitPlaces returns where the project's build goes. With no folder of its own, that is beside the sources.
func (p *typeScriptProject) emitPlaces() []string {
	places := []string{cmp.Or(p.outFile.path, p.outDir.path, filepath.Dir(p.path))}
	if p.outFile.path != "" {
		// Maps and declarations lie beside the file.
		places[0] = filepath.Dir(p.outFile.path)
	}
	if p.declarationDir.path != "" {
		places = append(places, p.declarationDir.path)
	}
	return places
}

// emitCause says why the project's build must not be written, if that is so.
func (f *finder) emitCause(p *typeScriptProject) cause {
	for _, path := range p.emitPlaces() {
		if disk.Contains(path, p.path) {
			return cause{text: "it writes its build beside the sources"}
		}
		if found := f.faultOfName("", path); found != (fault{}) {
			return f.causeOf("", path, found)
		}
	}
	return cause{}
}

func (t *trace) judgeEmit(c call, p *typeScriptProject) {
	if why := t.emitCause(p); why.text != "" {
		t.refuseFor(why)
	} else if c.unset != "" {
		t.refuse("where it writes may depend on $%s", c.unset)
	}
}

// takeFlags sets the options that a command line overrides. tsc reads its flags in any letter case.
func (p *typeScriptProject) takeFlags(w *work) {
	for flag, option := range map[string]*pathOption{
		"--outDir": &p.outDir, "--outFile --out": &p.outFile, "--declarationDir": &p.declarationDir,
		"--rootDir": &p.rootDir, "--tsBuildInfoFile": &p.buildInfo,
	} {
		for _, value := range flagValues(w.args, flag) {
			option.path = resolve(w.dir, value)
			if value == "null" {
				option.path = ""
			}
		}
	}
	for flag, option := range map[string]**bool{
		"--noEmit": &p.noEmit, "--incremental -i": &p.incremental, "--composite": &p.composite,
	} {
		for _, value := range flagValues(w.args, flag) {
			*option = new(value != "false")
		}
	}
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
	path := t.configPath(cmp.Or(t.nearest(w.dir, "tsconfig.json"), w.dir), ".")
	for _, named := range flagValues(w.args, "-p --project") {
		path = t.configPath(w.dir, named)
	}
	project := t.typeScriptProject(path)
	w.covers = []string{filepath.Dir(path)}
	namesFiles := slices.ContainsFunc(w.args, func(arg string) bool {
		return inList(".ts .tsx .mts .cts", filepath.Ext(arg))
	})
	if namesFiles {
		// tsc then reads no tsconfig.
		project = &typeScriptProject{path: path}
		w.covers = []string{resolve(w.dir, strings.Join(w.selection(), " "))}
	} else if !t.Exists(path) || project.checksNothing() {
		t.refuse("%s holds no sources, so tsc would check nothing", filepath.Base(path))
	}
	project.takeFlags(w)
	// An argument that begins with @ names a file of further ones.
	isUnknown := func(arg string) bool { return strings.HasPrefix(arg, "@") || strings.Contains(arg, computed) }
	if slices.ContainsFunc(w.args, isUnknown) {
		t.reportFault(w.dir, "", unreadable)
	}
	why := t.emitCause(project)
	mustEmit := flagValues(w.args, "--noEmit --emitDeclarationOnly") != nil
	switch {
	case isOn(project.noEmit):
	case why.text == "" || mustEmit:
		t.judgeEmit(w.call, project)
		w.emits = true
	default:
		t.add(w, "--noEmit")
		w.lostOutput = why
	}
	keepsState := isOn(project.incremental) || isOn(project.composite)
	mustKeepState := isOn(project.composite) || project.buildInfo.path != "" || findFlag(w.args, "--incremental -i") != ""
	switch {
	case !keepsState || t.mayWrite(w.dir, project.buildInfoPath()):
	case w.emits && !mustKeepState:
		// State that is kept elsewhere would not notice that the build was deleted.
		t.add(w, "--incremental", "false")
	default:
		moved := "node_modules/.cache/" + filepath.Base(project.buildInfoPath())
		t.mendOutput(w, output{flags: "--tsBuildInfoFile"})
		t.add(w, "--tsBuildInfoFile", moved)
	}
	if w.emits {
		return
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
		if len(project.files)+len(project.include) == 0 && project.checksNothing() {
			continue
		}
		if emits {
			t.judgeEmit(w.call, project)
			w.emits = true
		}
		t.writes(w.call, project.buildInfoPath())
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
	if strings.Contains(f.text(dir, "node_modules/next/dist/bin/next"), "typegen") && f.mayWrite(dir, "next-env.d.ts") {
		line := command("next") + " typegen && " + tsc + " --noEmit"
		if f.trace(dir, entry{name: "types", line: line}).refusals == 0 {
			return []entry{{line: line, source: "tsconfig.json"}}
		}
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
			lines = append(lines, tsc+" --noEmit -p "+Quote(name))
		}
	}
	return []entry{{line: strings.Join(lines, " && "), source: "tsconfig.json: references"}}
}
