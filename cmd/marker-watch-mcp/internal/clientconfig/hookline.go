package clientconfig

import (
	"regexp"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// A hook is committed, so it also runs for people who do not have the program. Some clients deny
// a tool call for any exit code but 0, so a hook's line ends in one of these.
const (
	exitQuietly    = "; exit 0"
	exitWithAnswer = "; exit $(($? == 2 ? 2 : 0))"
)

const lateFlag = " --later"

// fullPath matches the program where it is named in a way that no other clone shares.
var fullPath = regexp.MustCompile(`^(/\S*/marker-watch-mcp|'/.*/marker-watch-mcp')$`)

// A hookLine is a shell line that holds a call of `check --hook`.
type hookLine struct {
	text string
	call *syntax.CallExpr
	last *syntax.Stmt
}

func parseHookLine(text string) (line hookLine, isOurs bool) {
	if !strings.Contains(text, "check --hook ") {
		return line, false
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(text), "")
	if err != nil || len(file.Stmts) == 0 {
		return line, false
	}
	line = hookLine{text: text, last: file.Stmts[len(file.Stmts)-1]}
	for node := range syntax.Preorder(file) {
		if call, isCall := node.(*syntax.CallExpr); isCall && len(call.Args) > 0 {
			if strings.Contains(line.textOf(call), "check --hook ") {
				line.call = call
			}
		}
	}
	return line, line.call != nil
}

func (l hookLine) textOf(node syntax.Node) string {
	return l.text[node.Pos().Offset():node.End().Offset()]
}

// isFor reports whether the call names the same folder as place, which may be none.
func (l hookLine) isFor(place string) bool {
	if place == "" {
		return !strings.Contains(l.textOf(l.call), "--cwd")
	}
	return strings.Contains(l.textOf(l.call)+" ", " "+place+" ")
}

func (l hookLine) isLate() bool { return strings.Contains(l.textOf(l.call), lateFlag) }

// rewritten returns the line with program in place of a full path, and with --wait if it needs one.
func (l hookLine) rewritten(program string, needsWait bool) string {
	text := l.text
	if needsWait && !strings.Contains(l.textOf(l.call), "--wait") {
		end := l.call.End().Offset()
		text = text[:end] + waitFlag(entryWait) + text[end:]
	}
	if first := l.call.Args[0]; fullPath.MatchString(l.textOf(first)) {
		text = text[:first.Pos().Offset()] + program + text[first.End().Offset():]
	}
	return text
}

// harmless makes a line silent where the program is missing, and gives it an ending.
// A line that already chooses its exit code stays as it is.
func harmless(text, ending string) string {
	line, isOurs := parseHookLine(text)
	if !isOurs || line.last.Background || line.exits() {
		return text
	}
	end := line.last.End().Offset()
	text = strings.TrimSuffix(text[:end], ";") + ending + text[end:]
	if line.last.Cmd != syntax.Command(line.call) {
		return text
	}
	start := line.last.Pos().Offset()
	return text[:start] + "command -v " + line.textOf(line.call.Args[0]) + " >/dev/null && " + text[start:]
}

func (l hookLine) exits() bool {
	call, isCall := l.last.Cmd.(*syntax.CallExpr)
	return isCall && len(call.Args) > 0 && call.Args[0].Lit() == "exit"
}
