package tree

import (
	"cmp"
	"path/filepath"

	"go.yaml.in/yaml/v3"

	"marker-watch-mcp/watcher/discover/internal/list"
)

var taskfileNames = []string{
	"Taskfile.yml", "taskfile.yml", "Taskfile.yaml", "taskfile.yaml", "Taskfile.dist.yml", "Taskfile.dist.yaml",
}

type Taskfile struct {
	Vars, Env map[string]yaml.Node
	Dotenv    []string
	Tasks     map[string]*TaskDefinition
}

// A TaskDefinition is also one of a task's commands or dependencies, since those share its keys.
type TaskDefinition struct {
	Cmds, Deps     []*TaskDefinition
	Cmd, Task, Dir string
	Vars, Env      map[string]yaml.Node
	Sources        []yaml.Node
	Internal       bool
	IgnoreError    bool `yaml:"ignore_error"`
	// Unfollowed is a key that could skip the task, keep it running or run something else.
	Unfollowed string
}

func (k *TaskDefinition) UnmarshalYAML(node *yaml.Node) error {
	const followed = "cmds deps cmd task dir vars env sources internal ignore_error desc summary aliases silent label run"
	switch node.Kind {
	case yaml.ScalarNode:
		return node.Decode(&k.Cmd)
	case yaml.SequenceNode:
		return node.Decode(&k.Cmds)
	}
	for i := 0; i < len(node.Content); i += 2 {
		if key := node.Content[i].Value; !list.Has(followed, key) {
			k.Unfollowed = key
		}
	}
	type plain TaskDefinition
	return node.Decode((*plain)(k))
}

// TaskfileAt returns the name and the content of a folder's Taskfile, which may be empty.
func (p *Project) TaskfileAt(dir string) (name string, file *Taskfile) {
	name = cmp.Or(p.First(dir, taskfileNames...), taskfileNames[0])
	return name, cmp.Or(Parse(p, filepath.Join(dir, name), fromYAML[Taskfile]), &Taskfile{})
}
