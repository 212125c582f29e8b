package diagnostics

import (
	"fmt"
	"path"
	"strings"
)

// maxNoteDistance is how many lines of quoted source may lie between an error and its note.
const maxNoteDistance = 8

// lastFinding says where an output's newest finding is kept, for a note that may follow.
type lastFinding struct {
	kept  bool
	grade grade
	index int
	// at is the output's linesRead when the finding was complete.
	at int
}

// unhelpfulNotes say nothing that helps to mend an error.
var unhelpfulNotes = []string{
	"each undeclared identifier", "See https://", "for further information", "for more information", "`#[", "`-D ",
	"to override `", "this error originates in", "this warning originates in", "run with `",
	"requested on the command line",
}

// addNote gives a compiler's first "file:line: note: text" to the error or warning above it.
func (out *output) addNote(note finding) bool {
	if !out.last.kept || out.linesRead-out.last.at > maxNoteDistance || hasAnyPrefix(note.message, unhelpfulNotes...) {
		return true
	}
	found := &out.found.kept[out.last.grade][out.last.index]
	switch file := out.found.roots.relative(note.file); {
	case file == found.file && note.line == found.line:
		found.addMessageLine("note: " + note.message)
	case strings.HasPrefix(path.Ext(file), ".py"): // mypy's notes on other lines stand alone
	default:
		found.addMessageLine(fmt.Sprintf("note: %s (%s:%d)", note.message, file, note.line))
	}
	out.last.kept = false
	return true
}

// withoutNotes cuts a message before its advice, which compilers give only for the first of several like errors.
func withoutNotes(message string) string {
	message, _, _ = strings.Cut(message, "\nnote: ")
	message, _, _ = strings.Cut(message, "\nhelp: ")
	return message
}
