package diagnostics

import (
	"path"
	"strings"
)

// A Tree is the project's files. Its paths are absolute.
type Tree interface {
	// IsFile reports whether there is a file at path.
	IsFile(path string) bool
	// Search returns the files that a relative path may mean, of which two are enough.
	// Names are those of the packages that printed it, the most exact first.
	Search(file string, names []string) []string
	// Line returns a line of a file, counted from 1, or "".
	Line(path string, number int) string
}

// Locate makes each Report look for its files in the tree that open returns. The label is
// one that a task runner put before each line and the caller has taken off, or "".
// Call it before the first Line.
func (f *Finder) Locate(open func() Tree, label string) {
	f.openTree = open
	// turbo's label is "package:task", and pnpm's "folder script".
	if end := strings.IndexAny(label, ": "); end >= 0 {
		label = label[:end]
	}
	f.setBase(f.found.within(nil, scope{name: label}))
}

// noTree holds no file.
type noTree struct{}

func (noTree) IsFile(string) bool               { return false }
func (noTree) Search(string, []string) []string { return nil }
func (noTree) Line(string, int) string          { return "" }

// A location is what became of a printed path.
type location struct {
	// path is absolute. It is empty unless the tree or the output settles it.
	path              string
	exists, ambiguous bool
}

// A located finding has been looked for in the tree.
type located struct {
	finding
	location
}

// A locator resolves the paths of one report.
type locator struct {
	Tree
	roots roots
}

// locate gives a finding the first of its places that is in the tree.
func (r locator) locate(found finding) located {
	f := located{found, r.find(found.file, found.scope, found.absolute)}
	for _, frame := range f.outerFrames {
		if f.exists {
			break
		}
		if at := r.find(r.roots.relative(frame.file), f.scope, isAbsolute(frame.file)); at.exists {
			f.place, f.location = frame, at
		}
	}
	f.file = r.roots.relative(f.file)
	if f.fence > 0 && f.exists {
		f.line = r.failingDoctestLine(f)
	}
	return f
}

// find takes a path as roots.relative spells it, and whether it was printed as absolute.
func (r locator) find(file string, from *scope, absolute bool) location {
	if file == "" {
		return location{}
	}
	if absolute {
		if !isAbsolute(file) {
			file = path.Join(r.roots.dir(), file)
		}
		return location{path: file, exists: r.IsFile(file)}
	}
	var (
		names   []string
		assumed string
	)
	for s := from; s != nil; s = s.outer {
		if s.name != "" {
			names = append(names, s.name)
		}
		if s.folder == "" {
			continue
		}
		inside := path.Join(s.folder, file)
		switch {
		case !r.IsFile(inside):
		case r.isAlsoInParallelMake(file, s):
			return location{exists: true, ambiguous: true}
		default:
			return location{path: inside, exists: true}
		}
		if assumed == "" && !path.IsAbs(r.roots.relative(inside)) {
			assumed = inside
		}
	}
	found := r.Search(file, names)
	// A word before a path, such as jest's name for a project, reads as part of it.
	if word, rest, spaced := strings.Cut(file, " "); spaced && len(found) == 0 && !strings.Contains(word, "/") {
		found = r.Search(rest, names)
	}
	if len(found) == 1 {
		return location{path: found[0], exists: true}
	}
	if len(found) > 1 {
		return location{exists: true, ambiguous: true}
	}
	return location{path: assumed}
}

// isAlsoInParallelMake reports whether, under make -j, another folder may have printed the path.
func (r locator) isAlsoInParallelMake(file string, s *scope) bool {
	own := path.Join(s.folder, file)
	for other := s.outer; other != nil && s.makeLevel > 0; other = other.outer {
		// Of makes that wait for each other, the one entered earlier has the lower level.
		if theirs := path.Join(other.folder, file); other.makeLevel >= s.makeLevel && other.folder != "" &&
			theirs != own && r.IsFile(theirs) {
			return true
		}
	}
	return false
}

var (
	goLogCall     = pattern(`\.Logf?\(|\bs?log(?:ger)?\.(?:Print|Info|Debug|Warn)`)
	goFailingCall = pattern(`\.(?:Error|Fatal)f?\([^)]|\.Fail(?:Now)?\(`)
)

// isLogCall reports whether the Go source at a finding's place only logs.
func (r locator) isLogCall(f located) bool {
	if !f.exists || f.column > 0 || !strings.HasSuffix(f.path, ".go") {
		return false
	}
	source := r.Line(f.path, f.line)
	return goLogCall().MatchString(source) && !goFailingCall().MatchString(source)
}
