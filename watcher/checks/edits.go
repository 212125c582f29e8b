package checks

import (
	"slices"
	"time"

	"marker-watch-mcp/watcher/inputs"
)

const (
	// maxEdited bounds the files of an editLog. Past it, all that came before counts as unknown.
	maxEdited = 10_000
	// maxAuthors bounds the agents that are kept for one file. The earliest goes.
	maxAuthors = 8
)

// An author is the main agent or a subagent of a conversation.
type author struct{ conversation, agent string }

func authorOf(question Question) author { return author{question.Conversation, question.Hook.Agent} }

// An editLog holds when each source last changed, and whose hooks named it. No file system says who wrote a file,
// so a change that no hook has named since may be anyone's.
type editLog struct {
	files map[string]*editedFile
	// unknownAt is no earlier than the last change of which the log has no file, and lastAt than any.
	unknownAt time.Time
	lastAt    time.Time
}

type editedFile struct {
	// The last change came between earliest and latest.
	earliest time.Time
	latest   time.Time
	namings  []naming // oldest first
}

type naming struct {
	by author
	at time.Time
}

func (l *editLog) file(path string) *editedFile {
	if l.files[path] != nil {
		return l.files[path]
	}
	if l.files == nil || len(l.files) == maxEdited {
		l.files = map[string]*editedFile{}
		l.noteUnknown(l.lastAt)
	}
	l.files[path] = &editedFile{}
	return l.files[path]
}

func (l *editLog) noteUnknown(at time.Time) {
	l.unknownAt = later(l.unknownAt, at)
	l.lastAt = later(l.lastAt, at)
}

func (l *editLog) note(change inputs.Change) {
	isFile := change.Class == inputs.Source && !change.IsFolder
	switch {
	case change.Kind == inputs.Unknown:
		l.noteUnknown(change.Latest)
	case change.IsEdit() && (isFile || change.Class == inputs.Packages):
		file := l.file(change.Path)
		file.earliest = change.Earliest
		file.latest = change.Latest
		l.lastAt = later(l.lastAt, change.Latest)
	}
}

// name notes that an agent's hook said, at a time, that it has just edited a file.
func (l *editLog) name(path string, by author, at time.Time) {
	file := l.file(path)
	file.namings = slices.DeleteFunc(file.namings, func(n naming) bool { return n.by == by })
	file.namings = append(file.namings[max(0, len(file.namings)+1-maxAuthors):], naming{by, at})
}

// wasNamedBy reports whether an agent's hook has named a file since a time.
func (l *editLog) wasNamedBy(path string, by author, since time.Time) bool {
	file := l.files[path]
	return file != nil && slices.ContainsFunc(file.namings, func(n naming) bool { return n.by == by && n.at.After(since) })
}

// changesSince reports whether some change since a time may be an agent's own, and whether some is surely another's.
func (l *editLog) changesSince(since time.Time, by author) (mayBeOwn, hasOthers bool) {
	mayBeOwn = l.unknownAt.After(since)
	for path, file := range l.files {
		if !file.latest.After(since) {
			continue
		}
		isNamed := slices.ContainsFunc(file.namings, func(n naming) bool { return !n.at.Before(file.earliest) })
		if isNamed && !l.wasNamedBy(path, by, since) {
			hasOthers = true
		} else {
			mayBeOwn = true
		}
	}
	return mayBeOwn, hasOthers
}
