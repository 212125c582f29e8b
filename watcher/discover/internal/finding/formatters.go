package finding

// A formatter is a check only in its checking form, and only where something enforces it.

import (
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// maxFixes bounds the commands of one check's fix.
const maxFixes = 3

// A formatter says how a tool that formats is turned from checking to writing.
type formatter struct {
	// writeFlag takes the place of the tool's flags for checking, if it needs one.
	writeFlag string
	// onlyLists marks a tool that names the files and still exits with 0.
	onlyLists bool
	// isChore marks a tool that entries call to tidy up, so that a call does not show that it is enforced.
	isChore bool
}

// listerEnd turns a list of files into a failure, with a ! before the command.
const listerEnd = " 2>&1 | grep ."

// rewrites reports whether a call of a formatter is in its writing form.
func (known *tool) rewrites(args []string) bool {
	if known.formats == nil {
		return false
	}
	if known.formats.writeFlag != "" {
		return hasAny(args, "--write -w")
	}
	return !hasAny(args, known.needs)
}

// onlyMends reports whether a call formats files that nothing then compares.
func (t *trace) onlyMends(known *tool, c call) bool {
	return known.rewrites(c.args) && !c.failsOnChange && !c.failsOnOutput && (t.followsCI || known.formats.isChore)
}

func (c *candidate) onlyFormats() bool {
	return !slices.ContainsFunc(c.works, func(w work) bool { return w.tool.formats == nil })
}

// isUnenforced reports whether a work of one of the project's own entries is a formatter's, while CI decides on those.
func (c *candidate) isUnenforced(w work) bool {
	return c.ci.isWhole && !c.inCI && w.tool != nil && w.tool.formats != nil
}

// fix returns the command that mends what a check's formatters find, or "".
func (c *candidate) fix() string {
	var lines []string
	for _, w := range c.works {
		if w.tool.formats == nil {
			continue
		}
		at := len(w.tool.words)
		rest := slices.DeleteFunc(slices.Clone(w.args[at:]), func(word string) bool {
			return inList(w.tool.needs+" --check --diff", word)
		})
		if len(rest) > 0 && rest[len(rest)-1] == "--" {
			rest = rest[:len(rest)-1]
		}
		w.args = slices.Concat(w.args[:at], strings.Fields(w.tool.formats.writeFlag), rest)
		line := c.commandOf(w)
		if w.dir != c.dir {
			folder, _ := filepath.Rel(c.dir, w.dir)
			line = "(cd " + Quote(folder) + " && " + line + ")"
		}
		lines = append(lines, line)
	}
	fix := strings.Join(lines, " && ")
	if len(lines) > maxFixes || !c.mayShow(fix) {
		return ""
	}
	return fix
}

// listerIn returns the call of a formatter such as gofmt whose output a statement tests, as in test -z "$(gofmt -l .)".
func (s *shell) listerIn(statement *syntax.Stmt) (lister *syntax.CallExpr) {
	if chain, isChain := statement.Cmd.(*syntax.BinaryCmd); isChain && chain.Op == syntax.AndStmt {
		return nil
	}
	hasOtherWork := false
	readsOutput := false
	syntax.Walk(statement, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.CmdSubst, *syntax.ProcSubst:
			readsOutput = true
		case *syntax.BinaryCmd:
			readsOutput = readsOutput || node.Op == syntax.Pipe
		case *syntax.CallExpr:
			if len(node.Args) == 0 {
				break
			}
			words := []string{node.Args[0].Lit()}
			known := s.toolFor(words)
			isLister := known != nil && known.formats != nil && known.formats.onlyLists
			isLister = isLister || strings.HasPrefix(printed(node), "go fmt ")
			if isLister && node != statement.Cmd {
				lister = node
			}
			hasOtherWork = hasOtherWork || (!isLister && !isQuiet(words) && !inList("[ diff go", words[0]))
		}
		return true
	})
	if hasOtherWork || !readsOutput {
		return nil
	}
	return lister
}

// followLister takes such a call as a check. Only our own spelling of it may be run as it is.
func (s *shell) followLister(statement *syntax.Stmt, lister *syntax.CallExpr) {
	if printed(statement) != "! "+printed(lister)+listerEnd {
		s.mended = true
	}
	inner := *s
	inner.state.failsOnOutput = true
	inner.simple(lister)
}

func inspectLister(t *trace, w *work) {
	if !w.failsOnOutput && !w.failsOnChange {
		t.refuse("it passes whatever it finds")
	}
	t.mended = t.mended || !w.failsOnOutput
}
