package shell

import (
	"errors"
	"io"
	"path/filepath"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"marker-watch-mcp/results/lazy"
	"marker-watch-mcp/watcher/discover/internal/list"
)

var unknownValue = Cause{Text: "it has a word that cannot be worked out"}

// An Expander turns the words of a script into arguments.
type Expander struct {
	*Spelling
	// State is the script's folder, variables and arguments.
	State Call
	// Getenv gives the asker's variables. It is nil for a script of CI's, which has others.
	Getenv func(name string) string
	// OnDoubt is called for a word that cannot be worked out, or that may do more than print.
	OnDoubt func(why Cause)
}

// Fields returns the arguments that a word becomes, and notes in c a variable that is not set.
// A glob is left as it is written.
func (s *Expander) Fields(c *Call, word *syntax.Word) []string {
	if text := word.Lit(); text != "" && !strings.ContainsAny(text, `\~`) {
		if strings.ContainsAny(text, GlobLetters) {
			s.patterns[text] = true
		}
		return []string{text}
	}
	fields, err := expand.Fields(s.expansion(c, word), word)
	if err != nil || len(strings.Join(fields, "")) > MaxBytes {
		s.OnDoubt(unknownValue)
		return []string{computed}
	}
	return fields
}

// Value is fields for the right side of an assignment.
func (s *Expander) Value(c *Call, word *syntax.Word) string {
	text, err := expand.Literal(s.expansion(c, word), word)
	if err != nil || len(text) > MaxBytes {
		s.OnDoubt(unknownValue)
		return computed
	}
	return text
}

func (s *Expander) expansion(c *Call, word *syntax.Word) *expand.Config {
	variables := shellVariables{of: s}
	syntax.Walk(word, func(node syntax.Node) bool {
		parameter, isParameter := node.(*syntax.ParamExp)
		if isParameter && parameter.Param != nil && parameter.Exp == nil {
			if name := parameter.Param.Value; syntax.ValidName(name) && !variables.Get(name).IsSet() {
				c.Unset = name
			}
		}
		_, isCommand := node.(*syntax.CmdSubst)
		return !isCommand
	})
	return &expand.Config{Env: variables, CmdSubst: s.substitute, ProcSubst: noProcess}
}

func noProcess(*syntax.ProcSubst) (string, error) { return "", errors.ErrUnsupported }

// substitute prints a word that stands for what a command would. spell can turn it back.
func (s *Expander) substitute(out io.Writer, command *syntax.CmdSubst) error {
	if why, writes := MayDoMore(command); writes {
		s.OnDoubt(why)
	}
	text := Printed(&syntax.Word{Parts: []syntax.WordPart{command}})
	if known := s.outputOf(text); known != "" {
		_, err := io.WriteString(out, known)
		return err
	}
	word := computed + strconv.Itoa(len(s.substitutions)) + computed
	s.substitutions[word] = text
	_, err := io.WriteString(out, word)
	return err
}

// ownFolder matches the usual ways in which a script names its folder.
var ownFolder = lazy.Regexp(`^\$\((cd (?:-- )?\$\()?dirname (?:-- )?\$\{?(?:0|BASH_SOURCE(?:\[0\])?)\}?\)` +
	`(?:([/.]*) (?:[&2]?>\S+ )*&& pwd(?: -P)?\))?$`)

// outputOf returns what a command substitution stands for, where that is known without a run, or "".
func (s *Expander) outputOf(text string) string {
	switch text {
	case "$(go list ./...)":
		return "./..."
	case "$(git rev-parse --show-toplevel)":
		return s.checkout
	}
	match := ownFolder().FindStringSubmatch(strings.ReplaceAll(text, `"`, ""))
	if match == nil || s.State.Script == "" {
		return ""
	}
	return filepath.Join(filepath.Dir(s.State.Script), match[2])
}

// shellVariables are those that a script would have in a run.
type shellVariables struct{ of *Expander }

func (v shellVariables) Each(func(string, expand.Variable) bool) {}

func (v shellVariables) Get(name string) expand.Variable {
	state := v.of.State
	value, isSet := state.Env.Lookup(name)
	position, err := strconv.Atoi(name)
	switch {
	case isSet || name == "IFS":
	case name == "@" || name == "*":
		return expand.Variable{Set: true, Kind: expand.Indexed, List: append([]string{}, state.Args...)}
	case name == "PWD":
		value = state.Dir
	case err == nil && position > len(state.Args):
	case err == nil && position > 0:
		value = state.Args[position-1]
	case !syntax.ValidName(name) || list.HasPrefixOf("npm_ INIT_CWD OLDPWD BASH_ GITHUB_ RUNNER_ CI_", name):
		// Only the shell, the package manager or CI knows these.
		value = computed
	case v.of.Getenv == nil:
	default:
		value = v.of.Getenv(name)
		if value != "" {
			v.of.inherited = append(v.of.inherited, value)
		}
	}
	if !isSet && value == "" {
		return expand.Variable{}
	}
	return expand.Variable{Set: true, Kind: expand.String, Str: value}
}

// SplitWords splits text as a shell would, with no variable set.
func SplitWords(text string) (words []string) {
	for word, err := range syntax.NewParser().WordsSeq(strings.NewReader(text)) {
		if err != nil {
			return strings.Fields(text)
		}
		value, err := expand.Fields(&expand.Config{ProcSubst: noProcess}, word)
		if err != nil {
			return strings.Fields(text)
		}
		words = append(words, value...)
	}
	return words
}

// Forget makes the variables unknown that a loop or a condition may set, since which way it goes is not worked out.
func (s *Expander) Forget(node syntax.Node) {
	syntax.Walk(node, func(node syntax.Node) bool {
		var assignments []*syntax.Assign
		switch node := node.(type) {
		case *syntax.DeclClause:
			assignments = node.Args
		case *syntax.CallExpr:
			if len(node.Args) == 0 {
				assignments = node.Assigns
			}
		}
		for _, assignment := range assignments {
			if assignment.Name != nil && !assignment.Naked {
				s.State.Env = s.State.Env.With(assignment.Name.Value + "=" + computed)
			}
		}
		return true
	})
}
