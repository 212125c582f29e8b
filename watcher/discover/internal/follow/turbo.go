package follow

import (
	"cmp"
	"slices"
	"strings"

	"marker-watch-mcp/watcher/discover/internal/argv"
	"marker-watch-mcp/watcher/discover/internal/shell"
	"marker-watch-mcp/watcher/discover/internal/tree"
)

// A turboRun follows tasks through the graph that turbo.json describes.
type turboRun struct {
	*follower
	shell.Call
	root string
	seen map[string]bool
}

func followTurbo(f *follower, c shell.Call) {
	const valued = "-F --filter --concurrency --output-logs --log-order --ui --cache-dir"
	own, passed := argv.CutArguments(c.Args[1:])
	f.onlyFlags("turbo", own, valued+" --continue --parallel --force --no-cache --no-daemon --color --only --env-mode")
	f.require(tree.LocateNodeTool(f.Project, c).Missing)
	f.setEnv("TURBO_TELEMETRY_DISABLED=1", "TURBO_NO_UPDATE_NOTIFIER=1")
	f.trace.Wrappers++
	run := turboRun{follower: f, Call: c, root: f.WorkspaceRoot(c.Dir), seen: map[string]bool{}}
	f.writes(shell.Call{Dir: run.root}, ".turbo")
	for _, folder := range argv.Values(own, "--cache-dir") {
		f.writes(c, folder)
	}
	config := f.TurboAt(run.root)
	dirs, _ := f.selectedPackages(c, append([]string{"-r"}, own...))
	if len(f.WorkspaceMembers(run.root)) == 0 || c.Dir != run.root {
		dirs = []string{c.Dir}
	}
	for i, name := range argv.Operands(own, valued) {
		if i == 0 && name == "run" {
			continue
		}
		if i == 0 && config.Task("", name) == nil {
			f.refuse("turbo %s is not known to be safe", name)
		}
		if config.Tasks["//#"+name] != nil || config.Pipeline["//#"+name] != nil {
			run.follow(run.root, name, passed)
		}
		for _, dir := range dirs {
			run.follow(dir, name, passed)
		}
	}
}

// follow visits each task of each package once, which bounds it.
func (r turboRun) follow(dir, name string, arguments []string) {
	if r.seen[dir+"#"+name] {
		return
	}
	r.seen[dir+"#"+name] = true
	manifest := r.PackageAt(dir)
	shared := cmp.Or(r.TurboAt(r.root).Task(manifest.Name, name), &tree.TurboTask{})
	if dir == r.root {
		shared = cmp.Or(r.TurboAt(r.root).Task("//", name), shared)
	}
	own := cmp.Or(r.TurboAt(dir).Task("", name), shared)
	if own.Persistent || shared.Persistent || own.Interactive || shared.Interactive {
		r.refuse("turbo's task %s stays running", name)
	}
	// What a task depends on is only a step towards it, such as a library's build.
	r.group(Step{Kind: Needed}, func() {
		for _, needed := range slices.Concat(shared.DependsOn, shared.With, own.DependsOn, own.With) {
			r.followNeeded(dir, needed)
		}
	})
	inner := r.Call
	inner.Dir = dir
	if r.runScript(inner, name, arguments) && !r.mayCache(dir, shared, own) {
		r.setEnv("TURBO_FORCE=true")
	}
}

// mayCache reports whether turbo's cache sees every edit that matters to a task, and restores only its products.
func (r turboRun) mayCache(dir string, shared, own *tree.TurboTask) bool {
	needed := own.DependsOn
	if needed == nil {
		needed = shared.DependsOn
	}
	followsImports := slices.ContainsFunc(needed, func(task string) bool { return strings.HasPrefix(task, "^") })
	restoresSources := slices.ContainsFunc(slices.Concat(shared.Outputs, own.Outputs), func(glob string) bool {
		return !strings.HasPrefix(glob, "!") && !r.MayWrite(dir, glob)
	})
	return followsImports && len(shared.Inputs)+len(own.Inputs) == 0 && !restoresSources
}

func (r turboRun) followNeeded(dir, needed string) {
	task, inDependencies := strings.CutPrefix(needed, "^")
	pkg, namedTask, inPackage := strings.Cut(needed, "#")
	switch {
	case pkg == "//":
		r.follow(r.root, namedTask, nil)
	case !inDependencies && !inPackage:
		r.follow(dir, task, nil)
	}
	for _, member := range r.WorkspaceMembers(r.root) {
		if name := r.PackageAt(member).Name; inPackage && name == pkg {
			r.follow(member, namedTask, nil)
		} else if inDependencies && r.PackageAt(dir).Uses(name) {
			r.follow(member, task, nil)
		}
	}
}
