package diagnostics

import (
	"encoding/json"
	"path"
	"slices"
	"strings"
)

const (
	// maxLabelBytes is the longest label of a task runner.
	maxLabelBytes = 100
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
	case text[0] == '[':
		return cutBracketLabel(text)
	case text[0] == '{':
		return cutGoEvent(text)
	case f.lastTask != nil && strings.HasPrefix(text, "│") && strings.Contains(f.lastTask.label.text, " "):
		// On a terminal, pnpm names a task once and draws a line beside its output.
		return f.lastTask.label, strings.TrimPrefix(text[len("│"):], " ")
	}
	head := text[:min(len(text), maxLabelBytes)]
	owner := head[:nameLength(head)]
	if owner == "" || len(owner) == len(head) || !startsScript(head[len(owner)+1:]) && head[0] != '@' {
		return label{}, text
	}
	end := len(owner) + 1
	for end < len(head) && (isNameByte(head[end]) || isUpper(head[end]) || head[end] == ':') {
		end++
	}
	after, isEnd := cutLabelEnd(text[end:])
	script := strings.TrimSuffix(text[len(owner)+1:end], ":")
	switch separator := head[len(owner)]; {
	case separator == ':' && text[end-1] == ':' && isEnd && (script == "" || isScript(script)): // turbo, lerna
		return label{text: text[:end], owner: owner}, after
	case separator != ' ' || !isScript(script):
		return label{}, text
	}
	// pnpm's "folder script: " reads like prose, unless "folder script$ " has announced it.
	mark = label{text: text[:len(owner)+1+len(script)], owner: owner, isFolder: !hasAnyPrefix(owner, "@", "...")}
	if strings.HasPrefix(text[end:], "$ ") {
		return mark, ""
	}
	if text[end-1] != ':' || !isEnd {
		return label{}, text
	}
	_, isSeverity := severityWords[script]
	isSubfolder := strings.Contains(owner, "/") && owner[0] != '/' && !hasExtension(owner)
	if f.tasks[mark.text] != nil || isSubfolder && !isSeverity {
		return mark, after
	}
	return label{}, text
}

// cutBracketLabel reads the "[0] ", "[web] " or "[@shop/api]: " of concurrently, npm-run-all and yarn.
func cutBracketLabel(text string) (mark label, rest string) {
	end := 1
	for end < min(len(text), maxLabelBytes) && (isNameByte(text[end]) || text[end] == ':') {
		end++
	}
	name := text[1:end]
	rest, closed := strings.CutPrefix(text[end:], "]")
	rest, isEnd := cutLabelEnd(strings.TrimPrefix(rest, ":"))
	if !closed || !isEnd || name == "" || logLevel(name) != noLevel || hasAnyPrefix(name, bundlerTags...) {
		return label{}, text
	}
	owner, script, named := strings.Cut(name, ":")
	isCounter := isDigit(name[0]) && strings.Trim(name, digits) != ""
	if isCounter || named && !isScript(script) { // "[3/8] ", "[a.proto:3] "
		return label{}, text
	}
	return label{text: name, owner: owner}, rest
}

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

func cutLabelEnd(text string) (rest string, isEnd bool) {
	rest, isEnd = strings.CutPrefix(text, " ")
	return rest, isEnd || text == "" || text == "\r"
}

// nameBytes are those of the names of packages and their folders.
var nameBytes = func() (set [256]bool) {
	for _, c := range "abcdefghijklmnopqrstuvwxyz" + digits + "@/.-_" {
		set[c] = true
	}
	return set
}()

func isNameByte(c byte) bool { return nameBytes[c] }

func nameLength(text string) int {
	n := 0
	for n < len(text) && isNameByte(text[n]) {
		n++
	}
	return n
}

func startsScript(text string) bool { return text != "" && 'a' <= text[0] && text[0] <= 'z' }

// isScript tells "test:unit" from the "main.c:3" in a linker's "main.o:main.c:3: ".
func isScript(text string) bool { return startsScript(text) && !strings.ContainsAny(text, "./") }
