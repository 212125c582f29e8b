// Package finding works out a project's checks from its CI and its manifests. It runs nothing.
//
// There are three stages.
//
//  1. Read. CI's jobs are cut into entries (cijobs.go). Each ecosystem offers more: the project's own,
//     such as package scripts, and its usual commands.
//  2. Follow. trace.go and shell.go follow an entry down to its steps.
//  3. Judge. tool.go judges each step by its tool's entry in a table, and by the rule of safety in places.go.
//
// cichoose.go then takes CI's entries, choose.go takes one entry for each piece of work that is
// left, and notchecked.go names the steps that no check runs.
package finding

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"marker-watch-mcp/watcher/disk"
	"marker-watch-mcp/watcher/environ"
)

// The kinds of check.
const (
	types = "types"
	lint  = "lint"
	test  = "test"
	build = "build"
)

const (
	projectFile = ".marker-watch.toml"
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

// An ecosystem is a language's tool chain, or a task runner such as make. Only name and manifests are required.
type ecosystem struct {
	name string
	// manifests are the files that mark a folder as a project.
	manifests []string
	// runsTasks marks a task runner, which serves any language.
	runsTasks bool
	tools     []tool
	// entries lists the project's own entries, and usual the commands to fall back on.
	entries, usual func(f *finder, dir string) []entry
	// members lists the folders of a workspace's packages.
	members func(f *finder, dir string) []string
	// locate says how to call one of the tools, and what to do if it is not installed. The default is PATH.
	locate func(f *finder, c call) location
	// needsService reports whether a folder's tests need a browser, a container or a service.
	needsService func(f *finder, dir string) bool
	// mayNeedService is needsService for a weaker sign, which a job of CI without a service disproves.
	mayNeedService func(f *finder, dir string) bool
	// nested lists the projects below a folder that its own commands do not reach.
	nested func(f *finder, dir string) []string
}

// ecosystems is a function so that the tables cost nothing until a project is read.
// Where entries are otherwise equal, that of the earlier ecosystem is taken.
func ecosystems() []*ecosystem {
	return []*ecosystem{
		javaScript(), golang(), python(), cargo(), cmake(), maven(), gradle(), mix(), composer(), deno(),
		makeRunner(), justRunner(), taskRunner(), toxRunner(), noxRunner(), preCommitRunner(),
	}
}

// A finder holds the state of one search. Its paths are absolute.
type finder struct {
	*disk.View
	root string
	home string
	// top is the top of the checkout, or the root if there is no checkout.
	top        string
	inCheckout bool
	ecosystems []*ecosystem
	// tools holds the tables by program, the longest subcommand first.
	tools   map[string][]*tool
	ignores ignoreRules
	parsed  map[memoKey]any
	// followed counts the commands that were followed.
	followed int
	folders  int
	// traced holds every entry that was followed, and chosen the checks.
	traced, chosen []*candidate
	// named holds the checks of the project file.
	named    []*candidate
	ci       ciFacts
	problems []string
	// servedTests lists where the entry named test turned out to need a service.
	servedTests []servedTests
}

func newFinder(root string, env environ.Env) *finder {
	f := &finder{View: disk.NewView(env), root: root, top: root, ecosystems: ecosystems(), parsed: map[memoKey]any{}}
	f.home = f.Getenv("HOME")
	if resolved, err := filepath.EvalSymlinks(f.home); err == nil {
		f.home = resolved
	}
	// A home folder under git, for its dot files, does not make one project of all below it.
	for dir := root; dir != f.home && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if f.Exists(dir, ".git") {
			f.inCheckout = true
			f.top = dir
			break
		}
	}
	f.indexTools()
	return f
}

// A Reader answers questions about commands that a user has named.
type Reader struct {
	finder *finder
	// Seen holds what was read for the answers.
	Seen *disk.View
}

// NewReader returns a Reader for the project at root, an absolute path.
func NewReader(root string, env environ.Env) *Reader {
	f := newFinder(root, env)
	return &Reader{finder: f, Seen: f.View}
}

// Find returns the checks of the project at root, an absolute path, beside those that are named.
func Find(root string, env environ.Env, named ...Named) Result {
	f := newFinder(root, env)
	if root == f.home {
		return Result{Seen: f.View}
	}
	f.followNamed(named)
	f.chooseFromCI()
	f.chooseWorkspaceBuild()
	f.search(root, f.ecosystems, maxDepth)
	if len(f.chosen) > maxChecks {
		f.chosen = f.chosen[:maxChecks]
		f.problem(root, fmt.Errorf("only the first %d checks are listed: name yours in a project file", maxChecks))
	}
	if f.followed > maxSteps {
		f.problem(root, fmt.Errorf("its entries call more than %d commands, so checks may be missing", maxSteps))
	}
	checks := f.checks()
	left := f.notChecked(checks)
	checks = slices.DeleteFunc(checks, func(check Check) bool {
		return slices.ContainsFunc(named, func(own Named) bool { return own.Name == check.Name })
	})
	return Result{Checks: checks, NotChecked: left, Problems: f.problems, Seen: f.View}
}

// search takes a folder's checks, and then looks below it for the languages that it lacks.
func (f *finder) search(dir string, wanted []*ecosystem, depth int) {
	if f.folders++; f.folders > maxFolders {
		f.problem(f.root, fmt.Errorf("only %d folders are searched for projects, so checks may be missing", maxFolders))
		return
	}
	// With the listing at hand, a manifest that is not there costs no system call.
	f.List(dir)
	var present []*ecosystem
	for _, e := range wanted {
		if f.first(dir, e.manifests...) != "" {
			present = append(present, e)
		}
	}
	hasLanguage := slices.ContainsFunc(present, func(e *ecosystem) bool { return !e.runsTasks })
	if hasLanguage || dir == f.root {
		f.choose(dir, present, false)
	}
	for _, e := range present {
		// Where CI checks code, it says which of these count.
		if e.nested != nil && !f.ci.isWhole {
			for _, project := range e.nested(f, dir) {
				f.choose(project, []*ecosystem{e}, false)
			}
		}
		if e.members == nil {
			continue
		}
		for _, member := range e.members(f, dir) {
			if !f.isBeside(member) {
				f.choose(member, []*ecosystem{e}, true)
			}
		}
	}
	// A linter alone does not make a project: it may serve those below.
	if f.hasChosen(func(w work) bool { return w.dir == dir && w.kind != lint }) {
		// Beside a project, only a direct subfolder in another language counts, such as web/ in a Go server.
		depth = min(depth, 1)
		wanted = slices.DeleteFunc(slices.Clone(wanted), func(e *ecosystem) bool {
			return e.name == "cmake" || !e.runsTasks && slices.Contains(present, e)
		})
	}
	if !f.inCheckout || depth == 0 {
		return
	}
	wanted = slices.DeleteFunc(slices.Clone(wanted), func(e *ecosystem) bool { return f.ownsSubfolders(e, dir) })
	for _, sub := range f.subfolders(dir) {
		if !isSideFolder(filepath.Base(sub)) && !f.isIgnored(sub) && !f.Exists(sub, ".git") {
			f.search(sub, wanted, depth-1)
		}
	}
}

// ownsSubfolders reports whether the manifests below dir are parts of the project in dir. A
// package.json or pyproject.toml with no members may only hold the repository's own tools.
func (f *finder) ownsSubfolders(e *ecosystem, dir string) bool {
	return !e.runsTasks && f.first(dir, e.manifests...) != "" && (e.members == nil || len(e.members(f, dir)) > 0)
}

// isBeside reports whether a folder is, or lies in, a side folder.
func (f *finder) isBeside(dir string) bool {
	return dir != f.root && slices.ContainsFunc(strings.Split(f.relative(dir), "/"), isSideFolder)
}

// isSideFolder reports whether a folder's name says that it holds something other than the product.
func isSideFolder(name string) bool {
	const side = `example examples sample samples demo demos playground playgrounds sandbox fixture fixtures
		tutorial tutorials starter starters
		testdata test tests e2e integration bench benches benchmark benchmarks fuzz doc docs documentation website
		vendor vendored third_party third-party thirdparty 3rdparty external extern deps node_modules
		bower_components venv template templates scripts tools hack contrib dist target tmp archive`
	return name == "" || name[0] == '.' || name[0] == '_' || inList(side, strings.ToLower(name))
}

func (f *finder) relative(path string) string {
	name, _ := filepath.Rel(f.root, path)
	return name
}

// problem names a manifest that could not be used.
func (f *finder) problem(path string, err error) {
	cause, _, _ := strings.Cut(err.Error(), "\n")
	if text := f.relative(path) + ": " + cause; !slices.Contains(f.problems, text) {
		f.problems = append(f.problems, text)
	}
}

// inList reports whether a list of words, separated by spaces, holds the word.
func inList(list, word string) bool {
	// Most words are in no list, and this tells so much sooner than splitting it.
	if !strings.Contains(list, word) {
		return false
	}
	for listed := range strings.FieldsSeq(list) {
		if listed == word {
			return true
		}
	}
	return false
}
