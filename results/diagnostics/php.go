package diagnostics

import "strings"

var (
	phpTableHeading = pattern(`^(?:FILE:|Line) +(?:\.\.\.[^/]*/)?(\S.*?\.(?:php|inc|phtml))\b`)
	phpcsRow        = pattern(`^(?P<line>\d+) \| (?P<severity>ERROR|WARNING) +\| (?:\[.\] )?` + anyMessage)
	phpstanRow      = pattern(`^:?(?P<line>\d+) {2,}` + anyMessage)
)

// readPHPTable reads the heading of the table that phpcs or PHPStan prints for each file.
func readPHPTable(out *output, l line) bool {
	m := phpTableHeading().FindStringSubmatch(l.text)
	return m != nil && out.begin(&phpTable{out: out, file: m[1]})
}

// A phpTable holds only its newest row, which further lines may carry on.
type phpTable struct {
	out  *output
	file string
	row  []finding
}

func (t *phpTable) accept(l line) bool {
	next := finding{place: place{file: t.file}, grade: likely, outputLine: l.number}
	switch {
	case next.fillFrom(phpcsRow(), l.text) || next.fillFrom(phpstanRow(), l.text):
		t.out.add(t.row...)
		t.row = []finding{next}
	case hasAnyPrefix(l.text, "---", "FOUND "):
		return t.row == nil
	case t.row == nil || l.indent == 0:
		return false
	case strings.HasPrefix(l.text, "🪪"):
		t.row[0].code = strings.TrimSpace(strings.TrimPrefix(l.text, "🪪"))
	case len(t.row[0].message) <= maxMessageBytes && !strings.HasPrefix(l.text, "✏"):
		t.row[0].message += " " + strings.TrimLeft(l.text, "| ")
	}
	return true
}

func (t *phpTable) findings() []finding { return append([]finding(nil), t.row...) }
