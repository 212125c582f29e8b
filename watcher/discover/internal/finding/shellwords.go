package finding

import (
	"errors"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// fields returns the arguments that a word becomes, and notes in c a variable that is not set.
// A glob is left as it is written.
func (s *shell) fields(c *call, word *syntax.Word) []string {
	if text := word.Lit(); strings.ContainsAny(text, globLetters) && !strings.ContainsAny(text, `\~`) {
		s.patterns[text] = true
		return []string{text}
	}
	fields, err := expand.Fields(s.expansion(c, word), word)
	if err != nil || len(strings.Join(fields, "")) > maxShellBytes {
		s.refuse("it has a word that cannot be worked out")
		return []string{computed}
	}
	return fields
}

// value is fields for the right side of an assignment.
func (s *shell) value(c *call, word *syntax.Word) string {
	text, err := expand.Literal(s.expansion(c, word), word)
	if err != nil || len(text) > maxShellBytes {
		s.refuse("it has a word that cannot be worked out")
		return computed
	}
	return text
}

func (s *shell) expansion(c *call, word *syntax.Word) *expand.Config {
	variables := shellVariables{shell: s}
	syntax.Walk(word, func(node syntax.Node) bool {
		parameter, isParameter := node.(*syntax.ParamExp)
		if isParameter && parameter.Param != nil && parameter.Exp == nil {
			if name := parameter.Param.Value; syntax.ValidName(name) && !variables.Get(name).IsSet() {
				c.unset = name
			}
		}
		_, isCommand := node.(*syntax.CmdSubst)
		return !isCommand
	})
	return &expand.Config{Env: variables, CmdSubst: s.substitute, ProcSubst: noProcess}
}

func noProcess(*syntax.ProcSubst) (string, error) { return "", errors.ErrUnsupported }

// substitute prints a word that stands for what a command would. spell can turn it back.
func (s *shell) substitute(out io.Writer, command *syntax.CmdSubst) error {
	s.query(command)
	text := printed(&syntax.Word{Parts: []syntax.WordPart{command}})
	if text == "$(go list ./...)" {
		_, err := io.WriteString(out, "./...")
		return err
	}
	word := computed + strconv.Itoa(len(s.substitutions)) + computed
	s.substitutions[word] = text
	_, err := io.WriteString(out, word)
	return err
}

// shellVariables are those that a script would have in a run.
type shellVariables struct{ shell *shell }

func (v shellVariables) Each(func(string, expand.Variable) bool) {}

func (v shellVariables) Get(name string) expand.Variable {
	state := v.shell.state
	value, isSet := state.env.Lookup(name)
	position, err := strconv.Atoi(name)
	switch {
	case isSet || name == "IFS":
	case name == "@" || name == "*":
		return expand.Variable{Set: true, Kind: expand.Indexed, List: append([]string{}, state.args...)}
	case name == "PWD":
		value = state.dir
	case err == nil && position > len(state.args):
	case err == nil && position > 0:
		value = state.args[position-1]
	case !syntax.ValidName(name) || hasPrefixIn("npm_ INIT_CWD OLDPWD BASH_ GITHUB_ RUNNER_ CI_", name):
		// Only the shell, the package manager or CI knows these.
		value = computed
	case v.shell.hidesEnv:
	default:
		value = v.shell.Getenv(name)
		if value != "" {
			v.shell.inherited = append(v.shell.inherited, value)
		}
	}
	if !isSet && value == "" {
		return expand.Variable{}
	}
	return expand.Variable{Set: true, Kind: expand.String, Str: value}
}

// splitWords splits text as a shell would, with no variable set.
func splitWords(text string) (words []string) {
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

// Quote spells a word so that sh takes it as text.
func Quote(word string) string {
	isSpecial := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_-./:=,@+%", r)
	}
	if word != "" && !strings.ContainsFunc(word, isSpecial) {
		// The library would also quote a flag such as --name=value.
		return word
	}
	quoted, err := syntax.Quote(word, syntax.LangPOSIX)
	if err != nil || quoted == word {
		// The library has no spelling for a control character, such as a line break, that sh knows.
		return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
	}
	return quoted
}

// spell returns words as shell text, each after a space. Globs stay globs, and so do commands that need no variable.
func (t *trace) spell(words []string) (text string) {
	for _, word := range words {
		command := t.substitutions[word]
		switch {
		case command != "" && strings.Count(command, "$") <= 1:
			word = command
		case !t.patterns[word]:
			word = Quote(word)
		}
		text += " " + word
	}
	return text
}

// mayShow reports whether text holds nothing of this machine, such as a token from the environment,
// and nothing unknown.
func (t *trace) mayShow(text string) bool {
	return !slices.ContainsFunc(append([]string{computed, t.top}, t.inherited...), func(private string) bool {
		return strings.Contains(text, private)
	})
}
