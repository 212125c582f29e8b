package diagnostics

import (
	"hash/maphash"
	"path"
	"slices"
	"strings"
)

// maxEntered bounds the folders that make is in at one time. Past the limit, the oldest is forgotten.
const maxEntered = 32

// A scope is one clue to where a tool ran, such as make's "Entering directory" or a package's label. Scopes nest.
// Some tools give the clue only after their errors, so folder and name may be filled in later.
type scope struct {
	outer *scope
	// folder is absolute. name is a package's or a project's, or a Go import path.
	folder, name string
	// makeLevel is the depth of the make that entered folder, from 1.
	makeLevel int
	// part tells apart stretches of output whose names are yet to come.
	part int
	// key is equal for scopes that say the same, and 0 if they say nothing.
	key uint64
}

// within returns a new scope that adds hint to outer.
func (c *collection) within(outer *scope, hint scope) *scope {
	hint.outer = outer
	if c.roots.has(hint.folder) {
		hint.folder = ""
	}
	if outer != nil {
		hint.key = outer.key
	}
	if hint.folder != "" || hint.name != "" || hint.part > 0 {
		said := scope{folder: hint.folder, name: hint.name, part: hint.part, key: hint.key}
		hint.key = maphash.Comparable(c.seed, said)
	}
	return &hint
}

// scopes is what a Finder knows of where its current line comes from.
type scopes struct {
	// base comes from the task's label, entered from make, and banner from the tool that began last.
	base    *scope
	entered []scope
	banner  scope
	parts   int
	// subMakeFailed says that the last failure of a make was below the top level.
	subMakeFailed bool
	// scope joins all of these.
	scope *scope
}

func (f *Finder) setBase(base *scope) {
	f.base = base
	f.setBanner(scope{})
}

// setBanner begins a new stretch of output, from the place that a tool's banner names. Like begin, it returns true.
func (f *Finder) setBanner(banner scope) bool {
	f.banner, f.scope = banner, f.base
	for _, entered := range f.entered {
		f.scope = f.found.within(f.scope, entered)
	}
	f.scope = f.found.within(f.found.within(f.scope, banner), scope{part: f.parts})
	return true
}

// endPart says where the stretch of output that has just ended came from.
func (f *Finder) endPart(folder, name string) bool {
	f.scope.name = name
	if !f.found.roots.has(folder) {
		f.scope.folder = folder
	}
	f.parts++
	return f.setBanner(scope{})
}

var (
	makeFolder  = pattern("^(?:g?make|ninja)(?:\\[(\\d+)\\])?: (Entering|Leaving) directory [`'‘](.+)['’]$")
	makeFailure = pattern(`^g?make(\[\d+\])?: \*\*\* \[(?:.*: )?(.+)\] Error`)
)

// readMakeProgress follows make and ninja from folder to folder.
func (f *Finder) readMakeProgress(l line) bool {
	if !containsAny(l.text, " directory ", "*** [") {
		return false
	}
	if m := makeFailure().FindStringSubmatch(l.text); m != nil {
		// Standard error alone shows no folders, but a target is often named after the one it builds.
		afterSubMake := f.subMakeFailed
		f.subMakeFailed = m[1] != ""
		if afterSubMake && !f.subMakeFailed && f.scope.outer.outer == f.base {
			return f.endPart("", m[2])
		}
		return true
	}
	m := makeFolder().FindStringSubmatch(l.text)
	if m == nil {
		return false
	}
	folder := path.Clean(m[3])
	if !path.IsAbs(folder) { // ninja, which never says that it leaves
		return f.setBanner(scope{folder: path.Join(f.found.roots.dir(), folder)})
	}
	entered := scope{folder: folder, makeLevel: number(m[1]) + 1}
	f.subMakeFailed = false
	if m[2] == "Entering" {
		f.entered = append(f.entered[max(0, len(f.entered)+1-maxEntered):], entered)
	} else if at := slices.Index(f.entered, entered); at >= 0 {
		f.entered = slices.Delete(f.entered, at, at+1)
	}
	return f.setBanner(scope{})
}

var (
	// scriptBanner matches npm's "> name@version script", to which pnpm adds the folder.
	scriptBanner = pattern(`^> (@?[^@ ]+)@\S* \S+(?: (/.*))?$`)
	gradleBanner = pattern(`^> Task (?::(\S+))?:[^: ]+`)
	vitestBanner = pattern(`^(?:RUN|DEV) +v\d\S* (/.*)`)
)

// readBanner reads the lines with which a tool says where it is about to run.
func (f *Finder) readBanner(l line) bool {
	if l.indent > 1 {
		return false
	}
	if m := vitestBanner().FindStringSubmatch(l.text); m != nil {
		return f.setBanner(scope{folder: m[1]})
	}
	if m := gradleBanner().FindStringSubmatch(l.text); m != nil {
		return f.setBanner(scope{name: strings.ReplaceAll(m[1], ":", "/")})
	}
	if l.text[0] != '>' || f.above(1).text != "" {
		return false
	}
	if m := scriptBanner().FindStringSubmatch(l.text); m != nil {
		return f.setBanner(scope{name: m[1], folder: m[2]})
	}
	// npm names only the script of a package that has no version.
	return strings.Count(l.text, " ") == 1 && f.setBanner(scope{})
}

// readScriptStart reads the "$ command" of pnpm, yarn and bun, which may begin another package's output.
func (f *Finder) readScriptStart(l line) bool {
	if l.indent == 0 {
		f.parts++
		f.setBanner(f.banner)
	}
	return l.indent == 0
}

// readFailedFolder reads the folder that npm or pnpm names after a script has failed.
func (f *Finder) readFailedFolder(l line) bool {
	_, folder, ok := strings.Cut(l.text, " /")
	return ok && f.endPart("/"+folder, "")
}

// readToolEnd forgets the folder of vitest or of a pnpm script, so that the next tool's paths are not looked for
// there.
func (f *Finder) readToolEnd(line) bool { return f.setBanner(scope{}) }
