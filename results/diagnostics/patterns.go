package diagnostics

import (
	"cmp"
	"regexp"
	"strings"
)

// Use adds a project's own formats, which come before the built-in ones. A pattern's
// groups are file, line, column, severity and message; each may be missing.
func (f *Finder) Use(patterns []*regexp.Regexp) { f.patterns = patterns }

func (f *Finder) readByPattern(l line, printed []byte) bool {
	for _, pattern := range f.patterns {
		match := pattern.FindSubmatch(printed[:min(len(printed), maxLineBytes)])
		if match == nil {
			continue
		}
		group := func(name string) string {
			if at := pattern.SubexpIndex(name); at >= 0 {
				return strings.TrimSpace(string(match[at]))
			}
			return ""
		}
		found := finding{
			place: place{group("file"), number(group("line")), number(group("column"))},
			grade: sure, message: cmp.Or(group("message"), l.text), outputLine: l.number,
		}
		if severity := strings.ToLower(group("severity")); severity == "w" || hasAnyPrefix(severity, "warn", "note", "info", "hint") {
			found.grade = warning
		}
		return f.add(found)
	}
	return false
}
