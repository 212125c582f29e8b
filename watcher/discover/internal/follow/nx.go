package follow

import (
	"cmp"
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"

	"marker-watch-mcp/watcher/discover/internal/argv"
	"marker-watch-mcp/watcher/discover/internal/list"
	"marker-watch-mcp/watcher/discover/internal/shell"
	"marker-watch-mcp/watcher/discover/internal/tree"
)

// nxCommands are nx's own, which go before a target of the same name.
const nxCommands = `add connect daemon exec format format:check format:write g generate graph import init migrate
	release repair report reset sync watch`

// An nxRun follows targets through the packages of a workspace.
type nxRun struct {
	follower *follower
	call     shell.Call
	root     string
	members  []string
	seen     map[packageTarget]bool
}

type packageTarget struct{ dir, name string }

// startNx notes what nx writes, and keeps it from staying and from trusting its cache.
func (f *follower) startNx(c shell.Call) nxRun {
	root := f.WorkspaceRoot(c.Dir)
	f.setEnv("NX_DAEMON=false", "NX_NO_CLOUD=true", "NX_SKIP_NX_CACHE=true", "NX_TUI=false")
	f.writes(shell.Call{Dir: root}, ".nx/cache")
	f.writes(shell.Call{Dir: root}, ".nx/workspace-data")
	return nxRun{follower: f, call: c, root: root, members: f.WorkspaceMembers(root), seen: map[packageTarget]bool{}}
}

func followNx(f *follower, c shell.Call) {
	const valued = "--parallel --output-style --base --head"
	const lists = "-t --target --targets -p --projects --exclude"
	run := f.startNx(c)
	f.onlyFlags("nx", c.Args, valued+" "+lists+" --all --skip-nx-cache --skipNxCache --verbose --nx-bail --no-cloud")
	f.require(tree.LocateNodeTool(f.Project, c).Missing)
	f.trace.Wrappers++
	if len(c.Args) < 2 || len(f.NxAt(run.root, "nx.json").Plugins) > 0 {
		f.refuse("the targets that nx's plug-ins add cannot be read")
		return
	}
	targets := listAfter(c.Args, "-t --target --targets")
	projects := listAfter(c.Args, "-p --projects")
	excluded := listAfter(c.Args, "--exclude")
	switch verb := c.Args[1]; {
	case verb == "affected":
		// What is affected depends on a branch, so every project is checked.
		f.trace.IsRespelt = true
		nx := tree.LocateNodeTool(f.Project, c).Command
		f.trace.StandIn = nx + " run-many" + f.Spell(nxLists(targets, projects, excluded))
	case verb == "run" && len(c.Args) > 2:
		project, target, _ := strings.Cut(c.Args[2], ":")
		projects = []string{project}
		targets = []string{target}
	case list.Has(nxCommands, verb):
		f.refuseFor(shell.NotKnown)
		return
	case verb != "run-many":
		targets = []string{verb}
		projects = argv.Operands(c.Args[2:], valued)
	}
	steps := len(f.trace.Steps)
	for _, dir := range append([]string{run.root}, run.members...) {
		if (len(projects) > 0 && !run.isNamed(dir, projects)) || run.isNamed(dir, excluded) {
			continue
		}
		for _, target := range targets {
			run.follow(dir, target)
		}
	}
	if len(f.trace.Steps) == steps || run.hasOtherProjects() {
		f.leaveOut(c, shell.Cause{Text: "only the targets of a workspace's packages are followed"})
	}
}

// listAfter returns the values of a flag that takes several, apart or joined by commas.
func listAfter(args []string, flags string) (values []string) {
	isOpen := false
	for _, word := range args {
		if strings.HasPrefix(word, "-") {
			name, joined, _ := strings.Cut(word, "=")
			isOpen = list.Has(flags, name)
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
	return slices.ContainsFunc(r.follower.TrackedNames(), func(name string) bool {
		if filepath.Base(name) != "project.json" {
			return false
		}
		dir := filepath.Join(r.follower.Top, filepath.Dir(name))
		return dir != r.root && !slices.Contains(r.members, dir)
	})
}

func (r nxRun) isNamed(dir string, globs []string) bool {
	if len(globs) == 0 {
		return false
	}
	path, _ := filepath.Rel(r.root, dir)
	name := cmp.Or(r.follower.NxAt(dir, "project.json").Name, r.follower.PackageAt(dir).Name)
	return slices.ContainsFunc(globs, func(glob string) bool {
		if strings.ContainsAny(glob, ":!") {
			r.follower.refuse("the projects %s are not worked out", glob)
		}
		return glob == "*" || list.MatchesGlob(glob, name) || list.MatchesGlob(glob, path)
	})
}

// follow visits each target of each package once, which bounds it.
func (r nxRun) follow(dir, name string) {
	if r.seen[packageTarget{dir, name}] {
		return
	}
	r.seen[packageTarget{dir, name}] = true
	f := r.follower
	manifest := f.PackageAt(dir)
	if dir == r.root && manifest.Nx == nil && !f.Exists(dir, "project.json") {
		return
	}
	own := cmp.Or(manifest.Nx, &tree.NxConfig{})
	// Each file may say something of the target, and all that any says is followed.
	var targets []tree.NxTarget
	for _, config := range []*tree.NxConfig{f.NxAt(dir, "project.json"), own} {
		if target, isDeclared := config.Targets[name]; isDeclared {
			targets = append(targets, target)
		}
	}
	isScript := manifest.Scripts[name] != nil && (own.IncludedScripts == nil || slices.Contains(own.IncludedScripts, name))
	if targets == nil && !isScript {
		return
	}
	var lines []string
	cwd := ""
	isPlain := true
	for _, target := range append(targets, f.NxAt(r.root, "nx.json").DefaultsOf(name)...) {
		for _, needed := range target.DependsOn {
			r.followNeeded(dir, needed)
		}
		lines = slices.Concat(lines, target.Options.Commands, []string{target.Command, target.Options.Command})
		cwd = cmp.Or(cwd, target.Options.Cwd)
		isPlain = isPlain && target.IsPlain()
	}
	lines = slices.DeleteFunc(lines, func(line string) bool { return line == "" })
	inner := r.call.With(nil)
	inner.Dir = dir
	switch {
	case !isPlain || (len(lines) == 0 && !isScript):
		f.leaveOut(inner.With([]string{"nx", name}), shell.Cause{Text: "what nx's executor does cannot be read"})
	case isScript:
		f.runScript(inner, name, nil)
	}
	if len(lines) == 0 {
		return
	}
	path, _ := filepath.Rel(r.root, dir)
	places := strings.NewReplacer("{projectRoot}", path, "{workspaceRoot}", ".", "{", computed)
	inner.Dir = shell.Resolve(r.root, places.Replace(cwd))
	inner.FindsPackages = true
	for _, line := range lines {
		f.shell(inner, places.Replace(line))
	}
}

func (r nxRun) followNeeded(dir string, text json.RawMessage) {
	var needed string
	if json.Unmarshal(text, &needed) != nil || strings.ContainsAny(needed, "*") {
		r.follower.refuse("what one of nx's targets depends on is not worked out")
		return
	}
	name, inDependencies := strings.CutPrefix(needed, "^")
	project, target, _ := strings.Cut(needed, ":")
	if inDependencies {
		for _, member := range r.dependenciesOf(dir) {
			r.follow(member, name)
		}
		return
	}
	r.follow(dir, name)
	for _, member := range r.members {
		if r.follower.PackageAt(member).Name == project {
			r.follow(member, target)
		}
	}
}

// dependenciesOf returns the packages that one may need. nx also finds those in the sources, so only an example
// or the like must be declared to count.
func (r nxRun) dependenciesOf(dir string) []string {
	f := r.follower
	return tree.Remember(f.Project, "nx's dependencies of "+dir, func() []string {
		manifest := f.PackageAt(dir)
		return slices.DeleteFunc(slices.Clone(r.members), func(member string) bool {
			return member == dir || (f.IsBeside(member) && !manifest.Uses(f.PackageAt(member).Name))
		})
	})
}
