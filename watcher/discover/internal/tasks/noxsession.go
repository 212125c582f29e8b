package tasks

import (
	"path"
	"slices"
	"strings"
)

// A sessionWalk goes through a session's function, and the functions of the file that it calls.
type sessionWalk struct {
	noxfile
	commands []Command
	// state holds the folder and the variables that the next command gets.
	state Command
	calls int
}

// function follows a definition, which is the first of some statements.
func (w *sessionWalk) function(statements []statement, isConditional bool) {
	header := statements[0].tokens
	parameters := itemsOf(header[2:])
	w.calls++
	if len(parameters) == 0 || w.calls > maxCalls {
		w.commands = append(w.commands, Command{Line: quote(header[1] + "()")})
		return
	}
	body := statements[1:]
	if header[len(header)-1] != ":" {
		body = []statement{{indent: 1, tokens: header[2:]}}
	}
	// blocks holds the blocks that are open, the innermost last.
	var blocks []block
	for _, s := range body {
		if s.indent == 0 {
			break
		}
		for len(blocks) > 0 && s.indent <= blocks[len(blocks)-1].indent {
			if closed := blocks[len(blocks)-1]; closed.isWith {
				w.state.Dir = closed.dir
			}
			blocks = blocks[:len(blocks)-1]
		}
		if slices.Contains(strings.Fields("if elif else for while try except match with def"), s.tokens[0]) {
			blocks = append(blocks, block{indent: s.indent, isWith: s.tokens[0] == "with", dir: w.state.Dir})
		}
		w.state.IsConditional = isConditional || slices.ContainsFunc(blocks, func(b block) bool { return !b.isWith })
		w.statement(s, parameters[0][0])
	}
}

// A block is a statement that holds others. One that begins with `with` always runs, and restores the folder.
type block struct {
	indent int
	isWith bool
	dir    string
}

// statement notes what a statement does with the session, which has a name.
func (w *sessionWalk) statement(s statement, session string) {
	w.assign(s, w.state.IsConditional)
	if len(s.tokens) > 5 && s.tokens[0] == session+".env" && s.tokens[4] == "=" {
		w.state.Env = append(slices.Clip(w.state.Env), literal(s.tokens[2:3])+"="+literal(s.tokens[5:]))
	}
	for i := 0; i+2 < len(s.tokens) && i < maxTokens; i++ {
		if s.tokens[i+1] != "(" {
			continue
		}
		name := s.tokens[i]
		arguments := itemsOf(s.tokens[i+1:])
		switch {
		case name == session+".chdir" || name == session+".cd":
			w.state.Dir = path.Join(w.state.Dir, strings.Join(w.itemWords(arguments), ""))
		case name == session+".notify":
			w.commands = append(w.commands, Command{Line: "nox -s" + quoteAll(w.itemWords(arguments))})
		case name == session+".run":
			w.run(arguments)
		case len(arguments) == 0 || !slices.Equal(arguments[0], []string{session}):
		case w.functions[name] != nil:
			w.function(w.functions[name], w.state.IsConditional)
		case !strings.Contains(name, "install"):
			// A function of another file gets the session, and may run anything.
			w.commands = append(w.commands, Command{Line: quote(name + "(" + session + ")")})
		}
	}
}

func (w *sessionWalk) run(arguments [][]string) {
	if slices.Contains(keyword(arguments, "success_codes"), "1") {
		return
	}
	command := w.state
	command.Line = quoteAll(w.itemWords(arguments))
	for _, pair := range itemsOf(keyword(arguments, "env")) {
		if len(pair) > 2 {
			command.Env = append(slices.Clip(command.Env), literal(pair[:1])+"="+literal(pair[2:]))
		}
	}
	w.commands = append(w.commands, command)
}
