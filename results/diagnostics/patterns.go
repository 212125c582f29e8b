package diagnostics

import (
	"cmp"
	"regexp"
	"strings"
)

// A patternReader reads a project's own formats. All the tasks of a build share it.
type patternReader struct {
	patterns []*regexp.Regexp
	// printed is the current line with its labels.
	printed string
}

// read tries a line without its task's label first, so that the label is never taken for part of a path.
func (r *patternReader) read(out *output, l line, unlabelled string) bool {
	for _, pattern := range r.patterns {
		found := finding{grade: sure, outputLine: l.number}
		matches := found.fillFrom(pattern, strings.TrimRight(unlabelled, "\r\n"))
		if !matches && r.printed != unlabelled {
			matches = found.fillFrom(pattern, strings.TrimRight(r.printed, "\r\n"))
		}
		if matches {
			found.message = cmp.Or(found.message, l.text)
			return out.add(found)
		}
	}
	return false
}

// fillFrom matches text against a pattern, and sets the fields that the pattern's groups name. It reports whether
// the pattern matched.
func (f *finding) fillFrom(pattern *regexp.Regexp, text string) bool {
	match := pattern.FindStringSubmatch(text)
	for i, value := range match {
		value = strings.TrimSpace(value)
		if value == "" {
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
