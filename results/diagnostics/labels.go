package diagnostics

import (
	"encoding/json"
	"path"
	"slices"
	"strings"
	"unicode"

	"marker-watch-mcp/markers"
)

const (
	// maxTasks bounds the tasks of one runner that are followed at a time. Past the limit, the oldest is forgotten.
	maxTasks = 256
	// maxTaskDepth allows a runner within a runner, and no more.
	maxTaskDepth = 2
)

// A label is what a task runner puts before a line to name the task that printed it, such as "@shop/api:test: ".
type label struct {
	// text tells tasks apart. It is empty if the line has no label.
	text string
	// owner is the package that the task runs in, by name or, with isFolder, by folder.
	owner    string
	isFolder bool
}

// route gives a line to the Finder of the task that printed it, so that
// the lines of parallel tasks may come in any order.
func (f *Finder) route(text string, number int) {
	if text != "" && text[0] > ' ' && f.depth < maxTaskDepth {
		if mark, rest := f.cutLabel(text); mark.text != "" {
			f.routeToTask(mark, rest, text[0] == '[', number)
			return
		}
	}
	f.lastTask = nil
	f.read(text, number)
}

func (f *Finder) routeToTask(mark label, rest string, bracketed bool, number int) {
	// Amid lines without labels, the "[plugin] " of a bundler is part of its message.
	if f.lastTask == nil && f.linesRead > 0 && bracketed {
		l := newLine(rest, number)
		taken := f.readByPattern(l, rest) || f.offerToOpenBlock(l)
		if f.remember(l, taken); taken {
			return
		}
	}
	if f.lastTask == nil || f.lastTask.label != mark {
		f.lastTask = f.task(mark)
	}
	f.lastTask.route(rest, number)
}

func (f *Finder) task(mark label) *Finder {
	if task := f.tasks[mark.text]; task != nil {
		return task
	}
	if f.tasks == nil {
		f.tasks = map[string]*Finder{}
	}
	if len(f.taskOrder) == maxTasks {
		oldest := f.taskOrder[0]
		oldest.addOpenBlocks(f.found)
		delete(f.tasks, oldest.label.text)
		f.taskOrder = slices.Delete(f.taskOrder, 0, 1)
	}
	task := &Finder{shared: f.shared, label: mark, depth: f.depth + 1}
	hint := scope{name: mark.owner}
	if mark.isFolder {
		hint.folder = path.Join(f.found.roots.dir(), mark.owner)
	}
	task.setBase(f.found.within(f.scope, hint))
	f.tasks[mark.text], f.taskOrder = task, append(f.taskOrder, task)
	return task
}

// cutLabel splits a line into a task runner's label and the rest. With no label, mark.text is empty.
func (f *Finder) cutLabel(text string) (mark label, rest string) {
	switch {
	case text[0] == '{':
		return cutGoEvent(text)
	case f.lastTask != nil && strings.HasPrefix(text, "│") && strings.Contains(f.lastTask.label.text, " "):
		// On a terminal, pnpm names a task once and draws a line beside its output.
		return f.lastTask.label, strings.TrimPrefix(text[len("│"):], " ")
	}
	found, rest := markers.CutLabel(text)
	if found.Style == markers.NoLabel || !f.namesTask(found) {
		return label{}, text
	}
	isFolder := found.Style == markers.FolderScript && !hasAnyPrefix(found.Owner, "@", "...")
	if found.Announces {
		rest = ""
	}
	return label{text: found.Name, owner: found.Owner, isFolder: isFolder}, rest
}

// namesTask tells a label from the start of a tool's own message.
func (f *Finder) namesTask(found markers.Label) bool {
	// A linker's "main.o:main.c:3: " and protoc's "[a.proto:3] " name no script.
	isScript := found.Script == "" || (isLowerName(found.Script[:1]) && !isDigit(found.Script[0]) &&
		!strings.ContainsAny(found.Script, "./"))
	if !isScript || !isLowerName(found.Owner) {
		return false
	}
	switch found.Style {
	case markers.Bracketed:
		isCounter := isDigit(found.Name[0]) && strings.Trim(found.Name, digits) != "" // "[3/8] "
		isTag := logLevel(found.Name) != noLevel || hasAnyPrefix(found.Name, bundlerTags...)
		return !isCounter && !isTag && !strings.Contains(found.Name, " ")
	case markers.FolderScript:
		// pnpm's "folder script: " reads like prose, unless "folder script$ " has announced it.
		_, isSeverity := severityWords[found.Script]
		isSubfolder := strings.Contains(found.Owner, "/") && found.Owner[0] != '/' && !hasExtension(found.Owner)
		return found.Announces || f.tasks[found.Name] != nil || (isSubfolder && !isSeverity)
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
