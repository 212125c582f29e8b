package diagnostics

import (
	"cmp"
	"regexp"
	"strings"
)

// Use adds a project's own formats, which come before the built-in ones. A pattern's
// groups are file, line, column, severity and message; each may be missing.
func (f *Finder) Use(patterns []*regexp.Regexp) { f.patterns = patterns }

// readByPattern tries a line without its task's label first, so that the label is never taken for part of a path.
func (f *Finder) readByPattern(l line, unlabelled string) bool {
	for _, pattern := range f.patterns {
		found := finding{grade: sure, outputLine: l.number}
		if found.fillFrom(pattern, strings.TrimRight(unlabelled, "\r\n")) ||
			f.printed != unlabelled && found.fillFrom(pattern, strings.TrimRight(f.printed, "\r\n")) {
			found.message = cmp.Or(found.message, l.text)
			return f.add(found)
		}
	}
	return false
}

// fillFrom matches text against a pattern, and sets the fields that the pattern's groups name. It reports whether
// the pattern matched.
func (f *finding) fillFrom(pattern *regexp.Regexp, text string) bool {
	match := pattern.FindStringSubmatch(text)
	for i, value := range match {
		if value = strings.TrimSpace(value); value == "" {
			continue
		}
		switch pattern.SubexpNames()[i] {
		case "file":
			f.file = value
		case "line":
			f.line = number(value)
		case "column":
			f.column = number(value)
		case "message":
			f.addMessageLine(value)
		case "code":
			f.code = value
		case "test":
			f.test = value
		case "severity":
			if word := strings.ToLower(value); word == "w" || hasAnyPrefix(word, mildSeverities...) {
				f.grade = warning
			}
		}
	}
	return match != nil
}

// mildSeverities start the severities that fail no build.
var mildSeverities = []string{"warn", "note", "notice", "info", "hint", "deprecat", "!"}
