package follow

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"marker-watch-mcp/watcher/discover/internal/argv"
	"marker-watch-mcp/watcher/discover/internal/shell"
	"marker-watch-mcp/watcher/discover/internal/tree"
)

func followTask(f *follower, c shell.Call) {
	f.require(f.NotOnPath("task"))
	flags, names := argv.CutFlags(c.Args[1:], "")
	f.onlyFlags("task", flags, "--force -f --silent -s")
	_, file := f.TaskfileAt(c.Dir)
	isUnknown := func(name string) bool { return file.Tasks[name] == nil }
	if len(names) > 1 && !slices.ContainsFunc(names, isUnknown) {
		for _, name := range names {
			f.run(c.With(slices.Concat([]string{"task"}, flags, []string{name})))
		}
		return
	}
	if len(names) != 1 || file.Tasks[names[0]] == nil {
		f.refuseFor(shell.NotKnown)
		return
	}
	named := file.Tasks[names[0]]
	top := c
	values := map[string]string{".CLI_ARGS": "", ".ROOT_DIR": c.Dir, ".TASKFILE_DIR": c.Dir}
	maps.Copy(values, f.taskValues(file.Vars, "."))
	maps.Copy(values, f.taskValues(named.Vars, "."))
	for _, name := range file.Dotenv {
		f.loadVariables(&c, name)
	}
	for _, env := range []map[string]string{f.taskValues(file.Env, ""), f.taskValues(named.Env, "")} {
		for _, name := range slices.Sorted(maps.Keys(env)) {
			f.assign(&c, name+"="+f.fillIn(env[name], values))
		}
	}
	if named.Sources != nil {
		f.writes(c, ".task")
		if len(flags) == 0 {
			f.refuse("Task may find %s up to date", names[0])
		}
	}
	c.Dir = shell.Resolve(c.Dir, f.fillIn(named.Dir, values))
	for i, step := range slices.Concat(named.Deps, []*tree.TaskDefinition{named}, named.Cmds) {
		switch {
		case step == nil:
		case step.Unfollowed != "" || (step != named && step.Vars != nil):
			f.refuse("the task %s uses a part of Task that is not followed", names[0])
		case i < len(named.Deps) || step.Task != "":
			f.mayIgnoreFailure(step.IgnoreError || named.IgnoreError, func() {
				f.run(top.With([]string{"task", cmp.Or(step.Task, step.Cmd)}))
			})
		default:
			// Task runs each command under set -e.
			f.recipeLine(c.With(nil), "set -e\n"+f.fillIn(step.Cmd, values), step.IgnoreError || named.IgnoreError)
		}
	}
}

// taskValues returns the variables that are plain text, and looks at the commands that compute others.
func (f *follower) taskValues(variables map[string]yaml.Node, prefix string) map[string]string {
	values := map[string]string{}
	for name, node := range variables {
		var dynamic struct{ Sh string }
		if node.Kind == yaml.ScalarNode && !strings.Contains(node.Value, "{{") {
			values[prefix+name] = node.Value
		} else if node.Decode(&dynamic) == nil && dynamic.Sh != "" {
			f.queryText(dynamic.Sh)
			values[prefix+name] = computed
		}
	}
	return values
}
