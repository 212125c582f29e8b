package markers

import (
	"bytes"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	// maxLabelled is how much of a raw line can be a label, escapes included, and maxLabel how much of its text.
	maxLabelled = 256
	maxLabel    = 100
)

// A LabelStyle is how one kind of task runner writes its labels.
type LabelStyle int

// Each style is shown with the runners that use it.
const (
	NoLabel      LabelStyle = iota
	Bracketed               // "[web] ": concurrently, npm-run-all, yarn
	PackageTask             // "api:test: ": turbo
	PackageOnly             // "@shop/api: ": lerna
	FolderScript            // "packages/api test: ": pnpm
	Piped                   // "web.1  | ": foreman, docker compose
)

// A Label is what a task runner puts before a line, to name the task that printed it.
type Label struct {
	Style LabelStyle
	// Name tells tasks apart. Owner and Script are its parts, and Script may be empty.
	Name, Owner, Script string
	// Announces is set for pnpm's "folder script$ ", which is followed by the script's command.
	Announces bool
}

// CutLabel splits off what has the form of a label, and returns the rest of the line. Prose can have
// that form too, so each caller has its own further test. It runs on every line, so it uses no regexp.
func CutLabel(line string) (Label, string) {
	label, rest := cutLabelText(line)
	after, hasSpace := strings.CutPrefix(rest, " ")
	isEnd := hasSpace || rest == "" || rest == "\r"
	if label.Style == NoLabel || !isEnd || isTag(label.Name) {
		return Label{}, line
	}
	return label, after
}

func cutLabelText(line string) (Label, string) {
	if inner, isBracketed := strings.CutPrefix(line, "["); isBracketed {
		name, rest := cutName(inner, inBrackets)
		rest, isClosed := strings.CutPrefix(rest, "]")
		name = strings.Trim(name, " ")
		if !isClosed || name == "" {
			return Label{}, line
		}
		owner, script, _ := strings.Cut(name, ":")
		return Label{Style: Bracketed, Name: name, Owner: owner, Script: script}, strings.TrimPrefix(rest, ":")
	}
	if hasClock(line) {
		return cutPipedLabel(line[len("00:00:00 "):])
	}
	owner, rest := cutName(line, inOwner)
	if owner == "" || rest == "" || (rest[0] != ':' && rest[0] != ' ') {
		return Label{}, line
	}
	separator := rest[0]
	script, rest := cutName(rest[1:], inScript)
	script, hasColon := strings.CutSuffix(script, ":")
	label := Label{Name: line[:len(owner)+1+len(script)], Owner: owner, Script: script}
	first, _ := utf8.DecodeRuneInString(script)
	switch {
	case script == "" && separator == ' ':
		return cutPipedLabel(line)
	case script == "" && owner[0] == '@':
		label.Style = PackageOnly
		label.Name = owner
	case separator == ':' && hasColon && unicode.IsLetter(first):
		label.Style = PackageTask
	case separator == ' ' && hasColon && unicode.IsLower(first):
		label.Style = FolderScript
	case separator == ' ' && strings.HasPrefix(rest, "$") && unicode.IsLower(first):
		label.Style = FolderScript
		label.Announces = true
		rest = rest[1:]
	}
	return label, rest
}

func hasClock(line string) bool {
	return len(line) > len("00:00:00 ") && line[2] == ':' && line[8] == ' ' && strings.Trim(line[:8], "0123456789:") == ""
}

func cutPipedLabel(line string) (Label, string) {
	name, afterName := cutName(line, inOwner)
	rest, hasPipe := strings.CutPrefix(strings.TrimLeft(afterName, " "), "|")
	if first, _ := utf8.DecodeRuneInString(name); !hasPipe || afterName[0] != ' ' || !unicode.IsLetter(first) {
		return Label{}, line
	}
	return Label{Style: Piped, Name: name, Owner: name}, rest
}

// A byteSet holds the ASCII characters of one part of a label.
type byteSet [utf8.RuneSelf]bool

var (
	inOwner    = lettersDigitsAnd("@_./-")
	inScript   = lettersDigitsAnd("_.:-")
	inBrackets = lettersDigitsAnd("@_./:# -")
)

func lettersDigitsAnd(punctuation string) *byteSet {
	var set byteSet
	for c := range rune(utf8.RuneSelf) {
		set[c] = unicode.IsLetter(c) || unicode.IsDigit(c) || strings.ContainsRune(punctuation, c)
	}
	return &set
}

// cutName cuts text after the characters that are in the set, or are letters or digits of any script.
func cutName(text string, set *byteSet) (name, rest string) {
	for at, r := range text {
		isPart := (r < utf8.RuneSelf && set[r]) || (r >= utf8.RuneSelf && (unicode.IsLetter(r) || unicode.IsNumber(r)))
		if !isPart || at >= maxLabel {
			return text[:at], text[at:]
		}
	}
	return text, ""
}

// isTag reports whether a name is a log level, a clock, a date or a counter, which stand where labels do.
func isTag(name string) bool {
	switch strings.ToLower(name) {
	case "trace", "debug", "info", "warn", "warning", "error", "fatal":
		return true
	}
	const digits = "0123456789"
	leadingDigits := len(name) - len(strings.TrimLeft(name, digits))
	if leadingDigits >= len("2000") {
		return true
	}
	// concurrently numbers its tasks, so a short number is a name. Two numbers with a sign between them are not.
	isNumeric := strings.Trim(name, digits+".") == ""
	for at := 1; at+1 < len(name); at++ {
		isSign := name[at] == ':' || name[at] == '/' || (name[at] == '.' && isNumeric)
		if isSign && unicode.IsDigit(rune(name[at-1])) && unicode.IsDigit(rune(name[at+1])) {
			return true
		}
	}
	return false
}

// cutRawLabel is CutLabel for a line with its escapes.
func (s *stripper) cutRawLabel(raw []byte) (Label, []byte) {
	head := raw[:min(len(raw), maxLabelled)]
	text := withoutBreak(s.strip(head))
	// A runner may first go back to the line's start, to draw over its own status line.
	label, rest := CutLabel(string(bytes.TrimLeft(text, "\r")))
	if label.Style == NoLabel {
		return Label{}, raw
	}
	return label, raw[rawOffset(head, len(text)-len(rest)):]
}
