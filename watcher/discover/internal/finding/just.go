package finding

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
)

var justfileNames = []string{"justfile", "Justfile", ".justfile", "JUSTFILE"}

func justRunner() *ecosystem {
	return &ecosystem{
		name: "just", manifests: justfileNames, runsTasks: true, entries: justRecipes,
		tools: []tool{{name: "just", follow: followJust}},
	}
}

// A justfile holds the plain part of just's language. A value that is an expression is left out,
// so that a recipe that uses it is refused.
type justfile struct {
	recipes   map[string]*justRecipe
	variables map[string]string
	exported  []string
	// queries are the commands in backticks, which just runs before any recipe.
	queries []string
	// opaque is set by a setting that changes what recipes mean, or by an import.
	opaque bool
}

type justRecipe struct {
	parameters, dependencies, lines []string
	// opaque is set by an attribute such as confirm, or by a dependency with arguments.
	opaque bool
}

func decodeJustfile(text []byte, file *justfile) error {
	file.recipes, file.variables = map[string]*justRecipe{}, map[string]string{}
	if !bytes.Contains(text, []byte("\n")) && bytes.Contains(text, []byte("\r")) {
		return errors.New("its lines end in CR alone: save it with LF or CRLF")
	}
	var open *justRecipe
	attributes, inExpression := "", false
	for number, line := range strings.Split(string(text), "\n") {
		code := strings.TrimSpace(line)
		switch name, value, assigns := strings.Cut(code, ":="); {
		case code == "" || line[0] == '#':
		case line[0] == ' ' || line[0] == '\t':
			if open != nil {
				open.lines = append(open.lines, code)
			}
		case line[0] == '[':
			attributes += code
		case hasAny(strings.Fields(code)[:1], "set import import? mod mod? unexport") && !strings.HasSuffix(code, ":"):
			file.opaque = file.opaque || mentions(code, "import working-directory")
			open = nil
		case assigns:
			inExpression = !file.assign(strings.Fields(name), strings.TrimSpace(value))
			open, attributes = nil, ""
		case strings.Contains(code, ":"):
			open = file.addRecipe(code, attributes)
			attributes = ""
		case !inExpression:
			return fmt.Errorf("line %d is no recipe, assignment or setting", number+1)
		}
	}
	return nil
}

// justLiteral returns the text of a quoted string with nothing after it.
func justLiteral(value string) (text string, isLiteral bool) {
	if value == "" || value[0] != '"' && value[0] != '\'' {
		return "", false
	}
	text, rest, closed := strings.Cut(value[1:], value[:1])
	rest = strings.TrimSpace(rest)
	return text, closed && (rest == "" || rest[0] == '#') && !strings.Contains(text, `\`)
}

func (j *justfile) assign(words []string, value string) (isLiteral bool) {
	for i, part := range strings.Split(value, "`") {
		if i%2 == 1 {
			j.queries = append(j.queries, part)
		}
	}
	j.opaque = j.opaque || strings.Contains(value, "shell(")
	text, isLiteral := justLiteral(value)
	if isLiteral && len(words) > 0 {
		name := words[len(words)-1]
		if j.variables[name] = text; words[0] == "export" {
			j.exported = append(j.exported, name+"="+text)
		}
	}
	return isLiteral
}

func (j *justfile) addRecipe(header, attributes string) *justRecipe {
	header, _, _ = strings.Cut(header, " #")
	signature, dependencies, _ := strings.Cut(header, ":")
	words := strings.Fields(strings.TrimPrefix(signature, "@"))
	recipe := &justRecipe{
		dependencies: strings.Fields(strings.ReplaceAll(dependencies, "&&", " ")),
		opaque:       mentions(attributes, "confirm script working-directory") || strings.Contains(dependencies, "("),
	}
	if len(words) > 0 && !strings.Contains(attributes, "windows") {
		// Two recipes of one name are for different systems.
		recipe.opaque = recipe.opaque || j.recipes[words[0]] != nil
		recipe.parameters, j.recipes[words[0]] = words[1:], recipe
	}
	return recipe
}

func (f *finder) justfileAt(dir string) (name string, file *justfile) {
	name = cmp.Or(f.first(dir, justfileNames...), "justfile")
	return name, cmp.Or(parse(f, filepath.Join(dir, name), decodeJustfile), &justfile{})
}

func justRecipes(f *finder, dir string) (entries []entry) {
	source, file := f.justfileAt(dir)
	for _, name := range slices.Sorted(maps.Keys(file.recipes)) {
		if !strings.HasPrefix(name, "_") {
			entries = append(entries, entry{name: name, line: "just " + Quote(name), source: source + ": " + name})
		}
	}
	return entries
}

func followJust(t *trace, c call) {
	t.require(t.notOnPath("just"))
	_, file := t.justfileAt(c.dir)
	if len(c.args) != 2 || file.recipes[c.args[1]] == nil {
		t.refuseFor(notKnown)
		return
	}
	recipe := file.recipes[c.args[1]]
	if file.opaque || recipe.opaque {
		t.refuse("the recipe %s uses a part of just that is not followed", c.args[1])
		return
	}
	for _, query := range file.queries {
		if parsed := t.parseShell(query); parsed != nil {
			t.query(parsed)
		}
	}
	for _, dependency := range recipe.dependencies {
		t.run(c.with([]string{"just", dependency}))
	}
	for _, variable := range file.exported {
		t.assign(&c, variable)
	}
	values := maps.Clone(file.variables)
	for _, parameter := range recipe.parameters {
		name, value, _ := strings.Cut(parameter, "=")
		text, isLiteral := justLiteral(value)
		if !isLiteral && (value != "" || !strings.HasPrefix(name, "*")) {
			t.refuse("the recipe %s needs an argument", c.args[1])
			return
		}
		values[strings.TrimLeft(name, "*+$")] = text
	}
	body := t.fillIn(strings.Join(recipe.lines, "\n"), values)
	if first, _, _ := strings.Cut(body, "\n"); strings.HasPrefix(first, "#!") {
		if !strings.HasSuffix(first, "sh") {
			t.refuse("the recipe %s is no shell script", c.args[1])
			return
		}
		t.shell(c.with(nil), body)
		return
	}
	for line := range strings.SplitSeq(strings.ReplaceAll(body, "\\\n", " "), "\n") {
		command := strings.TrimLeft(line, "@-")
		t.recipeLine(c.with(nil), command, strings.Contains(line[:len(line)-len(command)], "-"))
	}
}

// fillIn replaces each {{name}}, as just and Task write variables. Any other expression refuses the trace.
func (t *trace) fillIn(text string, values map[string]string) string {
	var filled strings.Builder
	for filled.Len() <= maxShellBytes {
		before, rest, found := strings.Cut(text, "{{")
		if filled.WriteString(before); !found {
			break
		}
		var name string
		name, text, _ = strings.Cut(rest, "}}")
		value, known := values[strings.TrimSpace(name)]
		if !known {
			t.refuse("{{%s}} is not worked out", name)
			value = computed
		}
		filled.WriteString(value)
	}
	return filled.String()
}
