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

// A folderReader follows the lines that say where a tool runs, and keeps the output's scope up to date.
type folderReader struct {
	// base comes from the task's label, entered from make, and banner from the tool that began last.
	base    *scope
	entered []scope
	banner  scope
	parts   int
	// subMakeFailed says that the last failure of a make was below the top level.
	subMakeFailed bool
}

// setBanner begins a new stretch of output, from the place that a tool's banner names. Like begin, it returns true.
func (r *folderReader) setBanner(out *output, banner scope) bool {
	r.banner = banner
	joined := r.base
	for _, entered := range r.entered {
		joined = out.found.within(joined, entered)
	}
	out.scope = out.found.within(out.found.within(joined, banner), scope{part: r.parts})
	return true
}

// endPart says where the stretch of output that has just ended came from.
func (r *folderReader) endPart(out *output, folder, name string) bool {
	out.scope.name = name
	if !out.found.roots.has(folder) {
		out.scope.folder = folder
	}
	r.parts++
	return r.setBanner(out, scope{})
}

var (
	makeFolder  = pattern("^(?:g?make|ninja)(?:\\[(\\d+)\\])?: (Entering|Leaving) directory [`'‘](.+)['’]$")
	makeFailure = pattern(`^g?make(\[\d+\])?: \*\*\* \[(?:.*: )?(.+)\] Error`)
)

// readMakeProgress follows make and ninja from folder to folder.
func (r *folderReader) readMakeProgress(out *output, l line) bool {
	if !containsAny(l.text, " directory ", "*** [") {
		return false
	}
	if m := makeFailure().FindStringSubmatch(l.text); m != nil {
		// Standard error alone shows no folders, but a target is often named after the one it builds.
		afterSubMake := r.subMakeFailed
		r.subMakeFailed = m[1] != ""
		if afterSubMake && !r.subMakeFailed && out.scope.outer.outer == r.base {
			return r.endPart(out, "", m[2])
		}
		return true
	}
	m := makeFolder().FindStringSubmatch(l.text)
	if m == nil {
		return false
	}
	folder := path.Clean(m[3])
	if !path.IsAbs(folder) { // ninja, which never says that it leaves
		return r.setBanner(out, scope{folder: path.Join(out.found.roots.dir(), folder)})
	}
	entered := scope{folder: folder, makeLevel: number(m[1]) + 1}
	r.subMakeFailed = false
	if m[2] == "Entering" {
		r.entered = append(r.entered[max(0, len(r.entered)+1-maxEntered):], entered)
	} else if at := slices.Index(r.entered, entered); at >= 0 {
		r.entered = slices.Delete(r.entered, at, at+1)
	}
	return r.setBanner(out, scope{})
}

var (
	// scriptBanner matches npm's "> name@version script", to which pnpm adds the folder.
	scriptBanner = pattern(`^> (@?[^@ ]+)@\S* \S+(?: (/.*))?$`)
	gradleBanner = pattern(`^> Task (?::(\S+))?:[^: ]+`)
	vitestBanner = pattern(`^(?:RUN|DEV) +v\d\S* (/.*)`)
)

// readBanner reads the lines with which a tool says where it is about to run.
func (r *folderReader) readBanner(out *output, l line) bool {
	if l.indent > 1 {
		return false
	}
	if m := vitestBanner().FindStringSubmatch(l.text); m != nil {
		return r.setBanner(out, scope{folder: m[1]})
	}
	if m := gradleBanner().FindStringSubmatch(l.text); m != nil {
		return r.setBanner(out, scope{name: strings.ReplaceAll(m[1], ":", "/")})
	}
	if l.text[0] != '>' || out.above(1).text != "" {
		return false
	}
	if m := scriptBanner().FindStringSubmatch(l.text); m != nil {
		return r.setBanner(out, scope{name: m[1], folder: m[2]})
	}
	// npm names only the script of a package that has no version.
	return strings.Count(l.text, " ") == 1 && r.setBanner(out, scope{})
}

// readScriptStart reads the "$ command" of pnpm, yarn and bun, which may begin another package's output.
func (r *folderReader) readScriptStart(out *output, l line) bool {
	if l.indent == 0 {
		r.parts++
		r.setBanner(out, r.banner)
	}
	return l.indent == 0
}

// readFailedFolder reads the folder that npm or pnpm names after a script has failed.
func (r *folderReader) readFailedFolder(out *output, l line) bool {
	_, folder, ok := strings.Cut(l.text, " /")
	return ok && r.endPart(out, "/"+folder, "")
}

// readToolEnd forgets the folder of vitest or of a pnpm script, so that the next tool's paths are not looked for
// there.
func (r *folderReader) readToolEnd(out *output, _ line) bool { return r.setBanner(out, scope{}) }
