package finding

import (
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"marker-watch-mcp/watcher/makefile"
)

// computed stands in a word for what a command would print.
const computed = makefile.Computed

// maxShellBytes bounds one script, and with it the depth of its syntax.
const maxShellBytes = 64 << 10

var unfollowedSyntax = cause{text: "it is part of a pipe, a loop or a condition, which is not followed"}

// A shell follows one script. The args of its call are the script's arguments.
type shell struct {
	*trace
	state   call
	errExit bool
	// hidesEnv keeps the asker's variables from a script of CI's, which has others.
	hidesEnv bool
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
	if lister := s.listerIn(statement); lister != nil {
		s.followLister(statement, lister)
		return
	}
	if statement.Background || statement.Negated {
		s.giveUp(statement)
		return
	}
	for _, redirect := range statement.Redirs {
		s.redirect(redirect)
	}
	switch command := statement.Cmd.(type) {
	case nil:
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

func (s *shell) redirect(redirect *syntax.Redirect) {
	c := s.state
	name := s.value(&c, redirect.Word)
	if redirect.Hdoc != nil {
		s.query(redirect.Hdoc)
	}
	if writesFile(redirect) {
		s.replaces(c, name)
	}
}

func writesFile(redirect *syntax.Redirect) bool {
	switch redirect.Op {
	case syntax.RdrIn, syntax.DplIn, syntax.Hdoc, syntax.DashHdoc, syntax.WordHdoc:
		return false
	case syntax.DplOut:
		return !inList("1 2 -", redirect.Word.Lit())
	}
	return true
}

// giveUp refuses syntax that can hide a failure or cannot be followed: pipes, ||, loops and the like.
// The commands in it are still looked at, so that they can be named.
func (s *shell) giveUp(node syntax.Node) {
	s.refuseFor(unfollowedSyntax)
	inner := *s
	s.unfollowed++
	syntax.Walk(node, func(node syntax.Node) bool {
		command, isCommand := node.(*syntax.CallExpr)
		if isCommand {
			inner.simple(command)
		}
		return !isCommand
	})
	s.unfollowed--
}

// printed returns a part of a script as one line.
func printed(node syntax.Node) string {
	var text strings.Builder
	if err := syntax.NewPrinter(syntax.SingleLine(true)).Print(&text, node); err != nil {
		return computed
	}
	return strings.TrimSpace(text.String())
}

// firstWord returns the program of a simple statement, or "".
func firstWord(statement *syntax.Stmt) string {
	switch command := statement.Cmd.(type) {
	case *syntax.TestClause:
		return "[["
	case *syntax.CallExpr:
		if len(command.Args) > 0 {
			return command.Args[0].Lit()
		}
	}
	return ""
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
		fields := s.fields(&c, word)
		c.args = append(c.args, fields...)
	}
	switch {
	case len(c.args) == 0:
		s.state.env = c.env
		s.state.unset = c.unset
	case c.args[0] == "set":
		s.errExit = (s.errExit || slices.ContainsFunc(c.args, setsErrExit)) && !slices.Contains(c.args, "+e")
	case c.args[0] == "cd" && len(c.args) == 2:
		s.state.dir = resolve(c.dir, c.args[1])
		s.state.unset = c.unset
		if !s.IsFolder(s.state.dir) {
			s.refuse("it needs the folder %s", c.args[1])
		}
	case inList(". source", c.args[0]) && len(c.args) == 2 && filepath.Base(c.args[1]) == "activate":
		s.state.activated = filepath.Dir(resolve(c.dir, c.args[1]))
		s.run(c)
	default:
		s.run(c)
	}
}

func (s *shell) set(c *call, assignment *syntax.Assign) {
	if assignment.Name != nil && assignment.Value != nil {
		s.assign(c, assignment.Name.Value+"="+s.value(c, assignment.Value))
	} else if assignment.Name != nil && !assignment.Naked && assignment.Array == nil {
		s.assign(c, assignment.Name.Value+"=")
	}
	if assignment.Array != nil || assignment.Append {
		s.refuseFor(unfollowedSyntax)
	}
}
