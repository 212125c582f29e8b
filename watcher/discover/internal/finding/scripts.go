package finding

import (
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// PlainWords splits a shell line that is one command with nothing to expand, or returns nil.
func PlainWords(line string) []string {
	file, err := syntax.NewParser().Parse(strings.NewReader(line), "")
	if err != nil || len(line) > maxShellBytes || len(file.Stmts) != 1 {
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
	return splitWords(line[:command.End().Offset()])
}

func isExpandedLiteral(part syntax.WordPart) bool {
	literal, isLiteral := part.(*syntax.Lit)
	return isLiteral && strings.ContainsAny(literal.Value, globLetters+"~")
}

// Script returns the words of the package script that a command runs in dir, with its further
// arguments, and whether it runs one. There are no words for a script that is not one plain command.
func (r *Reader) Script(dir string, command []string) (words []string, isScript bool) {
	if len(command) == 0 || !inList("npm pnpm yarn bun", filepath.Base(command[0])) {
		return nil, false
	}
	parsed := parseManagerCall(filepath.Base(command[0]), command[1:])
	if parsed.verb == "exec" || parsed.isOwnCommand() || parsed.isBunCommand() {
		return nil, false
	}
	manifest := r.finder.packageAt(dir)
	name := parsed.rest[0]
	if manifest.Scripts[name] == nil {
		return nil, false
	}
	words = PlainWords(strings.Join(manifest.Scripts[name], " "))
	// What runs before the script may be part of the check, and a flag may choose another package.
	if words == nil || manifest.Scripts["pre"+name] != nil || !isSubset(parsed.flags, []string{"-s", "--silent"}) {
		return nil, true
	}
	return append(words, withoutDashes(parsed.rest[1:])...), true
}

// withoutDashes removes the -- that may come before a script's arguments.
func withoutDashes(arguments []string) []string {
	if len(arguments) > 0 && arguments[0] == "--" {
		return arguments[1:]
	}
	return arguments
}
