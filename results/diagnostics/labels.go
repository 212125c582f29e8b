package diagnostics

import (
	"encoding/json"
	"strings"
	"unicode"

	"marker-watch-mcp/markers"
)

// A label is what a task runner puts before a line to name the task that printed it, such as "@shop/api:test: ".
type label struct {
	// text tells tasks apart. It is empty if the line has no label.
	text string
	// owner is the package that the task runs in, by name or, with isFolder, by folder.
	owner    string
	isFolder bool
}

// cutLabel splits a line into a task runner's label and the rest. With no label, mark.text is empty.
func (t *task) cutLabel(text string) (mark label, rest string) {
	switch {
	case text[0] == '{':
		return cutGoEvent(text)
	case t.lastTask != nil && strings.HasPrefix(text, "│") && strings.Contains(t.lastTask.label.text, " "):
		// On a terminal, pnpm names a task once and draws a line beside its output.
		return t.lastTask.label, strings.TrimPrefix(text[len("│"):], " ")
	}
	found, rest := markers.CutLabel(text)
	if found.Style == markers.NoLabel || !t.namesTask(found) {
		return label{}, text
	}
	isFolder := found.Style == markers.FolderScript && !hasAnyPrefix(found.Owner, "@", "...")
	if found.Announces {
		rest = ""
	}
	return label{text: found.Name, owner: found.Owner, isFolder: isFolder}, rest
}

// namesTask tells a label from the start of a tool's own message.
func (t *task) namesTask(found markers.Label) bool {
	// A linker's "main.o:main.c:3: " and protoc's "[a.proto:3] " name no script.
	isScript := found.Script == "" || (isLowerName(found.Script[:1]) && !isDigit(found.Script[0]) &&
		!strings.ContainsAny(found.Script, "./"))
	if !isScript || !isLowerName(found.Owner) {
		return false
	}
	switch found.Style {
	case markers.Bracketed:
		return !hasAnyPrefix(found.Name, bundlerTags...) && !strings.Contains(found.Name, " ")
	case markers.FolderScript:
		// pnpm's "folder script: " reads like prose, unless "folder script$ " has announced it.
		_, isSeverity := severityWords[found.Script]
		isSubfolder := strings.Contains(found.Owner, "/") && found.Owner[0] != '/' && !hasExtension(found.Owner)
		return found.Announces || t.tasks[found.Name] != nil || (isSubfolder && !isSeverity)
	}
	return found.Style != markers.Piped // a table's row has that form
}

// isLowerName reports whether a name has no capital, as a package's has none.
func isLowerName(name string) bool { return name != "" && !strings.ContainsFunc(name, unicode.IsUpper) }

// bundlerTags stand where a label does, at the start of a bundler's own messages.
var bundlerTags = []string{"vite", "builtin:", "plugin:"}

// cutGoEvent uncovers the text in an event of go test -json. Each package is a task.
func cutGoEvent(text string) (mark label, rest string) {
	var event struct{ Package, ImportPath, Output string }
	if !strings.Contains(text, `output","`) || json.Unmarshal([]byte(text), &event) != nil {
		return label{}, text
	}
	if event.Package == "" && event.ImportPath == "" {
		return label{}, text
	}
	return label{text: event.Package + event.ImportPath}, event.Output
}
