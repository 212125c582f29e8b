package watcher

import (
	"regexp"
	"slices"
	"strings"
	"testing"
)

const positionAnswer, attributesAnswer = "\x1b[1;1R", "\x1b[?1;2c"

func answersTo(stream string, readSize int) (answers string) {
	var q queryAnswerer
	for read := range slices.Chunk([]byte(stream), readSize) {
		answers += string(q.answer(read))
	}
	return answers
}

func TestQueriesAreAnsweredInOrderHoweverTheyAreSplit(t *testing.T) {
	const stream = "\x1b[32m[6n [c\x1b[0m\x1b[c\x1b\x1b[6n text \x1b[0c\x1b[c"
	const want = attributesAnswer + positionAnswer + attributesAnswer + attributesAnswer
	for readSize := 1; readSize <= len(stream); readSize++ {
		if got := answersTo(stream, readSize); got != want {
			t.Errorf("in reads of %d bytes: got %q, want %q", readSize, got, want)
		}
	}
}

func TestAnswersToOneReadAreBounded(t *testing.T) {
	stream := strings.Repeat("\x1b[6n", maxAnswers+1)
	if got := answersTo(stream, len(stream)); got != strings.Repeat(positionAnswer, maxAnswers) {
		t.Errorf("got %q, want %d answers", got, maxAnswers)
	}
}

func FuzzQueryAnswerer(f *testing.F) {
	f.Add("\x1b[6n\x1b[\x1b[0c\x1b[c\x1b[6", uint8(2))
	query := regexp.MustCompile(`\x1b\[(6n|0?c)`)
	answers := map[string]string{"6n": positionAnswer, "c": attributesAnswer, "0c": attributesAnswer}
	f.Fuzz(func(t *testing.T, stream string, size uint8) {
		want := ""
		for _, found := range query.FindAllStringSubmatch(stream, -1) {
			want += answers[found[1]]
		}
		// A read this short cannot reach the bound on answers.
		if got := answersTo(stream, 1+int(size)%maxAnswers); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}
