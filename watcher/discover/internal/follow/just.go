package follow

import (
	"maps"
	"strings"

	"marker-watch-mcp/watcher/discover/internal/shell"
	"marker-watch-mcp/watcher/discover/internal/tree"
)

func followJust(f *follower, c shell.Call) {
	f.require(f.NotOnPath("just"))
	_, file := f.JustfileAt(c.Dir)
	// A recipe with parameters would take the next name as its argument.
	if len(c.Args) > 2 && file.Recipes[c.Args[1]] != nil && len(file.Recipes[c.Args[1]].Parameters) == 0 {
		f.run(c.With(c.Args[:2]))
		f.run(c.With(append([]string{"just"}, c.Args[2:]...)))
		return
	}
	if len(c.Args) != 2 || file.Recipes[c.Args[1]] == nil {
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
	for _, variable := range file.Exported {
		f.assign(&c, variable)
	}
	values := maps.Clone(file.Variables)
	for _, parameter := range recipe.Parameters {
		name, value, _ := strings.Cut(parameter, "=")
		text, isLiteral := tree.JustLiteral(value)
		if !isLiteral && (value != "" || !strings.HasPrefix(name, "*")) {
			f.refuse("the recipe %s needs an argument", c.Args[1])
			return
		}
		values[strings.TrimLeft(name, "*+$")] = text
	}
	body := f.fillIn(strings.Join(recipe.Lines, "\n"), values)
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
