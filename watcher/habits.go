package watcher

import (
	"cmp"
	"path/filepath"
	"slices"
	"time"

	"marker-watch-mcp/markers"
	"marker-watch-mcp/watcher/disk"
	"marker-watch-mcp/watcher/inputs"
	"marker-watch-mcp/watcher/internal/filekind"
)

const (
	defaultTriggerWindow = 2 * time.Second
	defaultFollowUp      = 300 * time.Millisecond
)

// habitsOf returns a tool's preset's habits, corrected by what the running processes show and by the settings.
func habitsOf(t tool, commands [][]string, settings Config) (h markers.Habits) {
	if t.preset != nil {
		h = t.preset.Habits
	}
	if h.Learn(commands); t.label != "" {
		h.RerunKeys = "" // a task runner keeps the keys for itself
	}
	h.TriggerWindow = cmp.Or(settings.TriggerWindow, h.TriggerWindow, defaultTriggerWindow)
	h.FollowUp = cmp.Or(h.FollowUp, defaultFollowUp)
	h.RerunKeys = cmp.Or(settings.RerunKeys, h.RerunKeys)
	return h
}

// queryFor asks for the files that any of the tools reads, less those that any writes.
func queryFor(all []markers.Habits, commands [][]string, dir string) (query inputs.Query) {
	for _, h := range all {
		query.Only = append(query.Only, h.Inputs...)
		query.TypeScriptOutputs = query.TypeScriptOutputs || h.EmitsTypeScript
		query.NoteContents = max(query.NoteContents, filesToNote(h))
		for _, path := range h.Outputs(commands) {
			if !filepath.IsAbs(path) {
				path = filepath.Join(dir, path)
			}
			if clean := filepath.Clean(path); clean != dir && disk.Contains(dir, clean) {
				query.Outputs = append(query.Outputs, path)
			}
		}
	}
	if slices.ContainsFunc(all, func(h markers.Habits) bool { return len(h.Inputs) == 0 }) {
		query.Only = nil
	} else {
		query.Only = append(query.Only, filekind.LockFiles...)
	}
	return query
}
