package diagnostics

import (
	"path"
	"strings"
)

// A Tree is the project's files. Its paths are absolute.
type Tree interface {
	// IsFile reports whether there is a file at path.
	IsFile(path string) bool
	// Search returns the files that a relative path may mean. Two are enough to show that the path is ambiguous.
	// The names are those of the packages that printed the path, the most exact first.
	Search(file string, names []string) []string
	// Line returns a line of a file, counted from 1, or "".
	Line(path string, number int) string
}

// noTree holds no file.
type noTree struct{}

func (noTree) IsFile(string) bool               { return false }
func (noTree) Search(string, []string) []string { return nil }
func (noTree) Line(string, int) string          { return "" }

// A location is the result of looking for a printed path.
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
			f.place = frame
			f.location = at
		}
	}
	f.file = r.roots.relative(f.file)
	if f.fence > 0 && f.exists {
		f.line = r.failingDoctestLine(f)
	}
	return f
}

// find looks for a file in the folders of its scopes, innermost first, and then in the whole tree. The file is
// spelt as roots.relative returns it; absolute says whether the tool printed an absolute path.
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
		// A make that waits for a sub-make has a lower level. An earlier make at the same level or deeper is
		// therefore running in parallel.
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
