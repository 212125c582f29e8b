package tasks

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"marker-watch-mcp/watcher/discover/internal/list"
)

// Poe holds the tasks of Poe the Poet. Each is a string, a list or a table, which the TOML library has as `any`.
type Poe struct {
	Tool struct {
		Poe struct {
			Tasks map[string]any
			Env   map[string]any
			// These bring in variables or tasks from other files.
			Envfile, Include any
		}
	}
}

// plainPoeKeys are those of a task that are followed, or that change nothing.
const plainPoeKeys = "cmd shell ref sequence deps env cwd help"

// Commands returns what a task runs, with arguments as shell text. Another task is called through poe again.
// It reports whether the task is there, and uses only what is followed.
func (p *Poe) Commands(name, arguments string) (commands []Command, isKnown bool) {
	settings := p.Tool.Poe
	if settings.Envfile != nil || settings.Include != nil {
		return nil, false
	}
	return poeCommands(settings.Tasks[name], Command{Env: poeVariables(settings.Env)}, arguments)
}

func poeCommands(task any, base Command, arguments string) (commands []Command, isKnown bool) {
	switch task := task.(type) {
	case string:
		base.Line = strings.Join(strings.Fields(task), " ") + arguments
		return []Command{base}, true
	case []any:
		for _, item := range task {
			if name, isName := item.(string); isName {
				item = "poe " + name
			}
			more, isKnown := poeCommands(item, base, "")
			if !isKnown {
				return nil, false
			}
			commands = append(commands, more...)
		}
		return commands, true
	case map[string]any:
		return poeTable(task, base, arguments)
	}
	return nil, false
}

func poeTable(task map[string]any, base Command, arguments string) (commands []Command, isKnown bool) {
	if !list.IsSubset(slices.Collect(maps.Keys(task)), strings.Fields(plainPoeKeys)) {
		return nil, false
	}
	variables, _ := task["env"].(map[string]any)
	base.Env = slices.Concat(base.Env, poeVariables(variables))
	dir, _ := task["cwd"].(string)
	base.Dir = cmp.Or(dir, base.Dir)
	commands, _ = poeCommands(task["deps"], base, "")
	if script, isScript := task["shell"].(string); isScript {
		base.Line = script
		return append(commands, base), true
	}
	body := task["cmd"]
	if name, isName := task["ref"].(string); isName {
		body = "poe " + name
	}
	if body == nil {
		body = task["sequence"]
	}
	own, isKnown := poeCommands(body, base, arguments)
	return append(commands, own...), isKnown
}

func poeVariables(values map[string]any) (variables []string) {
	for _, name := range slices.Sorted(maps.Keys(values)) {
		text, isText := values[name].(string)
		if !isText || strings.Contains(text, "$") {
			text = unknown
		}
		variables = append(variables, name+"="+text)
	}
	return variables
}
