package results

import (
	"bytes"
	"fmt"
	"hash/maphash"
	"strings"

	"github.com/aymanbagabas/go-udiff/lcs"
)

const (
	// maxDiffLines is how many lines of each text are compared, at four bytes each.
	maxDiffLines = 2_000_000
	diffContext  = 3
	// maxDiffRounds bounds the work on texts that differ nearly everywhere.
	maxDiffRounds = 200
)

// A Diff is one part of a unified diff.
type Diff struct {
	Text string
	// Next is the diff's line at which the next part begins, or 0 after the last.
	Next int
	// Unread is the line from which the texts were too long to compare, or 0.
	Unread int
}

// Compare returns the hunks of a unified diff that ignores clock times and durations,
// from the diff's own line startLine on, in about maxChars (0 = no cap).
func Compare(before, after *Text, startLine, maxChars int) (Diff, error) {
	seed := maphash.MakeSeed()
	old, err := before.lineHashes(seed)
	if err != nil {
		return Diff{}, err
	}
	current, err := after.lineHashes(seed)
	if err != nil {
		return Diff{}, err
	}
	rounds := maxDiffRounds
	edits := refine(nil, lcs.Diff{End: len(old), ReplEnd: len(current)}, old, current, &rounds)
	out := diffWriter{skip: startLine, maxChars: maxChars}
	for len(edits) > 0 && !out.done() {
		count := 1
		for count < len(edits) && edits[count].Start-edits[count-1].End <= 2*diffContext {
			count++
		}
		out.hunk(edits[:count], before, after, len(old))
		edits = edits[count:]
	}
	diff := Diff{Text: out.text.String(), Next: out.next}
	if max(before.lines, after.lines) > maxDiffLines {
		diff.Unread = maxDiffLines
	}
	return diff, out.err
}

// lineHashes returns a hash of each line without its times. They are runes because the diff library compares runes.
func (t *Text) lineHashes(seed maphash.Seed) ([]rune, error) {
	prints := make([]rune, 0, min(t.lines, maxDiffLines))
	var masked []byte
	var hash maphash.Hash
	hash.SetSeed(seed)
	err := t.eachBlock(0, 0, func(block []byte, offset int64) error {
		last := offset+int64(len(block)) == t.size()
		for line := range bytes.Lines(block) {
			if len(prints) == maxDiffLines {
				break
			}
			text, ended := bytes.CutSuffix(line, newline)
			masked = withoutTimes(masked, text)
			_, _ = hash.Write(masked)
			if ended || last {
				prints = append(prints, rune(hash.Sum64()))
				hash.Reset()
			}
		}
		return nil
	})
	return prints, err
}

// refine appends the edits within a region. After some dozens of edits the diff library gives up and reports the
// rest as one replacement, so a large replacement is compared again.
func refine(edits []lcs.Diff, region lcs.Diff, old, current []rune, rounds *int) []lcs.Diff {
	*rounds--
	for _, edit := range lcs.DiffRunes(old[region.Start:region.End], current[region.ReplStart:region.ReplEnd]) {
		edit.Start += region.Start
		edit.End += region.Start
		edit.ReplStart += region.ReplStart
		edit.ReplEnd += region.ReplStart
		isLargeReplacement := min(edit.End-edit.Start, edit.ReplEnd-edit.ReplStart) > 2*diffContext
		if *rounds > 0 && edit != region && isLargeReplacement {
			edits = refine(edits, edit, old, current, rounds)
		} else {
			edits = append(edits, edit)
		}
	}
	return edits
}

// diffWriter writes the wanted part of a diff, reading only the lines that it shows.
type diffWriter struct {
	skip, maxChars int
	text           strings.Builder
	line, next     int
	err            error
}

func (w *diffWriter) done() bool { return w.next > 0 || w.err != nil }

func (w *diffWriter) hunk(edits []lcs.Diff, before, after *Text, beforeLines int) {
	first := edits[0]
	last := edits[len(edits)-1]
	lead := min(diffContext, first.Start)
	trail := min(diffContext, beforeLines-last.End)
	oldRange := hunkRange(first.Start-lead, last.End+trail)
	newRange := hunkRange(first.ReplStart-lead, last.ReplEnd+trail)
	w.add(fmt.Sprintf("@@ -%s +%s @@", oldRange, newRange))
	at := first.ReplStart - lead
	for _, edit := range edits {
		w.lines(" ", after, at, edit.ReplStart)
		w.lines("-", before, edit.Start, edit.End)
		w.lines("+", after, edit.ReplStart, edit.ReplEnd)
		at = edit.ReplEnd
	}
	w.lines(" ", after, at, at+trail)
}

func hunkRange(start, end int) string {
	if start == end {
		return fmt.Sprintf("%d,0", start)
	}
	return fmt.Sprintf("%d,%d", start+1, end-start)
}

func (w *diffWriter) lines(prefix string, text *Text, from, to int) {
	skipped := max(0, min(to-from, w.skip-w.line))
	w.line += skipped
	for number := from + skipped; number < to && !w.done(); number++ {
		var line string
		line, w.err = text.shownLine(Position{Line: number}, maxShownLine)
		w.add(prefix + line)
	}
}

func (w *diffWriter) add(line string) {
	switch {
	case w.done():
		return
	case w.line < w.skip:
	case w.maxChars > 0 && w.text.Len() > 0 && w.text.Len()+len(line) >= w.maxChars:
		w.next = w.line
	default:
		w.text.WriteString(line + "\n")
	}
	w.line++
}
