package read

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"marker-watch-mcp/watcher/discover/internal/ci"
	"marker-watch-mcp/watcher/discover/internal/shell"
	"marker-watch-mcp/watcher/discover/internal/tasks"
	"marker-watch-mcp/watcher/discover/internal/tree"
)

func makeTargets(r *Reader, dir string) (entries []Entry) {
	recipes := r.MakefileAt(dir)
	if recipes == nil {
		return nil
	}
	file := filepath.Base(recipes.File.Path)
	for _, target := range recipes.File.Targets {
		name := target.Name
		if target.Hidden || strings.ContainsAny(name, "/.") {
			continue
		}
		entries = append(entries, Entry{Name: name, Line: "make " + shell.Quote(name), Source: file + ": " + name})
		if !recipes.IsPhony(name) {
			// This one is taken where make could find the target up to date, and so check nothing.
			entries = append(entries, Entry{Name: name, Line: "make -B " + shell.Quote(name), Source: file + ": " + name})
		}
	}
	if goal := recipes.File.DefaultGoal; goal != "" {
		entries = append(entries, Entry{Name: goal, Line: "make", Source: file + ": " + goal, IsDefault: true})
	}
	return entries
}

func justRecipes(r *Reader, dir string) (entries []Entry) {
	source, file := r.JustfileAt(dir)
	for _, name := range slices.Sorted(maps.Keys(file.Recipes)) {
		if !strings.HasPrefix(name, "_") {
			entries = append(entries, Entry{Name: name, Line: "just " + shell.Quote(name), Source: source + ": " + name})
		}
	}
	return entries
}

func taskEntries(r *Reader, dir string) (entries []Entry) {
	source, file := r.TaskfileAt(dir)
	for _, name := range slices.Sorted(maps.Keys(file.Tasks)) {
		if listed := file.Tasks[name]; listed != nil && !listed.Internal {
			line := "task " + shell.Quote(name)
			if listed.Sources != nil {
				// Task would otherwise skip the work if the files that it lists are unchanged.
				line = "task --force " + shell.Quote(name)
			}
			entries = append(entries, Entry{Name: name, Line: line, Source: source + ": " + name})
		}
	}
	return entries
}

func toxEntries(r *Reader, dir string) (entries []Entry) {
	source, config := r.ToxAt(dir)
	if config == nil {
		return nil
	}
	for _, env := range config.DefaultEnvs() {
		name := env
		if tasks.IsPythonEnv(env) {
			name = "test"
		}
		entries = append(entries, Entry{Name: name, Line: "tox -e " + shell.Quote(env), Source: source + ": " + env})
	}
	return entries
}

func noxEntries(r *Reader, dir string) (entries []Entry) {
	for _, session := range r.SessionsAt(dir) {
		if name := session.Name; session.IsDefault {
			entries = append(entries, Entry{Name: name, Line: "nox -s " + shell.Quote(name), Source: "noxfile.py: " + name})
		}
	}
	return entries
}

// preCommitEntries offers the hooks only where CI says nothing, since at a commit they see only changed files.
func preCommitEntries(r *Reader, dir string) []Entry {
	if r.CI.ChecksCode || dir != r.Top {
		return nil
	}
	return []Entry{{Name: "lint", Line: "pre-commit run --all-files", Source: tree.PreCommitFile}}
}

// HostedHooks returns the job of the service that runs pre-commit for each pull request, if the project uses it.
func (r *Reader) HostedHooks() []ci.Job {
	config := r.PreCommitAt(r.Top)
	if config == nil || config.CI == nil {
		return nil
	}
	before, _, _ := strings.Cut("\n"+r.Text(r.Top, tree.PreCommitFile), "\nci:")
	return []ci.Job{{Steps: []ci.Step{{
		Place:  ci.Place{File: filepath.Join(r.Top, tree.PreCommitFile), Line: 1 + strings.Count(before, "\n")},
		Script: "pre-commit run --all-files", Dir: r.Top, Env: []string{"SKIP=" + strings.Join(config.CI.Skip, ",")},
	}}}}
}
