// Package finding works out a project's checks from its CI and its manifests. It runs nothing.
//
// Each stage has a package, and examine shows them together:
//
//  1. read lists the entries, such as CI's commands and package scripts.
//  2. follow follows an entry down to its steps.
//  3. judge says what each step checks, and whether it is safe.
//
// This package chooses among the entries. cichoose.go takes CI's, choose.go takes one for each piece of work
// that is left, and notchecked.go names the steps that no check runs.
package finding

import (
	"fmt"
	"path/filepath"
	"slices"

	"marker-watch-mcp/watcher/discover/internal/follow"
	"marker-watch-mcp/watcher/discover/internal/judge"
	"marker-watch-mcp/watcher/discover/internal/read"
	"marker-watch-mcp/watcher/discover/internal/shell"
	"marker-watch-mcp/watcher/discover/internal/tree"
	"marker-watch-mcp/watcher/disk"
	"marker-watch-mcp/watcher/environ"
	"marker-watch-mcp/watcher/makefile"
)

const (
	// maxDepth is how far below the root projects are looked for, as in services/billing/api.
	maxDepth = 3
	// maxFolders bounds that search.
	maxFolders = 5000
	// maxChecks bounds the result; a larger project needs a project file.
	maxChecks = 100
)

// A Check is one command that was found. Dir is from the root, and "" for the root itself.
type Check struct {
	Name, Kind, Run, Watch, Uncached, Fix, Dir, Source, Reason string
	Needs, Env, Programs                                       []string
	// IsQuick says that it may be begun after each edit.
	IsQuick bool
}

// A Result is what the manifests show.
type Result struct {
	Checks     []Check
	NotChecked []NotChecked
	Problems   []string
	// Seen holds what was read on the way.
	Seen *disk.View
}

// A finder holds the state of one search.
type finder struct {
	*tree.Project
	reader *read.Reader
	tracer *follow.Tracer
	// folders counts those that were searched.
	folders int
	// traced holds every entry that was followed, and chosen the checks.
	traced, chosen []*candidate
	// named holds the checks of the project file.
	named []*candidate
	// unread names the workflows that lie in other repositories, or are broken.
	unread []NotChecked
	// advisory holds the linters that CI runs and lets fail.
	advisory []judge.Work
	// servedTests lists where the entry named test turned out to need a service.
	servedTests []servedTests
}

func newFinder(root string, env environ.Env) *finder {
	project := tree.Open(root, env)
	return &finder{Project: project, reader: &read.Reader{Project: project}, tracer: follow.NewTracer(project)}
}

// examine takes an entry through the second and the third stage.
func (f *finder) examine(dir string, e read.Entry) *judge.Judgement {
	trace := f.tracer.Follow(shell.Call{Dir: dir, Env: e.Given, FailsOnChange: e.IsEnforced}, e.Line)
	return judge.Entry(f.Project, trace, judge.Origin{IsUsual: e.Name == "", InCI: e.InCI})
}

// Find returns the checks of the project at root, an absolute path, beside those that are named.
func Find(root string, env environ.Env, named ...Named) Result {
	f := newFinder(root, env)
	if root == f.Home {
		return Result{Seen: f.View}
	}
	f.followNamed(named)
	f.chooseFromCI()
	f.chooseWorkspaceBuild()
	f.search(root, tree.Ecosystems, maxDepth)
	f.chooseOwnBuilds()
	if len(f.chosen) > maxChecks {
		f.chosen = f.chosen[:maxChecks]
		f.Problem(root, fmt.Errorf("only the first %d checks are listed: name yours in a project file", maxChecks))
	}
	if err := f.tracer.Err(); err != nil {
		f.Problem(root, err)
	}
	checks := f.checks()
	left := f.notChecked(checks)
	checks = slices.DeleteFunc(checks, func(check Check) bool {
		return slices.ContainsFunc(named, func(own Named) bool { return own.Name == check.Name })
	})
	return Result{Checks: checks, NotChecked: left, Problems: f.Problems, Seen: f.View}
}

// search takes a folder's checks, and then looks below it for the languages that it lacks.
func (f *finder) search(dir string, wanted []*tree.Ecosystem, depth int) {
	f.folders++
	if f.folders > maxFolders {
		f.Problem(f.Root, fmt.Errorf("only %d folders are searched for projects, so checks may be missing", maxFolders))
		return
	}
	// With the listing at hand, a manifest that is not there costs no system call.
	f.List(dir)
	var present []*tree.Ecosystem
	for _, e := range wanted {
		if f.First(dir, e.Manifests...) != "" {
			present = append(present, e)
		}
	}
	hasLanguage := slices.ContainsFunc(present, func(e *tree.Ecosystem) bool { return !e.RunsTasks })
	if hasLanguage || dir == f.Root {
		f.choose(dir, present, false)
	}
	for _, e := range present {
		// Where CI checks code, it says which of these count.
		if e.Nested != nil && !f.reader.CI.IsWhole {
			for _, project := range e.Nested(f.Project, dir) {
				f.choose(project, []*tree.Ecosystem{e}, false)
			}
		}
		if e.Members == nil {
			continue
		}
		for _, member := range e.Members(f.Project, dir) {
			if !f.IsBeside(member) {
				f.choose(member, []*tree.Ecosystem{e}, true)
			}
		}
	}
	// A linter alone does not make a project: it may serve those below.
	if f.hasChosen(func(w judge.Work) bool { return w.Dir == dir && w.Kind != judge.Lint }) {
		// Beside a project, only a direct subfolder in another language counts, such as web/ in a Go server.
		depth = min(depth, 1)
		wanted = slices.DeleteFunc(slices.Clone(wanted), func(e *tree.Ecosystem) bool {
			return e.Name == "cmake" || (!e.RunsTasks && slices.Contains(present, e))
		})
	}
	if !f.InCheckout || depth == 0 {
		return
	}
	wanted = slices.DeleteFunc(slices.Clone(wanted), func(e *tree.Ecosystem) bool { return f.ownsSubfolders(e, dir) })
	for _, sub := range f.Subfolders(dir) {
		if !tree.IsSideFolder(filepath.Base(sub)) && !f.IsIgnored(sub) && !f.Exists(sub, ".git") {
			f.search(sub, wanted, depth-1)
		}
	}
}

// ownsSubfolders reports whether the manifests below dir are parts of the project in dir. A
// package.json or pyproject.toml with no members may only hold the repository's own tools.
func (f *finder) ownsSubfolders(e *tree.Ecosystem, dir string) bool {
	return !e.RunsTasks && f.First(dir, e.Manifests...) != "" && (e.Members == nil || len(e.Members(f.Project, dir)) > 0)
}

// computed stands in a word for what only a run could tell.
const computed = makefile.Computed
