package makefile

import (
	"iter"
	"strings"
)

const blanks = " \t\n\v\f\r"

func isBlank(r rune) bool { return r == ' ' || ('\t' <= r && r <= '\r') }

func trim(text string) string { return strings.TrimFunc(text, isBlank) }

// fields splits at ASCII white space only, as make does.
func fields(text string) []string { return strings.FieldsFunc(text, isBlank) }

func firstWord(text string) (word, rest string) {
	text = trim(text)
	if end := strings.IndexFunc(text, isBlank); end >= 0 {
		return text[:end], trim(text[end:])
	}
	return text, ""
}

// logicalLines yields each line, joined with its continuations, and its number.
func logicalLines(text string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		var parts []string
		number := 0
		for line := range strings.SplitSeq(text+"\n", "\n") {
			number++
			line = strings.TrimSuffix(line, "\r")
			continued := (len(line)-len(strings.TrimRight(line, `\`)))%2 == 1
			if len(parts) > 0 {
				line = strings.TrimLeft(line, blanks)
			}
			if continued {
				parts = append(parts, strings.TrimRight(line[:len(line)-1], " "))
				continue
			}
			if len(parts) > 0 {
				line = strings.Join(append(parts, line), " ")
			}
			if !yield(number-len(parts), line) {
				return
			}
			parts = parts[:0]
		}
	}
}

// referenceEnd returns the index after the reference whose $ is at start.
func referenceEnd(text string, start int) int {
	if start+1 >= len(text) {
		return len(text)
	}
	opener := text[start+1]
	closer := byte(')')
	if opener == '{' {
		closer = '}'
	} else if opener != '(' {
		return start + 2
	}
	depth := 0
	for at := start + 1; at < len(text); at++ {
		switch text[at] {
		case opener:
			depth++
		case closer:
			depth--
			if depth == 0 {
				return at + 1
			}
		}
	}
	return len(text)
}

// indexBare finds the first of the characters that is neither escaped nor in a reference.
func indexBare(text, characters string) int {
	for at := 0; at < len(text); at++ {
		switch c := text[at]; {
		case c == '\\':
			at++
		case c == '$':
			at = referenceEnd(text, at) - 1
		case strings.IndexByte(characters, c) >= 0:
			return at
		}
	}
	return -1
}

// cutBare cuts text before the first bare one of the characters.
func cutBare(text, characters string) (before, rest string) {
	if at := indexBare(text, characters); at >= 0 {
		return text[:at], text[at:]
	}
	return text, ""
}

// bareWords splits at white space that is neither escaped nor in a reference.
func bareWords(text string) (words []string) {
	for text = trim(text); text != ""; text = strings.TrimLeft(text, blanks) {
		var word string
		word, text = cutBare(text, blanks)
		words = append(words, word)
	}
	return words
}

// unescape gives the name by which make knows a file.
func unescape(word string) string {
	if strings.Contains(word, `\`) {
		for _, special := range []string{":", "#", " "} {
			word = strings.ReplaceAll(word, `\`+special, special)
		}
	}
	for len(word) > 2 && strings.HasPrefix(word, "./") {
		word = strings.TrimLeft(word[2:], "/")
	}
	return word
}

// escapedSpace holds the place of one while text is split.
const escapedSpace = "\x01"

// fileNames splits expanded text, in which a $ is no longer special.
func fileNames(text string) (names []string) {
	for _, word := range fields(strings.ReplaceAll(text, `\ `, escapedSpace)) {
		if name := unescape(strings.ReplaceAll(word, escapedSpace, " ")); name != "" {
			names = append(names, name)
		}
	}
	return names
}

type assignment struct{ name, operator, value string }

// parseAssignment reads a line, less its comment, as NAME = value in any flavour.
func parseAssignment(code string) (assignment, bool) {
	name, rest := cutBare(code, ":=")
	colons := len(rest) - len(strings.TrimLeft(rest, ":"))
	if !strings.HasPrefix(rest[colons:], "=") {
		return assignment{}, false
	}
	operator := "="
	if colons > 0 {
		operator = ":="
	} else if last := len(name) - 1; last >= 0 && strings.IndexByte("+?!", name[last]) >= 0 {
		operator = name[last:] + "="
		name = name[:last]
	}
	name = withoutModifiers(name)
	return assignment{name, operator, trim(rest[colons+1:])}, indexBare(name, blanks) < 0
}

func withoutModifiers(code string) string {
	for {
		word, rest := firstWord(code)
		if rest == "" || (word != "export" && word != "unexport" && word != "override" && word != "private") {
			return trim(code)
		}
		code = rest
	}
}
