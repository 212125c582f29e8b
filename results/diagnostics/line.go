package diagnostics

import "strings"

const tabWidth = 8

// A line is one line of output without its log level and its surrounding space.
type line struct {
	text           string
	indent, number int
}

// A level is the "[ERROR] " or "[warn] " that Maven, sbt and loggers put before a line.
type level uint8

const (
	noLevel level = iota
	infoLevel
	warningLevel
	errorLevel
)

func (v level) isProblem() bool { return v >= warningLevel }

func logLevel(word string) level {
	switch word {
	case "INFO", "info", "DEBUG", "debug", "TRACE", "trace":
		return infoLevel
	case "WARNING", "WARN", "warning", "warn", "Warn":
		return warningLevel
	case "ERROR", "error", "Error", "FATAL", "fatal":
		return errorLevel
	}
	return noLevel
}

func newLine(text string, number int) line {
	start := 0
	end := len(text)
	indent := 0
	for end > 0 && text[end-1] <= ' ' {
		end--
	}
	for ; start < end && text[start] <= ' '; start++ {
		indent++
		if text[start] == '\t' {
			indent += tabWidth - 1
		}
	}
	return line{text: text[start:end], indent: indent, number: number}
}

// cutLevel removes a log level, or a clock or a counter such as "[3/8] ", from text that starts with a bracket.
func cutLevel(text string) (level, string) {
	const longest = len("[00:00:00.000]")
	end := strings.IndexByte(text[:min(len(text), longest)], ']')
	if end < len("[x") {
		return noLevel, text
	}
	word := text[1:end]
	rest, isEnd := cutTagEnd(text[end+1:])
	if found := logLevel(word); isEnd && (found != noLevel || strings.Trim(word, digits+":./") == "") {
		return found, rest
	}
	return noLevel, text
}

// with returns a line that holds part of this one's text.
func (l line) with(text string) line {
	l.text = text
	return l
}

// isUnder reports whether l is blank or indented further than indent.
func (l line) isUnder(indent int) bool { return l.text == "" || l.indent > indent }

func cutTagEnd(text string) (rest string, isEnd bool) {
	rest, isEnd = strings.CutPrefix(text, " ")
	return rest, isEnd || text == "" || text == "\r"
}
