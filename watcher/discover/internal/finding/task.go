package finding

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

var taskfileNames = []string{
	"Taskfile.yml", "taskfile.yml", "Taskfile.yaml", "taskfile.yaml", "Taskfile.dist.yml", "Taskfile.dist.yaml",
}

func taskRunner() *ecosystem {
	return &ecosystem{
		name: "task", manifests: taskfileNames, runsTasks: true, entries: taskEntries,
		tools: []tool{{name: "task", follow: followTask}},
	}
}

type taskfile struct {
	Vars, Env map[string]yaml.Node
	Tasks     map[string]*task
}

// A task is also one of a task's commands or dependencies, since those share its keys.
type task struct {
	Cmds, Deps     []*task
	Cmd, Task, Dir string
	Vars, Env      map[string]yaml.Node
	Sources        []yaml.Node
	Internal       bool
	IgnoreError    bool `yaml:"ignore_error"`
	// unfollowed is a key that could skip the task, keep it running or run something else.
	unfollowed string
}

func (k *task) UnmarshalYAML(node *yaml.Node) error {
	const followed = "cmds deps cmd task dir vars env sources internal ignore_error desc summary aliases silent label run"
	switch node.Kind {
	case yaml.ScalarNode:
		return node.Decode(&k.Cmd)
	case yaml.SequenceNode:
		return node.Decode(&k.Cmds)
	}
	for i := 0; i < len(node.Content); i += 2 {
		if key := node.Content[i].Value; !inList(followed, key) {
			k.unfollowed = key
		}
	}
	type plain task
	return node.Decode((*plain)(k))
}

func (f *finder) taskfileAt(dir string) (name string, file *taskfile) {
	name = cmp.Or(f.first(dir, taskfileNames...), taskfileNames[0])
	return name, cmp.Or(parse(f, filepath.Join(dir, name), fromYAML[taskfile]), &taskfile{})
}

func taskEntries(f *finder, dir string) (entries []entry) {
	source, file := f.taskfileAt(dir)
	for _, name := range slices.Sorted(maps.Keys(file.Tasks)) {
		if listed := file.Tasks[name]; listed != nil && !listed.Internal {
			line := "task " + Quote(name)
			if listed.Sources != nil {
				// Task would otherwise skip the work if the files that it lists are unchanged.
				line = "task --force " + Quote(name)
			}
			entries = append(entries, entry{name: name, line: line, source: source + ": " + name})
		}
	}
	return entries
}

func followTask(t *trace, c call) {
	t.require(t.notOnPath("task"))
	flags, names := cutFlags(c.args[1:], "")
	t.onlyFlags("task", flags, "--force -f --silent -s")
	_, file := t.taskfileAt(c.dir)
	if len(names) != 1 || file.Tasks[names[0]] == nil {
		t.refuseFor(notKnown)
		return
	}
	named, top := file.Tasks[names[0]], c
	values := map[string]string{".CLI_ARGS": "", ".ROOT_DIR": c.dir, ".TASKFILE_DIR": c.dir}
	maps.Copy(values, t.taskValues(file.Vars, "."))
	maps.Copy(values, t.taskValues(named.Vars, "."))
	for _, env := range []map[string]string{t.taskValues(file.Env, ""), t.taskValues(named.Env, "")} {
		for _, name := range slices.Sorted(maps.Keys(env)) {
			t.assign(&c, name+"="+t.fillIn(env[name], values))
		}
	}
	if named.Sources != nil {
		if t.writes(c, ".task"); len(flags) == 0 {
			t.refuse("Task may find %s up to date", names[0])
		}
	}
	c.dir = resolve(c.dir, t.fillIn(named.Dir, values))
	for i, step := range slices.Concat(named.Deps, []*task{named}, named.Cmds) {
		switch {
		case step == nil:
		case step.unfollowed != "" || step != named && step.Vars != nil:
			t.refuse("the task %s uses a part of Task that is not followed", names[0])
		case i < len(named.Deps) || step.Task != "":
			before := t.verdicts
			t.run(top.with([]string{"task", cmp.Or(step.Task, step.Cmd)}))
			if (step.IgnoreError || named.IgnoreError) && t.verdicts > before {
				t.refuse("it ignores a failure")
			}
		default:
			// Task runs each command under set -e.
			t.recipeLine(c.with(nil), "set -e\n"+t.fillIn(step.Cmd, values), step.IgnoreError || named.IgnoreError)
		}
	}
}

// taskValues returns the variables that are plain text, and looks at the commands that compute others.
func (t *trace) taskValues(variables map[string]yaml.Node, prefix string) map[string]string {
	values := map[string]string{}
	for name, node := range variables {
		var dynamic struct{ Sh string }
		if node.Kind == yaml.ScalarNode && !strings.Contains(node.Value, "{{") {
			values[prefix+name] = node.Value
		} else if node.Decode(&dynamic) == nil && dynamic.Sh != "" {
			if parsed := t.parseShell(dynamic.Sh); parsed != nil {
				t.query(parsed)
			}
			values[prefix+name] = computed
		}
	}
	return values
}
