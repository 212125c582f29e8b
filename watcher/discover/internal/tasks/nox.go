package tasks

// noxfile.py is a program, so it is searched and not run. Only literal words are taken from it.

import (
	"slices"
	"strings"

	"marker-watch-mcp/results/lazy"
)

const (
	maxSessions = 200
	// maxCalls bounds the functions that one session calls, and so ends a cycle.
	maxCalls = 30
	// maxTokens bounds a call, and with it the depth of its brackets. maxWords bounds what it stands for.
	maxTokens = 500
	maxWords  = 200
)

// A Session is one of nox's.
type Session struct {
	Name string
	// IsDefault says that a plain nox runs it.
	IsDefault bool
	Commands  []Command
}

// A statement is one logical line of Python.
type statement struct {
	indent int
	tokens []string
}

var pythonToken = lazy.Regexp(`(?s)[fr]?(?:""".*?"""|'''.*?'''|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*')|` +
	`#[^\n]*|\\\n|[\w.]+|\n[ \t]*|\S`)

func statementsOf(text string) (statements []statement) {
	var open statement
	depth := 0
	for _, token := range pythonToken().FindAllString(strings.ReplaceAll(text, "\r", "\n")+"\n", -1) {
		switch {
		case token[0] == '#' || token == "\\\n" || (token[0] == '\n' && depth > 0):
		case token[0] == '\n':
			if len(open.tokens) > 0 {
				statements = append(statements, open)
			}
			open = statement{indent: len(token) - 1}
		default:
			depth += nesting(token)
			open.tokens = append(open.tokens, token)
		}
	}
	return statements
}

func nesting(token string) int {
	switch token {
	case "(", "[", "{":
		return 1
	case ")", "]", "}":
		return -1
	}
	return 0
}

// itemsOf splits what lies between the brackets with which some tokens begin.
func itemsOf(tokens []string) (items [][]string) {
	depth := 0
	start := 1
	for i, token := range tokens {
		depth += nesting(token)
		endsItem := depth == 0 || (depth == 1 && token == ",")
		if endsItem && i > start {
			items = append(items, tokens[start:i])
		}
		if endsItem {
			start = i + 1
		}
		if depth <= 0 {
			break
		}
	}
	return items
}

// literal returns the text of a plain string, or unknown.
func literal(tokens []string) string {
	if len(tokens) != 1 || len(tokens[0]) < 2 || !strings.ContainsAny(tokens[0][:1], `"'`) {
		return unknown
	}
	if strings.ContainsAny(tokens[0], "\\\n") {
		return unknown
	}
	return strings.Trim(tokens[0], tokens[0][:1])
}

// keyword returns the value of a keyword argument.
func keyword(items [][]string, name string) []string {
	for _, item := range items {
		if len(item) > 2 && item[0] == name && item[1] == "=" {
			return item[2:]
		}
	}
	return nil
}

// A noxfile holds what has been read so far.
type noxfile struct {
	// lists holds the words of each variable that was given literals once.
	lists map[string][]string
	// functions holds the statements from each definition on.
	functions map[string][]statement
}

// ParseNoxfile returns the sessions of noxfile.py.
func ParseNoxfile(text string) (sessions []Session) {
	file := noxfile{lists: map[string][]string{}, functions: map[string][]statement{}}
	statements := statementsOf(text)
	for i, s := range statements {
		if s.indent == 0 && len(s.tokens) > 2 && s.tokens[0] == "def" {
			file.functions[s.tokens[1]] = statements[i:]
		}
	}
	var options [][]string
	isSession := false
	for i, s := range statements {
		if s.indent > 0 || len(s.tokens) < 2 || len(sessions) == maxSessions {
			continue
		}
		file.assign(s, false)
		if s.tokens[0] == "@" && strings.HasSuffix(s.tokens[1], "session") {
			isSession = true
			options = itemsOf(s.tokens[2:])
		}
		if s.tokens[0] != "def" || !isSession {
			continue
		}
		isSession = false
		walk := sessionWalk{noxfile: file}
		walk.function(statements[i:], false)
		session := Session{Name: s.tokens[1], Commands: walk.commands}
		if name := literal(keyword(options, "name")); name != unknown {
			session.Name = name
		}
		session.IsDefault = !slices.Equal(keyword(options, "default"), []string{"False"})
		sessions = append(sessions, session)
	}
	if defaults, isSet := file.lists["nox.options.sessions"]; isSet {
		for i := range sessions {
			sessions[i].IsDefault = slices.Contains(defaults, sessions[i].Name)
		}
	}
	return sessions
}

// assign notes a variable. One that is changed in any other way is unknown from then on.
func (f noxfile) assign(s statement, isConditional bool) {
	name := s.tokens[0]
	if len(s.tokens) > 2 && s.tokens[1] == "=" && !isConditional {
		f.lists[name] = f.words(s.tokens[2:])
		return
	}
	changed, _, _ := strings.Cut(name, ".")
	if f.lists[changed] != nil {
		f.lists[changed] = []string{unknown}
	}
}

// words works out a string, a list, a variable or `session.posargs or [...]`, with no arguments given to nox.
func (f noxfile) words(tokens []string) []string {
	switch {
	case len(tokens) == 0 || len(tokens) > maxTokens:
		return []string{unknown}
	case tokens[0] == "*":
		return f.words(tokens[1:])
	case len(tokens) == 1 && strings.HasSuffix(tokens[0], ".posargs"):
		return []string{}
	case len(tokens) > 2 && strings.HasSuffix(tokens[0], ".posargs") && tokens[1] == "or":
		return f.words(tokens[2:])
	case len(tokens) == 1 && f.lists[tokens[0]] != nil:
		return f.lists[tokens[0]]
	case nesting(tokens[0]) > 0 && nesting(tokens[len(tokens)-1]) < 0 && !slices.Contains(tokens, "+"):
		return f.itemWords(itemsOf(tokens))
	}
	return []string{literal(tokens)}
}

// itemWords works out the items of a list, or the arguments of a call, less those with keywords.
func (f noxfile) itemWords(items [][]string) []string {
	words := []string{}
	for _, item := range items {
		if len(item) < 2 || item[1] != "=" {
			words = append(words, f.words(item)...)
		}
		if len(words) > maxWords {
			return []string{unknown}
		}
	}
	return words
}

func quoteAll(words []string) (text string) {
	for _, word := range words {
		text += " " + quote(word)
	}
	return text
}
