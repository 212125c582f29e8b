package shell

import (
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"marker-watch-mcp/watcher/discover/internal/argv"
	"marker-watch-mcp/watcher/discover/internal/list"
)

// MaxBytes bounds one script, and with it the depth of its syntax.
const MaxBytes = 64 << 10

// Parse returns nil for text that is too long, or is not for sh.
func Parse(text string) *syntax.File {
	if len(text) <= MaxBytes {
		if file, err := syntax.NewParser().Parse(strings.NewReader(text), ""); err == nil {
			return file
		}
	}
	return nil
}

// WritesFile reports whether a redirection writes to a file.
func WritesFile(redirect *syntax.Redirect) bool {
	switch redirect.Op {
	case syntax.RdrIn, syntax.DplIn, syntax.Hdoc, syntax.DashHdoc, syntax.WordHdoc:
		return false
	case syntax.DplOut:
		return !list.Has("1 2 -", redirect.Word.Lit())
	}
	return true
}

// Printed returns a part of a script as one line.
func Printed(node syntax.Node) string {
	var text strings.Builder
	if err := syntax.NewPrinter(syntax.SingleLine(true)).Print(&text, node); err != nil {
		return computed
	}
	return strings.TrimSpace(text.String())
}

// FirstWord returns the program of a simple statement, or "".
func FirstWord(statement *syntax.Stmt) string {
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

// HidesFailure reports whether a command is `A || B`, where B always passes, as `true` and `exit 0` do.
func HidesFailure(command *syntax.BinaryCmd) bool {
	return command.Op == syntax.OrStmt && alwaysPasses(command.Y)
}

func alwaysPasses(statement *syntax.Stmt) bool {
	mayFail := func(inner *syntax.Stmt) bool { return !alwaysPasses(inner) }
	switch command := statement.Cmd.(type) {
	case *syntax.Block:
		return !slices.ContainsFunc(command.Stmts, mayFail)
	case *syntax.Subshell:
		return !slices.ContainsFunc(command.Stmts, mayFail)
	}
	// What is printed to a file may be a failure that is noted for later.
	isNoted := slices.ContainsFunc(statement.Redirs, WritesFile)
	return (list.Has("true : echo printf", FirstWord(statement)) && !isNoted) || Printed(statement) == "exit 0"
}

// Listers are the formatters that name the files which they would change, and still exit with 0.
const Listers = "gofmt gofumpt goimports"

// ListerEnd turns a list of files into a failure, with a ! before the command.
const ListerEnd = " 2>&1 | grep ."

// ListerIn returns the call of a formatter such as gofmt whose output a statement tests, as in test -z "$(gofmt -l .)".
func ListerIn(statement *syntax.Stmt) (lister *syntax.CallExpr) {
	if chain, isChain := statement.Cmd.(*syntax.BinaryCmd); isChain && chain.Op == syntax.AndStmt {
		return nil
	}
	if !readsOutput(statement) {
		return nil
	}
	hasOtherWork := false
	syntax.Walk(statement, func(node syntax.Node) bool {
		call, isCall := node.(*syntax.CallExpr)
		if !isCall || len(call.Args) == 0 {
			return true
		}
		program := call.Args[0].Lit()
		isLister := list.Has(Listers, filepath.Base(program)) || strings.HasPrefix(Printed(call), "go fmt ")
		if isLister && call != statement.Cmd {
			lister = call
		}
		isHelper := argv.IsQuiet([]string{program}) || list.Has("[ diff go", program)
		hasOtherWork = hasOtherWork || (!isLister && !isHelper)
		return true
	})
	if hasOtherWork {
		return nil
	}
	return lister
}

// readsOutput reports whether a statement has a pipe or a substitution.
func readsOutput(statement *syntax.Stmt) (found bool) {
	syntax.Walk(statement, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.CmdSubst, *syntax.ProcSubst:
			found = true
		case *syntax.BinaryCmd:
			found = found || node.Op == syntax.Pipe
		}
		return !found
	})
	return found
}

// PlainWords splits a shell line that is one command with nothing to expand, or returns nil.
func PlainWords(line string) []string {
	file, err := syntax.NewParser().Parse(strings.NewReader(line), "")
	if err != nil || len(line) > MaxBytes || len(file.Stmts) != 1 {
		return nil
	}
	statement := file.Stmts[0]
	command, isPlain := statement.Cmd.(*syntax.CallExpr)
	if !isPlain || statement.Background || statement.Negated || len(statement.Redirs) > 0 {
		return nil
	}
	syntax.Walk(command, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.ParamExp, *syntax.CmdSubst, *syntax.ArithmExp, *syntax.ProcSubst, *syntax.ExtGlob, *syntax.ArrayExpr:
			isPlain = false
		case *syntax.Word:
			isPlain = isPlain && !slices.ContainsFunc(node.Parts, isExpandedLiteral)
		}
		return isPlain
	})
	if !isPlain {
		return nil
	}
	return SplitWords(line[:command.End().Offset()])
}

func isExpandedLiteral(part syntax.WordPart) bool {
	literal, isLiteral := part.(*syntax.Lit)
	return isLiteral && strings.ContainsAny(literal.Value, GlobLetters+"~")
}
