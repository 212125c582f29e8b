package follow

import (
	"maps"
	"slices"
	"strings"

	"marker-watch-mcp/watcher/discover/internal/list"
	"marker-watch-mcp/watcher/discover/internal/shell"
	"marker-watch-mcp/watcher/discover/internal/tree"
)

func followJust(f *follower, c shell.Call) {
	f.require(f.NotOnPath("just"))
	_, file := f.JustfileAt(c.Dir)
	if len(c.Args) < 2 || file.Recipes[c.Args[1]] == nil {
		f.refuseFor(shell.NotKnown)
		return
	}
	recipe := file.Recipes[c.Args[1]]
	if file.Opaque || recipe.Opaque {
		f.refuse("the recipe %s uses a part of just that is not followed", c.Args[1])
		return
	}
	for _, query := range file.Queries {
		f.queryText(query)
	}
	for _, dependency := range recipe.Dependencies {
		f.run(c.With([]string{"just", dependency}))
	}
	values := maps.Clone(file.Variables)
	rest, isBound := bindArguments(recipe.Parameters, c.Args[2:], values)
	text := strings.Join(recipe.Lines, "\n")
	// A setting may hand the arguments to the shell too.
	if !isBound || (len(rest) < len(c.Args[2:]) && strings.Contains(text, "$")) {
		f.refuse("the arguments of the recipe %s are not worked out", c.Args[1])
		return
	}
	inner := c
	if file.Dotenv != "" {
		f.loadVariables(&inner, file.Dotenv)
	}
	f.justBody(f.export(inner, exportedBy(file, recipe.Parameters, values)), f.fillIn(text, values))
	if len(rest) > 0 {
		f.run(c.With(append([]string{"just"}, rest...)))
	}
}

// bindArguments gives a recipe's parameters their values, and returns the words that name further recipes.
func bindArguments(parameters, words []string, values map[string]string) (rest []string, isBound bool) {
	for _, parameter := range parameters {
		name, value, _ := strings.Cut(parameter, "=")
		text, isLiteral := tree.JustLiteral(value)
		switch {
		case len(words) > 0 && list.HasPrefixOf("* +", name):
			text = strings.Join(words, " ")
			words = nil
		case len(words) > 0:
			text = words[0]
			words = words[1:]
		case !isLiteral && (value != "" || !strings.HasPrefix(name, "*")):
			return nil, false
		}
		values[strings.TrimLeft(name, "*+$")] = text
	}
	return words, true
}

// exportedBy returns the variables that just hands to the shell of a recipe.
func exportedBy(file *tree.Justfile, parameters []string, values map[string]string) []string {
	variables := slices.Clone(file.Exported)
	if file.ExportsAll {
		variables = slices.Clone(file.Assigned)
	}
	for _, parameter := range parameters {
		marked, _, _ := strings.Cut(parameter, "=")
		if name := strings.TrimLeft(marked, "*+$"); file.ExportsAll || strings.Contains(marked, "$") {
			variables = append(variables, name+"="+values[name])
		}
	}
	return variables
}

func (f *follower) justBody(c shell.Call, body string) {
	if first, _, _ := strings.Cut(body, "\n"); strings.HasPrefix(first, "#!") {
		if !strings.HasSuffix(first, "sh") {
			f.refuse("the recipe %s is no shell script", c.Args[1])
			return
		}
		f.shell(c.With(nil), body)
		return
	}
	for line := range strings.SplitSeq(strings.ReplaceAll(body, "\\\n", " "), "\n") {
		command := strings.TrimLeft(line, "@-")
		f.recipeLine(c.With(nil), command, strings.Contains(line[:len(line)-len(command)], "-"))
	}
}

// fillIn replaces each {{name}}, as just and Task write variables. Any other expression refuses the trace.
func (f *follower) fillIn(text string, values map[string]string) string {
	var filled strings.Builder
	for filled.Len() <= shell.MaxBytes {
		before, rest, found := strings.Cut(text, "{{")
		filled.WriteString(before)
		if !found {
			break
		}
		var name string
		name, text, _ = strings.Cut(rest, "}}")
		value, known := values[strings.TrimSpace(name)]
		if !known {
			f.refuse("{{%s}} is not worked out", name)
			value = computed
		}
		filled.WriteString(value)
	}
	return filled.String()
}
