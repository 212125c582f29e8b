package discover

import (
	"marker-watch-mcp/watcher/discover/internal/finding"
	"marker-watch-mcp/watcher/disk"
	"marker-watch-mcp/watcher/environ"
)

// Found is what a project's manifests show.
type Found struct {
	Checks     []Spec
	NotChecked []NotChecked
	// Problems each name a manifest that is broken or unreadable, and the cause. Checks may be missing for it.
	Problems []string

	seen *disk.View
}

// Find returns the checks of the project at root, an absolute path without symbolic links.
// It runs nothing of the project's, downloads nothing and writes nothing.
func Find(root string, env environ.Env) *Found {
	result := finding.Find(root, env)
	found := &Found{Problems: result.Problems, seen: result.Seen}
	for _, check := range result.Checks {
		spec := Spec{
			Name: check.Name, Kind: check.Kind, Run: Shell(check.Run), Dir: check.Dir, Needs: check.Needs,
			Eager: check.Kind != "test", Env: check.Env, Source: check.Source, Reason: check.Reason,
			Programs: check.Programs,
		}
		if check.Watch != "" {
			spec.Watch = Shell(check.Watch)
		}
		if check.Uncached != "" {
			spec.Uncached = Shell(check.Uncached)
		}
		found.Checks = append(found.Checks, spec)
	}
	for _, step := range result.NotChecked {
		found.NotChecked = append(found.NotChecked, NotChecked(step))
	}
	return found
}

// ProgramsOf returns the programs that a command is known to start in dir, an absolute path: its own, and those
// behind sh -c, package scripts, task runners and `uv run`. Each is a name on PATH, or a full path.
func ProgramsOf(command Command, dir string, env environ.Env) []string {
	return finding.NewReader(dir, env).Programs(dir, command.Line)
}

// Changed reports whether Find could now give another result: something that it read, listed or
// looked for, installed programs included, is different. It is cheap, and safe for concurrent use.
func (f *Found) Changed(env environ.Env) bool { return f.seen != nil && f.seen.Changed(env) }
