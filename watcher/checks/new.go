package checks

import (
	"cmp"
	"runtime"
	"time"

	"golang.org/x/sync/semaphore"

	"marker-watch-mcp/watcher"
)

// New returns a Project. It starts nothing until it is asked.
func New(config Config) (*Project, error) {
	dirs, err := watcher.Spellings(config.Base.Dir)
	if err != nil {
		return nil, err
	}
	jobs := int64(cmp.Or(config.Jobs, runtime.NumCPU()))
	shared := &pool{jobs: jobs, turns: semaphore.NewWeighted(jobs)}
	if config.Base.Command = nil; config.Watcher != nil {
		shared.history, config.Base.Command = config.Watcher.History(), config.Watcher.Settings().Command
	} else {
		shared.history = watcher.NewHistory(config.Base.MaxResults, config.Base.LogFile)
	}
	// A person who is watching the watcher's terminal would see the rest drawn over it.
	config.Base.Quiet, config.Base.Console = config.Base.Console != nil, nil
	p, err := newProject(config, dirs[len(dirs)-1], shared, &conversations{})
	if err == nil {
		p.Meet(ShellConversation, time.Now())
	}
	return p, err
}

// ForWatcher returns a Project whose one check is a watcher, with no run.
func ForWatcher(w *watcher.Watcher) *Project {
	config := Config{Base: w.Settings(), Watcher: w}
	// Start has looked for the folder, and without Processes there is no run whose globs could be bad.
	p, _ := newProject(config, w.Root(), &pool{history: w.History()}, &conversations{})
	return p
}
