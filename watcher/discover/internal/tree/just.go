package tree

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"marker-watch-mcp/watcher/discover/internal/list"
)

var justfileNames = []string{"justfile", "Justfile", ".justfile", "JUSTFILE"}

// A Justfile holds the plain part of just's language. A value that is an expression is left out,
// so that a recipe that uses it is refused.
type Justfile struct {
	Recipes   map[string]*justRecipe
	Variables map[string]string
	// Assigned holds every variable as NAME=value, and Exported those after export.
	Assigned, Exported []string
	// Queries are the commands in backticks, which just runs before any recipe.
	Queries []string
	// ExportsAll hands every variable and parameter to the shell. Dotenv names a file of further ones.
	ExportsAll bool
	Dotenv     string
	// Opaque is set by a setting that changes what recipes mean, or by an import.
	Opaque bool
}

func (j *Justfile) assign(words []string, value string) (isLiteral bool) {
	for i, part := range strings.Split(value, "`") {
		if i%2 == 1 {
			j.Queries = append(j.Queries, part)
		}
	}
	j.Opaque = j.Opaque || strings.Contains(value, "shell(")
	text, isLiteral := JustLiteral(value)
	if len(words) == 0 {
		return isLiteral
	}
	name := words[len(words)-1]
	if isLiteral {
		j.Variables[name] = text
	} else {
		text = computed
	}
	j.Assigned = append(j.Assigned, name+"="+text)
	if words[0] == "export" {
		j.Exported = append(j.Exported, name+"="+text)
	}
	return isLiteral
}

func (j *Justfile) set(code string) {
	j.Opaque = j.Opaque || list.Mentions(code, "import working-directory")
	name, value, _ := strings.Cut(strings.TrimPrefix(code, "set "), ":=")
	value = strings.TrimSpace(value)
	name = strings.TrimSpace(name)
	switch {
	case value == "false":
	case name == "export":
		j.ExportsAll = true
	case strings.HasPrefix(name, "dotenv-"):
		path, _ := JustLiteral(value)
		j.Dotenv = cmp.Or(path, j.Dotenv, ".env")
	}
}

func (j *Justfile) addRecipe(header, attributes string) *justRecipe {
	header, _, _ = strings.Cut(header, " #")
	signature, dependencies, _ := strings.Cut(header, ":")
	words := strings.Fields(strings.TrimPrefix(signature, "@"))
	recipe := &justRecipe{
		Dependencies: strings.Fields(strings.ReplaceAll(dependencies, "&&", " ")),
		Opaque:       list.Mentions(attributes, "confirm script working-directory") || strings.Contains(dependencies, "("),
	}
	if len(words) > 0 && !strings.Contains(attributes, "windows") {
		// Two recipes of one name are for different systems.
		recipe.Opaque = recipe.Opaque || j.Recipes[words[0]] != nil
		recipe.Parameters = words[1:]
		j.Recipes[words[0]] = recipe
	}
	return recipe
}

type justRecipe struct {
	Parameters, Dependencies, Lines []string
	// Opaque is set by an attribute such as confirm, or by a dependency with arguments.
	Opaque bool
}

func decodeJustfile(text []byte, file *Justfile) error {
	file.Recipes = map[string]*justRecipe{}
	file.Variables = map[string]string{}
	if !bytes.Contains(text, []byte("\n")) && bytes.Contains(text, []byte("\r")) {
		return errors.New("its lines end in CR alone: save it with LF or CRLF")
	}
	var open *justRecipe
	attributes := ""
	inExpression := false
	for number, line := range strings.Split(string(text), "\n") {
		code := strings.TrimSpace(line)
		name, value, assigns := strings.Cut(code, ":=")
		switch {
		case code == "" || line[0] == '#':
		case line[0] == ' ' || line[0] == '\t':
			if open != nil {
				open.Lines = append(open.Lines, code)
			}
		case line[0] == '[':
			attributes += code
		case list.HasAny(strings.Fields(code)[:1], "set import import? mod mod? unexport") && !strings.HasSuffix(code, ":"):
			file.set(code)
			open = nil
		case assigns:
			inExpression = !file.assign(strings.Fields(name), strings.TrimSpace(value))
			open = nil
			attributes = ""
		case strings.Contains(code, ":"):
			open = file.addRecipe(code, attributes)
			attributes = ""
		case !inExpression:
			return fmt.Errorf("line %d is no recipe, assignment or setting", number+1)
		}
	}
	return nil
}

// JustLiteral returns the text of a quoted string with nothing after it.
func JustLiteral(value string) (text string, isLiteral bool) {
	if value == "" || (value[0] != '"' && value[0] != '\'') {
		return "", false
	}
	text, rest, closed := strings.Cut(value[1:], value[:1])
	rest = strings.TrimSpace(rest)
	return text, closed && (rest == "" || rest[0] == '#') && !strings.Contains(text, `\`)
}

// JustfileAt returns the name and the content of a folder's justfile, which may be empty.
func (p *Project) JustfileAt(dir string) (name string, file *Justfile) {
	name = cmp.Or(p.First(dir, justfileNames...), "justfile")
	return name, cmp.Or(Parse(p, filepath.Join(dir, name), decodeJustfile), &Justfile{})
}
