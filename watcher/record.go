package watcher

import (
	"cmp"
	"path/filepath"
	"slices"
	"time"

	"marker-watch-mcp/markers"
	"marker-watch-mcp/watcher/internal/proc"
)

const (
	defaultTriggerWindow = 2 * time.Second
	defaultFollowUp      = 300 * time.Millisecond
	// emptyRestart is how long a start line may stand alone before we take it that nothing runs.
	emptyRestart = 3 * time.Second
)

// A Record is what a watcher has done since its start, at one moment.
type Record struct {
	StartedAt  time.Time
	LastOutput time.Time
	// Tools has one for each label of a task runner, or else just one.
	Tools []Tool
	// Unfollowed names a tool that prints to the terminal too, and whose builds are not followed.
	Unfollowed string
	// Outputs are the absolute paths that the tools' flags name for their output.
	Outputs []string
	// Exit is nil while the command runs.
	Exit *Exit
	// FolderReplaced says that the command's folder is no longer the one that it was started in.
	FolderReplaced bool
	// Changes differs between two Records if a build began or ended in between.
	Changes int
}

// A Tool is one of a command's tools.
type Tool struct {
	Label string
	// Preset is nil until one is recognised.
	Preset *markers.Preset
	// Behavior is the preset's, corrected by the tool's flags and by the settings.
	Behavior markers.Behavior
	// Builds are the newest of each step of a script, or else the one newest. The latest comes last.
	Builds []*Build
	// RoundStart is the first step of the script's latest round, or else the newest build.
	RoundStart *Build
	// Periods are those of its builds, oldest first. One that began again with no end line counts too.
	Periods []Period
	// OpenSince is when the build under way began, or zero.
	OpenSince time.Time
	// StillWorking says that the newest build's end line may not be the end of the work.
	StillWorking bool
	// QuietAt is when neither a late error nor a further step is to be expected.
	QuietAt time.Time
	// KeysAt is when keys were last typed, and KeysOpen says that no build has answered them.
	KeysAt   time.Time
	KeysOpen bool
	// CutShort says that the command ended during a build.
	CutShort bool
}

// A Period is when one build ran. It read no file before ReadsFrom, and had surely begun by Start.
type Period struct{ ReadsFrom, Start, End time.Time }

// Newest returns the tool's latest finished build, or nil.
func (t Tool) Newest() *Build {
	if len(t.Builds) == 0 {
		return nil
	}
	return t.Builds[len(t.Builds)-1]
}

// Record takes in what the command has printed so far, and returns what it has done.
func (w *Watcher) Record() Record {
	s := w.session.Load()
	s.catchUp()
	commands := s.listCommands()
	record := Record{StartedAt: s.startedAt, FolderReplaced: s.folderReplaced()}
	s.mu.Lock()
	defer s.mu.Unlock()
	record.LastOutput = s.lastOutput
	record.Unfollowed = s.unfollowed()
	record.Changes = s.changes
	if s.exit != nil && !s.replaced {
		record.Exit = new(*s.exit)
	}
	for _, part := range s.splitter.Parts() {
		tool := s.recorders[part.Label].describe(part.Preset(), s.behaviorOf(part.Preset(), part.Label, commands))
		tool.StillWorking = s.exit == nil && (part.Overlapping() || s.unsettled > 0)
		record.Tools = append(record.Tools, tool)
		for _, path := range tool.Behavior.Outputs(commands) {
			if !filepath.IsAbs(path) {
				path = filepath.Join(s.origin.realDir(), path)
			}
			record.Outputs = append(record.Outputs, filepath.Clean(path))
		}
	}
	return record
}

func (r *recorder) describe(preset *markers.Preset, behavior markers.Behavior) Tool {
	tool := Tool{
		Label: r.origin.label.Name, Preset: preset, Behavior: behavior, Periods: slices.Clip(r.periods),
		KeysAt: r.keysAt, KeysOpen: r.keysOpen, CutShort: r.cutShort,
	}
	if r.isBuilding() {
		tool.OpenSince = r.open.Start
	}
	switch {
	case r.newest == nil:
	case r.newest.Step == "":
		tool.Builds = []*Build{r.newest}
		tool.RoundStart = r.newest
		tool.QuietAt = r.newest.End.Add(r.newest.Preset.Settles)
	default:
		for _, step := range r.steps {
			tool.Builds = append(tool.Builds, step.build)
		}
		tool.RoundStart = r.steps.round()[0].build
		tool.QuietAt = r.newest.End.Add(r.steps.wait(behavior.FollowUp))
	}
	return tool
}

// isBuilding is false for a start line that nothing has followed for a while, as `node --test --watch` can print.
func (r *recorder) isBuilding() bool {
	if r.open == nil {
		return false
	}
	return !r.open.Preset.EmptyRestarts || r.printed || time.Since(r.open.Start) <= emptyRestart
}

func (s *session) behaviorOf(preset *markers.Preset, label string, commands [][]string) (behavior markers.Behavior) {
	if preset != nil {
		behavior = preset.Behavior
	}
	behavior.Learn(commands)
	if label != "" {
		behavior.RerunKeys = "" // a task runner keeps the keys for itself
	}
	behavior.TriggerWindow = cmp.Or(s.config.TriggerWindow, behavior.TriggerWindow, defaultTriggerWindow)
	behavior.FollowUp = cmp.Or(behavior.FollowUp, defaultFollowUp)
	behavior.RerunKeys = cmp.Or(s.config.RerunKeys, behavior.RerunKeys)
	return behavior
}

// unfollowed is Record.Unfollowed. Hold the lock.
func (s *session) unfollowed() (name string) {
	if s.splitter.Crowded() {
		return "further tools"
	}
	for _, part := range s.splitter.Parts() {
		name = cmp.Or(name, part.Rival())
	}
	return name
}

// listCommands lists the session's processes. That takes a millisecond or two, so it is done once for each change.
func (s *session) listCommands() [][]string {
	s.mu.Lock()
	commands := s.commands
	changes := s.changes
	isCurrent := s.commandsAt == changes && changes > 0
	s.mu.Unlock()
	if isCurrent {
		return commands
	}
	commands = s.child.Commands()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.commands = commands
	s.commandsAt = changes
	return commands
}

// Changes returns what Record.Changes would now be.
func (w *Watcher) Changes() int {
	s := w.session.Load()
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.changes
}

// Activity is what a watcher's processes are doing.
type Activity = proc.Activity

// Activity looks at the command's processes.
func (w *Watcher) Activity() Activity { return w.session.Load().child.Activity() }

// TypeRerunKeys has a tool run everything again, unless it has begun to build or been given keys since the Record.
func (w *Watcher) TypeRerunKeys(tool Tool) {
	s := w.session.Load()
	s.mu.Lock()
	defer s.mu.Unlock()
	r := s.recorders[tool.Label]
	if r == nil || r.newest != tool.Newest() || r.isBuilding() || !r.keysAt.Equal(tool.KeysAt) {
		return
	}
	r.keysAt = time.Now()
	r.keysOpen = true
	s.child.Type([]byte(tool.Behavior.RerunKeys))
}
