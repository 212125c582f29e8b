package tasks

import (
	"maps"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

// toxTable is tox's settings in TOML. A word of a command is a string, or a table that stands for some.
type toxTable struct {
	Legacy  string `toml:"legacy_tox_ini"`
	EnvList []any  `toml:"env_list"`
	Base    toxEnv `toml:"env_run_base"`
	Env     map[string]toxEnv
}

type toxEnv struct {
	Commands      []any
	Labels        []string
	SetEnv        any    `toml:"set_env"`
	ChangeDir     string `toml:"change_dir"`
	IgnoreOutcome bool   `toml:"ignore_outcome"`
}

// ParseToxTOML reads tox.toml, or the table tool.tox of pyproject.toml. It returns nil if there are no settings.
func ParseToxTOML(text string) Tox {
	var own toxTable
	var shared struct{ Tool struct{ Tox *toxTable } }
	if toml.Unmarshal([]byte(text), &shared) != nil || toml.Unmarshal([]byte(text), &own) != nil {
		return nil
	}
	if shared.Tool.Tox != nil {
		own = *shared.Tool.Tox
	}
	if own.Legacy != "" {
		return ParseToxINI(dedent(own.Legacy))
	}
	if own.Base.Commands == nil && own.Env == nil {
		return nil
	}
	var names []string
	for _, item := range own.EnvList {
		if name, isName := item.(string); isName {
			names = append(names, name)
		}
	}
	config := Tox{"tox": {"envlist": strings.Join(names, ",")}, "testenv": own.Base.section()}
	for name, env := range own.Env {
		config["testenv:"+name] = env.section()
	}
	return config
}

func dedent(text string) string {
	before, _, _ := strings.Cut(text, "[")
	indent := before[strings.LastIndexByte(before, '\n')+1:]
	return strings.ReplaceAll("\n"+text, "\n"+indent, "\n")
}

// section spells an environment as tox.ini would.
func (e toxEnv) section() map[string]string {
	section := map[string]string{"labels": strings.Join(e.Labels, ",")}
	for _, command := range e.Commands {
		section["commands"] += toxWords(command) + "\n"
	}
	variables, _ := e.SetEnv.(map[string]any)
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		if text, isText := variables[name].(string); isText {
			section["setenv"] += name + "=" + text + "\n"
		}
	}
	if e.ChangeDir != "" {
		section["changedir"] = e.ChangeDir
	}
	if e.IgnoreOutcome {
		section["ignoreoutcome"] = "true"
	}
	return section
}

func toxWords(value any) string {
	switch value := value.(type) {
	case nil:
		return ""
	case string:
		if substitution().FindString(value) == value || value == "-" {
			return value
		}
		return quote(value)
	case []any:
		var words []string
		for _, item := range value {
			words = append(words, toxWords(item))
		}
		return strings.Join(words, " ")
	case map[string]any:
		if value["replace"] == "posargs" {
			return "{posargs:" + toxWords(value["default"]) + "}"
		}
	}
	return unknown
}
