package finding

import (
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// fields returns the arguments that a word becomes. A glob is left as it is written.
func (s *shell) fields(word *syntax.Word) []string {
	parts := word.Parts
	quoted, isQuoted := parts[0].(*syntax.DblQuoted)
	if isQuoted && len(parts) == 1 {
		parts = quoted.Parts
	}
	if len(parts) == 1 {
		if parameter, ok := parts[0].(*syntax.ParamExp); ok && parameter.Param != nil {
			if inList("@ *", parameter.Param.Value) && (parameter.Exp == nil || len(s.state.args) > 0) {
				return s.state.args
			} else if !isQuoted {
				return strings.Fields(s.join(parts))
			}
		}
	}
	text := s.join(word.Parts)
	if word.Lit() == text && strings.ContainsAny(text, "*?[{") {
		s.patterns[text] = true
	}
	return []string{text}
}

func (s *shell) join(parts []syntax.WordPart) string {
	var text strings.Builder
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			text.WriteString(unescape(part.Value, ""))
		case *syntax.SglQuoted:
			text.WriteString(part.Value)
		case *syntax.DblQuoted:
			for i, inner := range part.Parts {
				if literal, ok := inner.(*syntax.Lit); ok {
					text.WriteString(unescape(literal.Value, "$`\"\\"))
				} else {
					text.WriteString(s.join(part.Parts[i : i+1]))
				}
			}
		case *syntax.ParamExp:
			text.WriteString(s.parameter(part))
		case *syntax.CmdSubst:
			s.query(part)
			text.WriteString(computed)
		default:
			s.giveUp(part)
		}
		if text.Len() > maxShellBytes {
			s.refuse("a word is too long")
			return ""
		}
	}
	return text.String()
}

// unescape removes the backslash before the special characters, or before any if none is given.
func unescape(literal, special string) string {
	var text strings.Builder
	for i := 0; i < len(literal); i++ {
		if literal[i] == '\\' && i+1 < len(literal) && (special == "" || strings.IndexByte(special, literal[i+1]) >= 0) {
			i++
		}
		text.WriteByte(literal[i])
	}
	return text.String()
}

// parameter expands $NAME and ${NAME:-default} as a run would, which has the server's environment.
func (s *shell) parameter(p *syntax.ParamExp) string {
	hasDefault := p.Exp != nil && (p.Exp.Op == syntax.DefaultUnset || p.Exp.Op == syntax.DefaultUnsetOrNull)
	if p.Param == nil || p.Exp != nil && !hasDefault || p.Repl != nil || p.Slice != nil || p.Index != nil || p.Excl {
		s.giveUp(p)
		return computed
	}
	name := p.Param.Value
	value := s.Getenv(name)
	if value != "" {
		s.inherited = append(s.inherited, value)
	}
	if name == "PWD" {
		value = s.state.dir
	} else if !syntax.ValidName(name) && (len(s.state.args) > 0 || name == "0") {
		s.giveUp(p)
	}
	for _, variable := range s.state.env {
		if set, found := strings.CutPrefix(variable, name+"="); found {
			value = set
		}
	}
	if value == "" && hasDefault && p.Exp.Word != nil {
		return s.join(p.Exp.Word.Parts)
	}
	return value
}

// queryCommands only print, as in $(go list ./... | grep -v gen). Each is a program, or a program and its first word.
const queryCommands = `find ls cat echo printf pwd uname date which type command:-v test [ true grep egrep cut tr
	sort uniq head tail wc sed awk basename dirname realpath readlink nproc getconf id whoami hostname expr cd
	pkg-config go:list go:env go:version git:describe git:rev-parse git:ls-files git:log git:status git:rev-list
	git:show git:symbolic-ref git:diff`

// query refuses a command substitution that may do more than print.
func (t *trace) query(node syntax.Node) {
	syntax.Walk(node, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.Redirect:
			if touchesFile(node) && node.Op != syntax.RdrIn {
				t.refuse("a command substitution writes a file")
			}
		case *syntax.CallExpr:
			words := []string{"", ""}
			for i, word := range node.Args {
				words = slices.Insert(words, i, word.Lit())
			}
			program := filepath.Base(words[0])
			prints := inList(queryCommands, program) || inList(queryCommands, program+":"+words[1])
			writes := hasAny(words, "-delete -exec -execdir -w --in-place") || program == "sed" && hasAny(words, "-i")
			if len(node.Args) > 0 && (!prints || writes) {
				t.refuse("%s, in a command substitution, is not known to be safe", program)
			}
		}
		return true
	})
}

// quote spells a word so that a shell takes it as text.
func quote(word string) string {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./:=,@+%"
	if word != "" && strings.Trim(word, plain) == "" {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}

// spell returns words as shell text, each after a space. Globs stay globs.
func (t *trace) spell(words []string) (text string) {
	for _, word := range words {
		if !t.patterns[word] {
			word = quote(word)
		}
		text += " " + word
	}
	return text
}
