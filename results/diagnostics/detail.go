package diagnostics

import (
	"path"
	"strings"
)

// A detail is a compiler's message with its continuation lines, such as javac's "symbol:" or tsc's indented
// reasons.
type detail struct {
	finding
	indent int
	lines  int
}

func beginDetail(out *output, found finding, l line) bool {
	return out.begin(&detail{finding: found, indent: l.indent})
}

func (d *detail) accept(l line) bool {
	d.lines++
	const quotedLines = 2 // javac shows the source and a caret before its detail
	switch extension := path.Ext(d.file); {
	case l.text == "":
		return extension == ".go" // gotestsum doubles the line breaks
	case isJVMSource(d.file):
		if l.indent > d.indent && hasAnyPrefix(l.text, "symbol:", "required:", "found:", "found  ", "reason:") {
			d.addMessageLine(strings.Join(strings.Fields(l.text), " "))
			return true
		}
		return d.lines <= quotedLines && l.indent > d.indent && !strings.Contains(l.text, extension+":")
	case extension == ".go" && l.indent == d.indent+tabWidth,
		strings.HasPrefix(d.code, "TS") && l.indent > d.indent,
		strings.HasPrefix(extension, ".py") && d.indent > 0 && isPyrightDetail(l, d.indent):
		d.addMessageLine(strings.TrimSpace(l.text))
		return true
	case d.isWrappedOnto(l):
		d.message += " " + l.text
		return true
	}
	return false
}

// isWrappedOnto recognises clang folding a long message at the terminal's edge.
func (d *detail) isWrappedOnto(l line) bool {
	const indent, shortest = 6, 60
	return l.indent == indent && len(d.message) >= shortest && len(d.message) <= maxMessageBytes &&
		hasAnyPrefix(path.Ext(d.file), ".c", ".h", ".m") &&
		!strings.HasSuffix(d.message, "]") && !strings.Contains(l.text, "|")
}

// isPyrightDetail allows for pyright indenting partly with no-break spaces.
func isPyrightDetail(l line, indent int) bool {
	return l.indent > indent || strings.HasPrefix(l.text, "\u00a0")
}

// msbuildProject matches the " [app.csproj::net8.0]" that MSBuild adds. Without it, one error printed for each
// framework counts once.
var msbuildProject = pattern(` \[[^\[]*\.(?:\w*proj|slnx?)(?:::[^\]]*)?\]$`)

func (d *detail) findings() []finding {
	found := d.finding
	if found.code != "" {
		if strings.HasSuffix(found.message, "]") {
			found.message = msbuildProject().ReplaceAllString(found.message, "")
		}
		return []finding{found}
	}
	message, code := cutCode(found.message, " [", "]")
	if strings.Contains(code, "-") || strings.HasSuffix(found.message, "  ["+code+"]") {
		found.message = message
		found.code = strings.TrimSuffix(code, ",-warnings-as-errors") // gcc, clang, mypy
	} else if message, code := cutCode(found.message, " (", ")"); strings.HasPrefix(code, "report") {
		found.message = message
		found.code = code // pyright
	}
	return []finding{found}
}
