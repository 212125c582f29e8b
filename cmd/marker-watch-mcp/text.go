package main

import (
	"fmt"
	"os"
	"strings"
	"unicode"

	"golang.org/x/term"

	"marker-watch-mcp/results/diagnostics"
	"marker-watch-mcp/watcher/discover"
)

// A palette is true where colour may be used.
type palette bool

func paletteFor(out *os.File) palette {
	return palette(os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb" && term.IsTerminal(int(out.Fd())))
}

// word colours a verdict, an outcome or a severity by what it means.
func (p palette) word(word string) string {
	if !p {
		return word
	}
	colour := 33
	switch word {
	case "passed", "success":
		colour = 32
	case "failed", "failure", "error":
		colour = 31
	}
	return fmt.Sprintf("\x1b[1;%dm%s\x1b[0m", colour, word)
}

func describeDiagnostic(d diagnostics.Diagnostic, colours palette) string {
	place := d.File
	message := strings.ReplaceAll(d.Message, "\n", "\n    ")
	if place != "" && d.Line > 0 {
		place += fmt.Sprintf(":%d", d.Line)
		if d.Column > 0 {
			place += fmt.Sprintf(":%d", d.Column)
		}
	}
	if place != "" {
		place += ": "
	}
	if d.Test != "" {
		message = d.Test + ": " + message
	}
	if d.Code != "" {
		message += " [" + d.Code + "]"
	}
	return printable(place) + colours.word(string(d.Severity)) + ": " + printable(message)
}

// printable keeps a file's or a tool's text from steering the terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

// quoteWords returns a line that a shell reads as exactly these words.
func quoteWords(words []string) string {
	return discover.Words(words).Line
}
