package judge

// A formatter is a check only in its checking form, and only where something enforces it.

import (
	"slices"
	"strings"

	"marker-watch-mcp/watcher/discover/internal/list"
	"marker-watch-mcp/watcher/discover/internal/shell"
)

// A formatter says how a tool that formats is turned from checking to writing.
type formatter struct {
	// writeFlag takes the place of the tool's flags for checking, if it needs one.
	writeFlag string
	// onlyLists marks a tool that names the files and still exits with 0.
	onlyLists bool
	// isChore marks a tool that entries call to tidy up, so that a call does not show that it is enforced.
	isChore bool
}

// rewrites reports whether a call of a formatter is in its writing form.
func (known *Tool) rewrites(args []string) bool {
	if known.formats == nil {
		return false
	}
	if known.formats.writeFlag != "" {
		return list.HasAny(args, "--write -w")
	}
	return !list.HasAny(args, known.needs)
}

// onlyMends reports whether a call formats files that nothing then compares.
func (o Origin) onlyMends(known *Tool, c shell.Call) bool {
	return known.rewrites(c.Args) && !c.FailsOnChange && !c.FailsOnOutput && (o.InCI || known.formats.isChore)
}

func inspectLister(j *judging, w *Work) {
	if !w.FailsOnOutput && !w.FailsOnChange {
		j.refuse("it passes whatever it finds")
	}
	j.mended = j.mended || !w.FailsOnOutput
}

// FixOf spells the command that mends what a formatter's work finds.
func (r *Judgement) FixOf(w Work) string {
	at := len(w.Tool.words)
	rest := slices.DeleteFunc(slices.Clone(w.Args[at:]), func(word string) bool {
		return list.Has(w.Tool.needs+" --check --diff", word)
	})
	if len(rest) > 0 && rest[len(rest)-1] == "--" {
		rest = rest[:len(rest)-1]
	}
	w.Args = slices.Concat(w.Args[:at], strings.Fields(w.Tool.formats.writeFlag), rest)
	return r.CommandOf(w)
}
