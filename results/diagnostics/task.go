package diagnostics

import (
	"path"
	"slices"
	"strings"
)

const (
	// maxTasks bounds the tasks of one runner that are followed at a time. Past the limit, the oldest is forgotten.
	maxTasks = 256
	// maxTaskDepth allows a runner within a runner, and no more.
	maxTaskDepth = 2
)

// A task reads the lines that have one label, or none. Each task of a task runner has readers of its own, so that
// the lines of parallel tasks may come in any order.
type task struct {
	label    label
	out      output
	readers  readers
	patterns *patternReader

	depth     int
	tasks     map[string]*task
	taskOrder []*task
	lastTask  *task // printed the last line, if that had a label
}

func (t *task) setBase(base *scope) {
	t.readers.folders.base = base
	t.readers.folders.setBanner(&t.out, scope{})
}

// route gives a line to the task that printed it.
func (t *task) route(text string, number int) {
	if text != "" && text[0] > ' ' && t.depth < maxTaskDepth {
		mark, rest := t.cutLabel(text)
		if mark.text != "" {
			t.routeToTask(mark, rest, text[0] == '[', number)
			return
		}
	}
	t.lastTask = nil
	t.read(text, number)
}

func (t *task) routeToTask(mark label, rest string, bracketed bool, number int) {
	// Amid lines without labels, the "[plugin] " of a bundler is part of its message.
	if t.lastTask == nil && t.out.linesRead > 0 && bracketed {
		l := newLine(rest, number)
		accepted := t.patterns.read(&t.out, l, rest) || t.out.offerToOpenBlock(l)
		t.out.remember(l, accepted)
		if accepted {
			return
		}
	}
	if t.lastTask == nil || t.lastTask.label != mark {
		t.lastTask = t.taskFor(mark)
	}
	t.lastTask.route(rest, number)
}

func (t *task) taskFor(mark label) *task {
	if known := t.tasks[mark.text]; known != nil {
		return known
	}
	if t.tasks == nil {
		t.tasks = map[string]*task{}
	}
	found := t.out.found
	if len(t.taskOrder) == maxTasks {
		oldest := t.taskOrder[0]
		oldest.addOpenBlocks(found)
		delete(t.tasks, oldest.label.text)
		t.taskOrder = slices.Delete(t.taskOrder, 0, 1)
	}
	added := &task{label: mark, out: output{found: found}, patterns: t.patterns, depth: t.depth + 1}
	hint := scope{name: mark.owner}
	if mark.isFolder {
		hint.folder = path.Join(found.roots.dir(), mark.owner)
	}
	added.setBase(found.within(t.out.scope, hint))
	t.tasks[mark.text] = added
	t.taskOrder = append(t.taskOrder, added)
	return added
}

// read takes a line that has no label left.
func (t *task) read(text string, number int) {
	out := &t.out
	out.level = noLevel
	rest := text
	if strings.HasPrefix(text, "[") {
		out.level, rest = cutLevel(text)
	}
	if t.readers.ctest.isVerbose() {
		rest = withoutTestNumber(rest)
	}
	l := newLine(rest, number)
	if l.text != "" && !out.found.failed {
		out.found.failed = isFailureSummary(l)
	}
	if t.readers.node.inTAP {
		l = withoutTAPComment(l)
	}
	isOwnFormat := len(t.patterns.patterns) > 0 && t.patterns.read(out, l, text)
	accepted := isOwnFormat || out.offerToOpenBlock(l) || t.readers.read(out, l)
	out.remember(l, accepted)
}

func (t *task) hasOpenBlock() bool {
	return t.out.open != nil || slices.ContainsFunc(t.taskOrder, (*task).hasOpenBlock)
}

func (t *task) addOpenBlocks(to *collection) {
	if t.out.open != nil {
		for _, found := range t.out.open.findings() {
			t.out.addTo(to, &found)
		}
	}
	for _, inner := range t.taskOrder {
		inner.addOpenBlocks(to)
	}
}
