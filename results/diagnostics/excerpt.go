package diagnostics

import (
	"slices"
	"strings"
)

// maxExcerptLineBytes keeps one long line from taking the room of the rest.
const maxExcerptLineBytes = 200

var (
	failureWord = pattern(`(?i)(?:^|[^\w./-])(?:\w*error|\w*exception|fail(?:s|ed|ure)?|fatal|panic(?:ked)?|` +
		`assert\w*|expected|aborted|segmentation fault|timed out|denied|not found|no such file|cannot|not ok)` +
		`(?:$|[^\w./-]|\.$|\. )|[✗✘✖×]`)
	// failureCount matches the lines that count failures, or announce a list of them.
	failureCount = pattern(`(?i)(?:^|[,:;(|=]|\b(?:found|with|of|to|was|were|tests)) *\d+ (?:\w+ )?(?:fail|error)|` +
		`(?:fail\w*|errors?)[:=] *\d+\b|following tests|errors while running`)
	// passMark matches the result lines of tests that passed, whatever their names say.
	passMark = pattern(`(?i)^(?:[✓✔√]|(?:ok|pass|passed)\b|--- PASS|=== RUN|\[ +(?:OK|PASSED) +\]|\[ RUN )|` +
		`[ :.](?:ok|pass|passed)(?:$| +[(\[\d])`)
)

func looksPassed(text string) bool {
	mayMatch := containsAny(text, "ok", "OK", "pass", "Pass", "PASS", "RUN", "✓", "✔", "√")
	return mayMatch && passMark().MatchString(text)
}

// Excerpt explains a failed run that has no diagnostic. It returns up to count lines, from the line before the
// first one that tells of a failure. It returns "" if no line does, or if one of the last tailLines does, since the
// caller shows those anyway.
func Excerpt(output string, count, tailLines int) string {
	lines := strings.Split(strings.TrimRight(output, "\r\n"), "\n")
	tail := max(0, len(lines)-tailLines)
	if slices.ContainsFunc(lines[tail:], tellsOfFailure) {
		return ""
	}
	first := slices.IndexFunc(lines[:tail], tellsOfFailure)
	if first < 0 {
		return ""
	}
	var shown []string
	for i := max(0, first-1); i < len(lines) && len(shown) < count; i++ {
		text := strings.TrimRight(lines[i], "\r ")
		if looksPassed(strings.TrimSpace(text)) && i > first {
			break
		}
		shown = append(shown, clip(text, maxExcerptLineBytes))
	}
	return strings.TrimSpace(strings.Join(shown, "\n"))
}

// failedTests matches a runner's count of the tests that failed, in the ways that most runners write it.
var failedTests = pattern(`(?i)\b[1-9]\d* (?:(?:tests?|specs?|cases?) )?fail(?:ed|ing|ures?)\b|` +
	`\bfail(?:ed|ures?)(?: tests)?[:=] *[1-9]|^\W*fail +[1-9]`)

// CountsFailedTests reports whether a line of the output counts tests that failed. Files of tests do not count,
// since one that cannot be loaded has no test to be named.
func CountsFailedTests(output string) bool {
	for text := range strings.Lines(output) {
		text = text[:min(len(text), maxLineBytes)]
		if containsAny(text, "fail", "Fail", "FAIL") && !containsAny(text, "Suites", "Files") &&
			failedTests().MatchString(text) {
			return true
		}
	}
	return false
}

// failureStems holds a part of every word that failureWord matches. Looking for these first spares most lines the
// regexp.
var failureStems = []string{
	"error", "exception", "fail", "fatal", "panic", "assert", "expected", "aborted", "fault",
	"timed", "denied", "not", "such", "✗", "✘", "✖", "×",
}

func tellsOfFailure(text string) bool {
	l := newLine(text[:min(len(text), maxLineBytes)], 0)
	if !containsAny(strings.ToLower(l.text), failureStems...) || isRunnerLine(l) || isRunnerVerdict(l.text) {
		return false
	}
	return failureWord().MatchString(l.text) && !looksPassed(l.text) && !failureCount().MatchString(l.text) &&
		strings.Contains(l.text, " ") && !strings.HasPrefix(l.text, "BUILD FAIL")
}
