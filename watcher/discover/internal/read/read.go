// Package read is the first stage. It lists a project's entries: the commands of CI's jobs, the project's own
// scripts and targets, and each ecosystem's usual commands. It does not look at what they call.
package read

import (
	"marker-watch-mcp/watcher/discover/internal/tree"
	"marker-watch-mcp/watcher/environ"
	"marker-watch-mcp/watcher/makefile"
)

// An Entry is a command that may be a check.
type Entry struct {
	// Name is the project's own for it, such as "test:unit". A usual command has none.
	Name string
	// Line is shell text, to be run in the project's folder.
	Line string
	// Source names the manifest, from the project's folder, and the place in it.
	Source string
	// Prepare is shell text of our own that goes before the line. It is not traced.
	Prepare string
	// Better is a command that takes this one's place if it is safe.
	Better *Entry
	// IsDefault marks what a task runner does when it is given no name.
	IsDefault bool

	// The rest is for one of CI's commands. Given holds the variables that its line does not set.
	InCI  bool
	Given environ.Env
	// IsCompound marks shell syntax that is never taken whole, and IsSetUp a step whose name promises no check.
	IsCompound, IsSetUp bool
	// IsAmongOtherWork says that its job or its step is named as other work, whatever its own words promise.
	IsAmongOtherWork bool
	// IsEnforced says that its job fails if it changes a file.
	IsEnforced bool
}

// A Reader lists the entries of one project.
type Reader struct {
	*tree.Project
	CI CIFacts
}

// CIFacts is what CI says about the project's other entries.
type CIFacts struct {
	// ChecksCode says that CI has a step that checks code, and IsWhole that all of CI could be read too.
	ChecksCode, IsWhole bool
	// CMakeOptions are the switches with which it configures CMake.
	CMakeOptions []string
}

// A lister returns the entries of a folder.
type lister func(r *Reader, dir string) []Entry

// listersOf gives each ecosystem's own entries, and the usual commands to fall back on.
var listersOf = map[*tree.Ecosystem]struct{ own, usual lister }{
	tree.JavaScript: {own: packageScripts, usual: usualJavaScript},
	tree.Go:         {usual: usualGo},
	tree.Python:     {usual: usualPython},
	tree.Cargo:      {usual: usualCargo},
	tree.CMake:      {usual: usualCMake},
	tree.Maven:      {usual: usualMaven},
	tree.Gradle:     {usual: usualGradle},
	tree.Mix:        {usual: usualMix},
	tree.Composer:   {own: composerScripts, usual: usualComposer},
	tree.Deno:       {own: denoTasks, usual: usualDeno},
	tree.Make:       {own: makeTargets},
	tree.Just:       {own: justRecipes},
	tree.Task:       {own: taskEntries},
	tree.Tox:        {own: toxEntries},
	tree.Nox:        {own: noxEntries},
	tree.PreCommit:  {own: preCommitEntries},
}

// Own returns the entries that the project has written down in a folder, such as package scripts.
func (r *Reader) Own(e *tree.Ecosystem, dir string) []Entry {
	if listersOf[e].own == nil {
		return nil
	}
	return listersOf[e].own(r, dir)
}

// Usual returns an ecosystem's usual commands for a folder.
func (r *Reader) Usual(e *tree.Ecosystem, dir string) []Entry {
	if listersOf[e].usual == nil {
		return nil
	}
	return listersOf[e].usual(r, dir)
}

// computed stands in a word for what only a run could tell.
const computed = makefile.Computed
