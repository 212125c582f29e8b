package diagnostics

import (
	"net/url"
	"path"
	"slices"
	"strings"
)

const fileScheme = "file://"

// A place is a position in a file; any part may be missing.
type place struct {
	file         string
	line, column int
}

// cutPlace reads the "file:line" or "file:line:column" that text starts with.
func cutPlace(text string) (p place, rest string, ok bool) {
	colon := colonAfterPath(text)
	if colon <= 0 {
		return place{}, text, false
	}
	p, rest, ok = cutLineAndColumn(text[colon:])
	if !ok || !isPath(text[:colon]) {
		return place{}, text, false
	}
	p.file = text[:colon]
	return p, rest, true
}

// cutLineAndColumn reads ":line" or ":line:column".
func cutLineAndColumn(text string) (p place, rest string, ok bool) {
	if !strings.HasPrefix(text, ":") {
		return place{}, text, false
	}
	p.line, rest, ok = cutNumber(text[1:])
	if ok && strings.HasPrefix(rest, ":") {
		if column, after, isNumber := cutNumber(rest[1:]); isNumber {
			p.column = column
			rest = after
		}
	}
	return p, rest, ok
}

// colonAfterPath returns the index of the first colon that is no part of "file://" or "C:\", or -1.
func colonAfterPath(text string) int {
	colon := strings.IndexByte(text, ':')
	from := 0
	switch {
	case colon == 1 && hasDrive(text):
		from = len("C:")
	case colon == len("file") && strings.HasPrefix(text, fileScheme):
		from = len(fileScheme)
		if from < len(text) && hasDrive(text[from+1:]) {
			from += len("/C:")
		}
	default:
		return colon
	}
	colon = strings.IndexByte(text[from:], ':')
	if colon < 0 {
		return -1
	}
	return from + colon
}

func hasDrive(text string) bool {
	return len(text) > 2 && isLetter(text[0]) && text[1] == ':' && (text[2] == '\\' || text[2] == '/')
}

func isAbsolute(file string) bool { return hasAnyPrefix(file, "/", fileScheme) || hasDrive(file) }

var bracketedPlace = pattern(`^(.+?) ?\((\d+)[:,](\d+)\)$`)

// wholePlace reads text that is only "file:line:column" or "file (line:column)".
func wholePlace(text string) (place, bool) {
	if !strings.HasSuffix(text, ")") {
		p, rest, ok := cutPlace(text)
		return p, ok && (rest == "" || rest == ":")
	}
	if len(text) < 2 || !isDigit(text[len(text)-2]) {
		return place{}, false
	}
	if m := bracketedPlace().FindStringSubmatch(text); m != nil && isBareFile(m[1]) {
		return place{m[1], number(m[2]), number(m[3])}, true
	}
	return place{}, false
}

// isPath tells a file's name from clock times, addresses, source code and JSON.
func isPath(text string) bool {
	if text == "" || len(text) > maxPathBytes {
		return false
	}
	withExtension := hasExtension(text)
	if !withExtension && isDigit(text[len(text)-1]) {
		return false
	}
	for i := range len(text) {
		switch text[i] {
		case '"', '`', '|', '\t':
			return false
		case ' ', '{', '=':
			if !withExtension {
				return false
			}
		}
	}
	return true
}

func hasExtension(text string) bool {
	const maxExtension = 12
	extension := path.Ext(text[max(0, len(text)-maxExtension):])
	if len(extension) < 2 || !isLetter(extension[1]) {
		return false
	}
	for _, c := range []byte(extension[1:]) {
		if !isLetter(c) && !isDigit(c) && c != '+' {
			return false
		}
	}
	return true
}

// roots are the spellings of the working directory, each ending in a slash.
type roots []string

func newRoots(dirs []string) roots {
	var r roots
	for _, dir := range dirs {
		if path.IsAbs(dir) {
			r = append(r, strings.TrimSuffix(path.Clean(dir), "/")+"/")
		}
	}
	return r
}

// dir returns the last spelling of the working directory, or "" if it is not known.
func (r roots) dir() string {
	if len(r) == 0 {
		return ""
	}
	return r[len(r)-1]
}

func (r roots) has(folder string) bool { return folder != "" && slices.Contains(r, folder+"/") }

func (r roots) relative(file string) string {
	if file == "" {
		return ""
	}
	if strings.HasPrefix(file, fileScheme) {
		if address, err := url.Parse(file); err == nil {
			file = address.Path
		}
	}
	file = path.Clean(file)
	for _, root := range r {
		if inside, ok := strings.CutPrefix(file, root); ok {
			return inside
		}
	}
	return file
}

// libraryMarks are parts of the paths of runtimes and installed packages.
var libraryMarks = []string{
	"node_modules/", "<", "site-packages/", "dist-packages/", "lib/python", "/rustc/", ".cargo/registry/", ".rustup/",
	"/pkg/mod/", "local/go/src/", "libexec/src/", "/src/runtime/", "/src/testing/", "_testmain.go",
	"/gems/", "/lib/ruby/", "/share/php/", "vendor/", "/usr/include/",
}

// A relevance ranks the frames of a stack by how likely the user is to edit them.
type relevance int

const (
	inLibrary relevance = iota
	outsideProject
	inProject
	// namedAsFault is a place that the tool named as the fault itself.
	namedAsFault
)

func (r roots) relevance(file string) relevance {
	file = r.relative(file)
	outside := hasAnyPrefix(file, "/", "../")
	for _, mark := range libraryMarks {
		// A project may have a src/runtime of its own.
		if (outside || mark[0] != '/') && strings.Contains(file, mark) {
			return inLibrary
		}
	}
	if outside {
		return outsideProject
	}
	return inProject
}

// A trace is a finding that picks its place from the frames of a stack.
type trace struct {
	finding
	roots     roots
	relevance relevance
}

func (out *output) newTrace(g grade, l line) trace {
	return trace{finding: finding{grade: g, outputLine: l.number}, roots: out.found.roots}
}

// maxOuterFrames bounds the frames that are kept in case a relative path is a library's, as in Java and Elixir.
const maxOuterFrames = 32

// outerFrame takes the next frame of a stack that lists the innermost first.
func (t *trace) outerFrame(p place) {
	mayBeLibrary := t.relevance == inProject && !isAbsolute(t.file)
	if mayBeLibrary && len(t.outerFrames) < maxOuterFrames && t.roots.relevance(p.file) == inProject {
		t.outerFrames = append(t.outerFrames, p)
	}
	if t.relevance >= inProject {
		return
	}
	if near := t.roots.relevance(p.file); near > t.relevance {
		t.place = p
		t.relevance = near
	}
}

// innerFrame takes the next frame of a stack that lists the innermost last.
func (t *trace) innerFrame(p place) {
	if near := t.roots.relevance(p.file); near > inLibrary && near >= t.relevance {
		t.place = p
		t.relevance = near
	}
}

func (t *trace) findings() []finding { return []finding{t.finding} }
