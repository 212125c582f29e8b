package tasks

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"marker-watch-mcp/results/lazy"
	"marker-watch-mcp/watcher/discover/internal/list"
)

// maxTemplates bounds a chain of environments that inherit from each other.
const maxTemplates = 8

// Hatch holds the environments of hatch.toml, or of tool.hatch in pyproject.toml.
type Hatch struct {
	Envs map[string]HatchEnv
	Tool struct {
		Hatch struct{ Envs map[string]HatchEnv }
	}
}

// A HatchEnv is one environment. A script is a string or a list of them, which the TOML library has as `any`.
type HatchEnv struct {
	Template    *string
	Detached    bool
	Scripts     map[string]any
	More        map[string]any `toml:"extra-scripts"`
	Variables   map[string]any `toml:"env-vars"`
	DefaultArgs []string       `toml:"default-args"`
	ExtraArgs   []string       `toml:"extra-args"`
	ConfigPath  string         `toml:"config-path"`
}

// Env returns an environment with what it inherits. An entry of a matrix, such as test.py3.12, is its environment.
func (h *Hatch) Env(name string) HatchEnv {
	all := map[string]HatchEnv{}
	maps.Copy(all, h.Tool.Hatch.Envs)
	maps.Copy(all, h.Envs)
	name, _, _ = strings.Cut(name, ".")
	env := all[name]
	env.Scripts = map[string]any{}
	for range maxTemplates {
		own := all[name]
		for _, scripts := range []map[string]any{own.Scripts, own.More} {
			for script, body := range scripts {
				if env.Scripts[script] == nil {
					env.Scripts[script] = body
				}
			}
		}
		if env.Variables == nil {
			env.Variables = own.Variables
		}
		parent := *cmp.Or(own.Template, new("default"))
		standsAlone := own.Detached || (own.Template == nil && strings.HasPrefix(name, "hatch-"))
		if standsAlone || parent == name {
			break
		}
		name = parent
	}
	return env
}

// hatchField matches {args}, {args:default} and {env:NAME:default}, and the like.
var hatchField = lazy.Regexp(`\{(\w+)(?::([^{}]*))?\}`)

// Commands returns what a script runs, with arguments as shell text. It reports whether the script is there.
func (e HatchEnv) Commands(script, arguments string) (commands []Command, isKnown bool) {
	var lines []any
	switch body := e.Scripts[script].(type) {
	case string:
		lines = []any{body}
	case []any:
		lines = body
	default:
		return nil, false
	}
	for _, item := range lines {
		line, _ := item.(string)
		if !strings.HasPrefix(line, "-") {
			commands = append(commands, e.Command(e.fillIn(line, strings.TrimSpace(arguments))))
		}
	}
	return commands, true
}

// Command gives a line of shell the environment's variables.
func (e HatchEnv) Command(line string) Command {
	command := Command{Line: line}
	for _, name := range slices.Sorted(maps.Keys(e.Variables)) {
		text, _ := e.Variables[name].(string)
		command.Env = append(command.Env, name+"="+e.fillIn(text, ""))
	}
	return command
}

func (e HatchEnv) fillIn(line, arguments string) string {
	return hatchField().ReplaceAllStringFunc(line, func(found string) string {
		parts := hatchField().FindStringSubmatch(found)
		name, fallback, hasFallback := strings.Cut(parts[2], ":")
		switch {
		case parts[1] == "args":
			return cmp.Or(arguments, parts[2])
		case parts[1] == "root" && list.Has("root root:real", strings.Trim(found, "{}")):
			return "."
		case parts[1] == "env" && name == "HATCH_TEST_ARGS":
			return quoteAll(e.ExtraArgs)
		case parts[1] == "env" && hasFallback:
			return fallback
		}
		return unknown
	})
}
