package watcher

import "bytes"

const (
	longestQuery = 4
	// maxAnswers bounds the answers to one read, which would otherwise fill the child's input.
	maxAnswers = 16
)

// answerTo returns a terminal's answer to the query that opens text, or "". A program that asks waits for it.
func answerTo(text []byte) string {
	opens := func(query string) bool { return len(text) >= len(query) && string(text[:len(query)]) == query }
	switch {
	case opens("\x1b[6n"): // cursor position
		return "\x1b[1;1R"
	case opens("\x1b[c"), opens("\x1b[0c"): // device attributes
		return "\x1b[?1;2c"
	}
	return ""
}

// A queryAnswerer answers the queries in a stream in their order, however the stream is split.
type queryAnswerer struct {
	unfinished []byte // an escape that the last read cut short
}

func (q *queryAnswerer) answer(p []byte) (answers []byte) {
	if len(q.unfinished) > 0 {
		p = append(q.unfinished, p...)
		q.unfinished = nil
	}
	for count := 0; ; p = p[1:] {
		at := bytes.IndexByte(p, '\x1b')
		if at < 0 {
			return answers
		}
		p = p[at:]
		answer := answerTo(p)
		if answer == "" && len(p) < longestQuery {
			q.unfinished = bytes.Clone(p)
			return answers
		}
		if answer != "" && count < maxAnswers {
			answers = append(answers, answer...)
			count++
		}
	}
}
