package finding

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"marker-watch-mcp/watcher/makefile"
)

// computed stands in a word for what a command would print.
const computed = makefile.Computed

// maxShellBytes bounds one script, and with it the depth of its syntax.
const maxShellBytes = 64 << 10

// A shell follows one script. The args of its call are the script's arguments.
type shell struct {
	*trace
	state   call
	errExit bool
}

func (t *trace) parseShell(text string) *syntax.File {
	if len(text) <= maxShellBytes {
		if file, err := syntax.NewParser().Parse(strings.NewReader(text), ""); err == nil {
			return file
		}
	}
	t.refuse("its shell text cannot be read")
	return nil
}

// shell follows shell text, which starts with c's folder, variables and arguments.
func (t *trace) shell(c call, text string) {
	if file := t.parseShell(text); file != nil {
		(&shell{trace: t, state: c}).sequence(file.Stmts)
	}
}

func (s *shell) sequence(statements []*syntax.Stmt) {
	for i, statement := range statements {
		before := s.verdicts
		s.statement(statement)
		// Even under set -e, a script goes on after the left side of && has failed.
		_, isChain := statement.Cmd.(*syntax.BinaryCmd)
		hidden := s.verdicts - before
		if i < len(statements)-1 && (hidden > 0 && !s.errExit || hidden > 1 && isChain) {
			s.refuse("a later command hides a failure")
		}
	}
}

func (s *shell) statement(statement *syntax.Stmt) {
	if statement.Background || statement.Negated || slices.ContainsFunc(statement.Redirs, touchesFile) {
		s.giveUp(statement)
		return
	}
	switch command := statement.Cmd.(type) {
	case *syntax.CallExpr:
		s.simple(command)
	case *syntax.DeclClause:
		for _, assignment := range command.Args {
			s.set(&s.state, assignment)
		}
	case *syntax.Block:
		s.sequence(command.Stmts)
	case *syntax.Subshell:
		inner := *s
		inner.sequence(command.Stmts)
	case *syntax.BinaryCmd:
		if command.Op == syntax.AndStmt {
			s.statement(command.X)
			s.statement(command.Y)
			return
		}
		s.statement(command.X)
		s.giveUp(command.Y)
	default:
		s.giveUp(statement)
	}
}

func touchesFile(redirect *syntax.Redirect) bool {
	return redirect.Op != syntax.DplOut && redirect.Word.Lit() != "/dev/null"
}

// giveUp refuses syntax that can hide a failure or cannot be followed: pipes, ||, loops and the like.
func (s *shell) giveUp(node syntax.Node) {
	s.refuse("it uses shell syntax that is not followed")
	syntax.Walk(node, func(node syntax.Node) bool {
		if command, ok := node.(*syntax.CallExpr); ok && len(command.Args) > 0 {
			s.needsService = s.needsService || inList(servicePrograms, command.Args[0].Lit())
		}
		return true
	})
}

func setsErrExit(flag string) bool {
	return flag == "errexit" || strings.HasPrefix(flag, "-") && strings.Contains(flag, "e")
}

func (s *shell) simple(command *syntax.CallExpr) {
	c := s.state.with(nil)
	for _, assignment := range command.Assigns {
		s.set(&c, assignment)
	}
	for _, word := range command.Args {
		c.args = append(c.args, s.fields(word)...)
	}
	switch {
	case len(c.args) == 0:
		s.state.env = c.env
	case c.args[0] == "set":
		s.errExit = (s.errExit || slices.ContainsFunc(c.args, setsErrExit)) && !slices.Contains(c.args, "+e")
	case c.args[0] == "cd" && len(c.args) == 2:
		if s.state.dir = resolve(c.dir, c.args[1]); !s.IsFolder(s.state.dir) {
			s.refuse("it needs the folder %s", c.args[1])
		}
	default:
		s.run(c)
	}
}

func (s *shell) set(c *call, assignment *syntax.Assign) {
	if assignment.Name != nil && assignment.Value != nil {
		s.assign(c, assignment.Name.Value+"="+s.join(assignment.Value.Parts))
	} else if assignment.Array != nil {
		s.giveUp(assignment)
	}
}
