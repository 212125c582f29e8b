package finding

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
)

type turboConfig struct {
	// Pipeline is the name that Tasks had before version 2.
	Tasks, Pipeline map[string]*turboTask
}

type turboTask struct {
	DependsOn, With, Inputs, Outputs []string
	Persistent, Interactive          bool
}

func (f *finder) turboAt(dir string) *turboConfig {
	name := cmp.Or(f.first(dir, "turbo.json", "turbo.jsonc"), "turbo.json")
	return cmp.Or(parse(f, filepath.Join(dir, name), fromJSONWithComments[turboConfig]), &turboConfig{})
}

func (c *turboConfig) task(pkg, name string) *turboTask {
	return cmp.Or(c.Tasks[pkg+"#"+name], c.Pipeline[pkg+"#"+name], c.Tasks[name], c.Pipeline[name])
}

// A turboRun follows tasks through the graph that turbo.json describes.
type turboRun struct {
	*trace
	call
	root string
	seen map[string]bool
}

func followTurbo(t *trace, c call) {
	const valued = "-F --filter --concurrency --output-logs --log-order --ui --cache-dir"
	own, passed := cutArguments(c.args[1:])
	t.onlyFlags("turbo", own, valued+" --continue --parallel --force --no-cache --no-daemon --color --only --env-mode")
	t.require(locateNodeTool(t.finder, c).missing)
	t.setEnv("TURBO_TELEMETRY_DISABLED=1", "TURBO_NO_UPDATE_NOTIFIER=1")
	t.calls++
	run := turboRun{trace: t, call: c, root: t.workspaceRoot(c.dir), seen: map[string]bool{}}
	t.writes(call{dir: run.root}, ".turbo")
	for _, folder := range flagValues(own, "--cache-dir") {
		t.writes(c, folder)
	}
	config := t.turboAt(run.root)
	dirs, _ := t.selectedPackages(c, append([]string{"-r"}, own...))
	if len(t.workspaceMembers(run.root)) == 0 || c.dir != run.root {
		dirs = []string{c.dir}
	}
	for i, name := range operands(own, valued) {
		if i == 0 && name == "run" {
			continue
		}
		if i == 0 && config.task("", name) == nil {
			t.refuse("turbo %s is not known to be safe", name)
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
	manifest := r.packageAt(dir)
	shared := cmp.Or(r.turboAt(r.root).task(manifest.Name, name), &turboTask{})
	if dir == r.root {
		shared = cmp.Or(r.turboAt(r.root).task("//", name), shared)
	}
	own := cmp.Or(r.turboAt(dir).task("", name), shared)
	if own.Persistent || shared.Persistent || own.Interactive || shared.Interactive {
		r.refuse("turbo's task %s stays running", name)
	}
	before := len(r.works)
	for _, needed := range slices.Concat(shared.DependsOn, shared.With, own.DependsOn, own.With) {
		r.followNeeded(dir, needed)
	}
	// What a task depends on is only a step towards it, such as a library's build.
	r.builds = r.builds || len(r.works) > before
	r.works = r.works[:before]
	inner := r.call
	inner.dir = dir
	if r.runScript(inner, name, arguments) && !r.mayCache(dir, shared, own) {
		r.setEnv("TURBO_FORCE=true")
	}
}

// mayCache reports whether turbo's cache sees every edit that matters to a task, and restores only its products.
func (r turboRun) mayCache(dir string, shared, own *turboTask) bool {
	needed := own.DependsOn
	if needed == nil {
		needed = shared.DependsOn
	}
	followsImports := slices.ContainsFunc(needed, func(task string) bool { return strings.HasPrefix(task, "^") })
	restoresSources := slices.ContainsFunc(slices.Concat(shared.Outputs, own.Outputs), func(glob string) bool {
		return !strings.HasPrefix(glob, "!") && !r.mayWrite(dir, glob)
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
	for _, member := range r.workspaceMembers(r.root) {
		if name := r.packageAt(member).Name; inPackage && name == pkg {
			r.follow(member, namedTask, nil)
		} else if inDependencies && r.packageAt(dir).uses(name) {
			r.follow(member, task, nil)
		}
	}
}
