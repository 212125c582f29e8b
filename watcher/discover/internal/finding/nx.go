package finding

import (
	"cmp"
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
)

// An nxConfig is nx.json, a project.json, or the key nx of a package.json.
type nxConfig struct {
	Name                    string
	IncludedScripts         []string
	Plugins                 []json.RawMessage
	Targets, TargetDefaults map[string]nxTarget
}

type nxTarget struct {
	Executor, Command string
	DependsOn         []json.RawMessage
	Continuous        bool
	Options           struct {
		Command, Cwd string
		Commands     oneOrMany
		Args         json.RawMessage
	}
	Configurations json.RawMessage
}

// isPlain reports whether a target ends, and runs its commands as they are written.
func (n nxTarget) isPlain() bool {
	return !n.Continuous && n.Configurations == nil && n.Options.Args == nil
}

// An nxRun follows targets through the packages of a workspace.
type nxRun struct {
	trace *trace
	call  call
	root  string
	seen  map[string]bool
}

func (f *finder) nxAt(dir, name string) *nxConfig {
	return cmp.Or(parse(f, filepath.Join(dir, name), fromJSONWithComments[nxConfig]), &nxConfig{})
}

func followNx(t *trace, c call) {
	const valued = "--parallel --output-style --base --head"
	const lists = "-t --target --targets -p --projects --exclude"
	run := nxRun{trace: t, call: c, root: t.workspaceRoot(c.dir), seen: map[string]bool{}}
	t.onlyFlags("nx", c.args, valued+" "+lists+" --all --skip-nx-cache --skipNxCache --verbose --nx-bail --no-cloud")
	t.require(locateNodeTool(t.finder, c).missing)
	t.setEnv("NX_DAEMON=false", "NX_NO_CLOUD=true", "NX_SKIP_NX_CACHE=true", "NX_TUI=false")
	t.calls++
	t.writes(call{dir: run.root}, ".nx/cache")
	t.writes(call{dir: run.root}, ".nx/workspace-data")
	if len(c.args) < 2 || len(t.nxAt(run.root, "nx.json").Plugins) > 0 {
		t.refuse("the targets that nx's plug-ins add cannot be read")
		return
	}
	targets := listAfter(c.args, "-t --target --targets")
	projects := listAfter(c.args, "-p --projects")
	excluded := listAfter(c.args, "--exclude")
	switch verb := c.args[1]; {
	case verb == "affected":
		// What is affected depends on a branch, so every project is checked.
		t.mended = true
		t.standIn = locateNodeTool(t.finder, c).command + " run-many" + t.spell(nxLists(targets, projects, excluded))
	case verb == "run" && len(c.args) > 2:
		project, target, _ := strings.Cut(c.args[2], ":")
		projects = []string{project}
		targets = []string{target}
	case verb != "run-many":
		targets = []string{verb}
		projects = operands(c.args[2:], valued)
	}
	steps := len(t.steps)
	for _, dir := range append([]string{run.root}, t.workspaceMembers(run.root)...) {
		if (len(projects) > 0 && !run.isNamed(dir, projects)) || run.isNamed(dir, excluded) {
			continue
		}
		for _, target := range targets {
			run.follow(dir, target)
		}
	}
	if len(t.steps) == steps || run.hasOtherProjects() {
		t.refuse("only the targets of a workspace's packages are followed")
		t.leaveOut(c, t.refusal)
	}
}

// listAfter returns the values of a flag that takes several, apart or joined by commas.
func listAfter(args []string, flags string) (values []string) {
	isOpen := false
	for _, word := range args {
		if strings.HasPrefix(word, "-") {
			name, joined, _ := strings.Cut(word, "=")
			isOpen = inList(flags, name)
			word = joined
		}
		if isOpen && word != "" {
			values = append(values, strings.Split(word, ",")...)
		}
	}
	return values
}

func nxLists(targets, projects, excluded []string) (words []string) {
	for i, list := range [][]string{targets, projects, excluded} {
		if len(list) > 0 {
			words = append(words, []string{"--targets=", "--projects=", "--exclude="}[i]+strings.Join(list, ","))
		}
	}
	return words
}

// hasOtherProjects reports whether a project.json lies outside the packages. nx would run its targets unread.
func (r nxRun) hasOtherProjects() bool {
	return slices.ContainsFunc(r.trace.trackedNames(), func(name string) bool {
		dir := filepath.Join(r.trace.top, filepath.Dir(name))
		isPackage := dir == r.root || slices.Contains(r.trace.workspaceMembers(r.root), dir)
		return filepath.Base(name) == "project.json" && !isPackage
	})
}

func (r nxRun) isNamed(dir string, globs []string) bool {
	path, _ := filepath.Rel(r.root, dir)
	name := cmp.Or(r.trace.nxAt(dir, "project.json").Name, r.trace.packageAt(dir).Name)
	return slices.ContainsFunc(globs, func(glob string) bool {
		if strings.ContainsAny(glob, ":!") {
			r.trace.refuse("the projects %s are not worked out", glob)
		}
		return glob == "*" || matchesGlob(glob, name) || matchesGlob(glob, path)
	})
}

// follow visits each target of each package once, which bounds it.
func (r nxRun) follow(dir, name string) {
	t := r.trace
	manifest := t.packageAt(dir)
	isProject := dir != r.root || manifest.Nx != nil || t.Exists(dir, "project.json")
	if r.seen[dir+"#"+name] || !isProject {
		return
	}
	r.seen[dir+"#"+name] = true
	own := cmp.Or(manifest.Nx, &nxConfig{})
	target, isDeclared := t.nxAt(dir, "project.json").Targets[name]
	if !isDeclared {
		target, isDeclared = own.Targets[name]
	}
	isScript := manifest.Scripts[name] != nil && (own.IncludedScripts == nil || slices.Contains(own.IncludedScripts, name))
	if !isDeclared && !isScript {
		return
	}
	shared := t.nxAt(r.root, "nx.json").TargetDefaults[name]
	for _, needed := range slices.Concat(shared.DependsOn, target.DependsOn) {
		r.followNeeded(dir, needed)
	}
	inner := r.call.with(nil)
	inner.dir = dir
	lines := append(slices.Clone(target.Options.Commands), target.Command, target.Options.Command,
		shared.Command, shared.Options.Command)
	lines = slices.DeleteFunc(append(lines, shared.Options.Commands...), func(line string) bool { return line == "" })
	executor := cmp.Or(target.Executor, shared.Executor, "nx:run-commands")
	switch {
	case !target.isPlain() || !shared.isPlain() || executor != "nx:run-commands" || (len(lines) == 0 && !isScript):
		why := cause{text: "what nx's executor does cannot be read"}
		t.refuseFor(why)
		t.leaveOut(inner.with([]string{"nx", name}), why)
	case isScript:
		t.runScript(inner, name, nil)
	}
	path, _ := filepath.Rel(r.root, dir)
	places := strings.NewReplacer("{projectRoot}", path, "{workspaceRoot}", ".", "{", computed)
	inner.dir = resolve(r.root, places.Replace(cmp.Or(target.Options.Cwd, shared.Options.Cwd)))
	inner.findsPackages = true
	for _, line := range lines {
		t.shell(inner, places.Replace(line))
	}
}

func (r nxRun) followNeeded(dir string, text json.RawMessage) {
	var needed string
	if json.Unmarshal(text, &needed) != nil || strings.ContainsAny(needed, "*") {
		r.trace.refuse("what one of nx's targets depends on is not worked out")
		return
	}
	name, inDependencies := strings.CutPrefix(needed, "^")
	project, target, _ := strings.Cut(needed, ":")
	if !inDependencies {
		r.follow(dir, name)
	}
	for _, member := range r.trace.workspaceMembers(r.root) {
		switch {
		case inDependencies && member != dir:
			// nx also finds dependencies in the sources, so any package may be one.
			if !r.trace.isBeside(member) || r.trace.packageAt(dir).uses(r.trace.packageAt(member).Name) {
				r.follow(member, name)
			}
		case r.trace.packageAt(member).Name == project:
			r.follow(member, target)
		}
	}
}
