package follow

import (
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"marker-watch-mcp/watcher/discover/internal/list"
	"marker-watch-mcp/watcher/discover/internal/shell"
	"marker-watch-mcp/watcher/discover/internal/tree"
)

var unreadableScript = shell.Cause{Text: "its shell text cannot be read"}

// A scriptWalk follows one script.
type scriptWalk struct {
	*follower
	words   shell.Expander
	errExit bool
}

// shell follows shell text, which starts with c's folder, variables and arguments.
func (f *follower) shell(c shell.Call, text string) {
	if text == "" {
		return
	}
	// The packages of a workspace mostly have the same scripts.
	file := tree.Remember(f.Project, text, func() *syntax.File { return shell.Parse(text) })
	if file == nil {
		f.refuseFor(unreadableScript)
		return
	}
	words := shell.Expander{Spelling: f.Spelling, State: c, Getenv: f.Getenv, OnDoubt: f.refuseFor}
	(&scriptWalk{follower: f, words: words}).sequence(file.Stmts)
}

// queryText looks at a command whose output a runner takes as a value.
func (f *follower) queryText(text string) {
	file := shell.Parse(text)
	if file == nil {
		f.refuseFor(unreadableScript)
		return
	}
	f.query(file)
}

func (f *follower) query(node syntax.Node) {
	if why, found := shell.MayDoMore(node); found {
		f.refuseFor(why)
	}
}

func (s *scriptWalk) sequence(statements []*syntax.Stmt) {
	hidden := Step{Kind: Unheeded, Cause: shell.Cause{Text: "a later command hides a failure"}}
	for i, statement := range statements {
		chain, isChain := statement.Cmd.(*syntax.BinaryCmd)
		switch {
		case i == len(statements)-1:
			s.statement(statement)
		case !s.errExit:
			s.group(hidden, func() { s.statement(statement) })
		case isChain && chain.Op == syntax.AndStmt && !statement.Background:
			// Even under set -e, a script goes on after the left side of && has failed.
			s.group(hidden, func() { s.statement(chain.X) })
			s.statement(chain.Y)
		default:
			s.statement(statement)
		}
	}
}

func (s *scriptWalk) statement(statement *syntax.Stmt) {
	if lister := shell.ListerIn(statement); lister != nil {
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
			s.set(&s.words.State, assignment)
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
		s.mayIgnoreFailure(shell.HidesFailure(command), func() { s.statement(command.X) })
		s.giveUp(command.Y)
	default:
		s.giveUp(statement)
	}
}

func (s *scriptWalk) redirect(redirect *syntax.Redirect) {
	c := s.words.State
	name := s.words.Value(&c, redirect.Word)
	if redirect.Hdoc != nil {
		s.query(redirect.Hdoc)
	}
	if shell.WritesFile(redirect) {
		s.record(Step{Kind: Redirect, Call: c, Path: name})
	}
}

// giveUp refuses syntax that can hide a failure or cannot be followed: pipes, ||, loops and the like.
// The commands in it are still looked at, so that they can be named.
func (s *scriptWalk) giveUp(node syntax.Node) {
	inner := *s
	s.unfollowed(shell.UnfollowedSyntax, func() {
		syntax.Walk(node, func(node syntax.Node) bool {
			command, isCommand := node.(*syntax.CallExpr)
			if isCommand {
				inner.simple(command)
			}
			return !isCommand
		})
	})
	s.words.Forget(node)
}

func setsErrExit(flag string) bool {
	return flag == "errexit" || (strings.HasPrefix(flag, "-") && strings.Contains(flag, "e"))
}

func (s *scriptWalk) simple(command *syntax.CallExpr) {
	c := s.words.State.With(nil)
	for _, assignment := range command.Assigns {
		s.set(&c, assignment)
	}
	for _, word := range command.Args {
		fields := s.words.Fields(&c, word)
		c.Args = append(c.Args, fields...)
	}
	switch {
	case len(c.Args) == 0:
		s.words.State.Env = c.Env
		s.words.State.Unset = c.Unset
	case c.Args[0] == "set":
		s.errExit = (s.errExit || slices.ContainsFunc(c.Args, setsErrExit)) && !slices.Contains(c.Args, "+e")
	case c.Args[0] == "cd" && len(c.Args) == 2:
		s.words.State.Dir = shell.Resolve(c.Dir, c.Args[1])
		// The script's own name may count from the folder that it has left.
		s.words.State.Script = ""
		s.words.State.Unset = c.Unset
		if !s.IsFolder(s.words.State.Dir) {
			s.refuse("it needs the folder %s", c.Args[1])
		}
	case list.Has(". source", c.Args[0]) && len(c.Args) == 2 && filepath.Base(c.Args[1]) == "activate":
		s.words.State.Activated = filepath.Dir(shell.Resolve(c.Dir, c.Args[1]))
		s.run(c)
	default:
		s.run(c)
	}
}

func (s *scriptWalk) set(c *shell.Call, assignment *syntax.Assign) {
	if assignment.Name != nil && assignment.Value != nil {
		s.assign(c, assignment.Name.Value+"="+s.words.Value(c, assignment.Value))
	} else if assignment.Name != nil && !assignment.Naked && assignment.Array == nil {
		s.assign(c, assignment.Name.Value+"=")
	}
	if assignment.Array != nil || assignment.Append {
		s.refuseFor(shell.UnfollowedSyntax)
	}
}

// followLister takes such a call as a check. Only our own spelling of it may be run as it is.
func (s *scriptWalk) followLister(statement *syntax.Stmt, lister *syntax.CallExpr) {
	if shell.Printed(statement) != "! "+shell.Printed(lister)+shell.ListerEnd {
		s.trace.IsRespelt = true
	}
	inner := *s
	inner.words.State.FailsOnOutput = true
	inner.simple(lister)
}
