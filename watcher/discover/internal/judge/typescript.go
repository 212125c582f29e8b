package judge

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"marker-watch-mcp/watcher/discover/internal/argv"
	"marker-watch-mcp/watcher/discover/internal/list"
	"marker-watch-mcp/watcher/discover/internal/shell"
	"marker-watch-mcp/watcher/discover/internal/tree"
	"marker-watch-mcp/watcher/disk"
)

// emitCause says why the project's build must not be written, if that is so.
func (j *judging) emitCause(p *tree.TypeScriptProject) shell.Cause {
	for _, path := range p.EmitPlaces() {
		if disk.Contains(path, p.Path) {
			return shell.Cause{Text: "it writes its build beside the sources"}
		}
		if found := j.FaultOfName("", path); found != (tree.Fault{}) {
			return j.causeOf("", path, found)
		}
	}
	return shell.Cause{}
}

func (j *judging) judgeEmit(c shell.Call, p *tree.TypeScriptProject) {
	if why := j.emitCause(p); why.Text != "" {
		j.refuseFor(why)
	} else if c.Unset != "" {
		j.refuse("where it writes may depend on $%s", c.Unset)
	}
}

func inspectTypeScript(j *judging, w *Work) {
	if list.HasAny(w.Args, "-b --build") {
		inspectTypeScriptBuild(j, w)
		return
	}
	path := j.ConfigPath(cmp.Or(j.Nearest(w.Dir, "tsconfig.json"), w.Dir), ".")
	for _, named := range argv.Values(w.Args, "-p --project") {
		path = j.ConfigPath(w.Dir, named)
	}
	project := j.TypeScriptProject(path)
	w.covers = []string{filepath.Dir(path)}
	namesFiles := slices.ContainsFunc(w.Args, func(arg string) bool {
		return list.Has(".ts .tsx .mts .cts", filepath.Ext(arg))
	})
	if namesFiles {
		// tsc then reads no tsconfig.
		project = &tree.TypeScriptProject{Path: path}
		w.covers = []string{shell.Resolve(w.Dir, strings.Join(w.Selection(), " "))}
	} else if !j.Exists(path) || project.ChecksNothing() {
		j.refuse("%s holds no sources, so tsc would check nothing", filepath.Base(path))
	}
	if tree.IsOn(project.NoCheck) {
		j.coversPart(w, "with noCheck in its configuration it checks no types")
	}
	project.TakeFlags(w.Call)
	// An argument that begins with @ names a file of further ones.
	isUnknown := func(arg string) bool { return strings.HasPrefix(arg, "@") || strings.Contains(arg, computed) }
	if slices.ContainsFunc(w.Args, isUnknown) {
		j.reportFault(w.Dir, "", tree.Unreadable)
	}
	why := j.emitCause(project)
	mustEmit := argv.Values(w.Args, "--noEmit --emitDeclarationOnly") != nil
	switch {
	case tree.IsOn(project.NoEmit):
	case why.Text == "" || mustEmit:
		j.judgeEmit(w.Call, project)
		w.Emits = true
	default:
		j.add(w, "--noEmit")
		w.LostOutput = why
	}
	keepsState := tree.IsOn(project.Incremental) || tree.IsOn(project.Composite)
	asksForState := project.BuildInfo.Path != "" || argv.Find(w.Args, "--incremental -i") != ""
	mustKeepState := tree.IsOn(project.Composite) || asksForState
	switch {
	case !keepsState || j.MayWrite(w.Dir, project.BuildInfoPath()):
	case w.Emits && !mustKeepState:
		// State that is kept elsewhere would not notice that the build was deleted.
		j.add(w, "--incremental", "false")
	default:
		moved := "node_modules/.cache/" + filepath.Base(project.BuildInfoPath())
		j.mendOutput(w, output{flags: "--tsBuildInfoFile"})
		j.add(w, "--tsBuildInfoFile", moved)
	}
	if w.Emits {
		return
	}
	if w.Args[0] == "tsc" {
		w.Watch = "--watch"
	}
}

func inspectTypeScriptBuild(j *judging, w *Work) {
	var paths []string
	for _, name := range argv.Operands(w.Args[1:], "") {
		if !list.Has("true false", name) {
			paths = append(paths, j.ConfigPath(w.Dir, name))
		}
	}
	if paths == nil {
		paths = []string{j.ConfigPath(w.Dir, ".")}
	}
	for _, project := range j.WithReferences(paths...) {
		w.covers = append(w.covers, filepath.Dir(project.Path))
		emits := !tree.IsOn(project.NoEmit) && !slices.Contains(w.Args, "--noEmit")
		if len(project.Files)+len(project.Include) == 0 && project.ChecksNothing() {
			continue
		}
		if emits {
			j.judgeEmit(w.Call, project)
			w.Emits = true
		}
		j.writes(w.Call, project.BuildInfoPath())
	}
}
