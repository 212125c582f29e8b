package finding

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
)

// An entry is a command that may be a check.
type entry struct {
	// name is the project's own for it, such as "test:unit". A usual command has none.
	name string
	// line is shell text, to be run in the project's folder.
	line string
	// source names the manifest, from the project's folder, and the place in it.
	source string
	// prepare is shell text of our own that goes before the line. It is not traced.
	prepare string
	// missing says what must be done before the command can run.
	missing string
}

// A candidate is an entry, or a command inside one, that is safe to run.
type candidate struct {
	entry
	*trace
	dir  string
	tier tier
	rank int
}

// The tiers, from the first choice to the last.
type tier int

const (
	buildsFirst tier = iota // the entry named test, if it builds before it tests
	oneKind                 // an entry that does one kind of work
	mixed                   // an entry that does several
	inside                  // a command from inside an entry
	usual                   // the ecosystem's usual command
	narrow                  // an entry whose name suggests a part, such as test:server
)

// checkWords are the words of entries' names that promise a check, the best first.
const checkWords = `typecheck types type test tests lint check unit spec tsc mypy pyright vet clippy eslint ruff pytest
	jest vitest mocha phpunit phpstan psalm phpcs analyse analyze stan cs style prettier format fmt formatting
	typing checks verify validate ci compile coverage cov build all`

// plainWords say nothing of what an entry covers.
const plainWords = "run js ts go py python rust code src once only no race short golangci typescript"

// otherWords mark an entry as something other than a check of the files.
const otherWords = `e2e integration acceptance functional system smoke live browser watch dev debug ui fix write update
	bench benchmark perf fuzz release publish deploy install setup clean docs doc example examples staged docker db
	pre post commit generate gen report html open serve`

// rankOf orders the names of entries. Names that promise no check get 0.
func rankOf(name string) (rank int, isNarrow bool) {
	words := wordsOf(name)
	for _, word := range words {
		switch at := slices.Index(strings.Fields(checkWords), word); {
		case inList(otherWords, word):
			return 0, false
		case at >= 0:
			rank = max(rank, at+1)
		case !inList(plainWords, word):
			isNarrow = true
		}
	}
	if rank == 0 || isNarrow && hasAny(words, "build all ci") {
		return 0, false
	}
	// A build does more than check, so any other name goes before it.
	if hasAny(words, "build") {
		rank += 1000
	}
	return rank + 100*len(words), isNarrow
}

// wordsOf splits a name such as test:unit or typeCheck.
func wordsOf(name string) []string {
	var spaced strings.Builder
	for i, r := range name {
		if i > 0 && 'A' <= r && r <= 'Z' && 'a' <= name[i-1] && name[i-1] <= 'z' {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(r)
	}
	return strings.FieldsFunc(strings.ToLower(spaced.String()), func(r rune) bool {
		return strings.ContainsRune(" :-_./", r)
	})
}

// choose takes the best candidates of a folder, leaving out any whose work is already done.
func (f *finder) choose(dir string, present []*ecosystem, isMember bool) {
	var candidates []*candidate
	testsNeedService := false
	for _, e := range present {
		for _, offered := range f.entriesOf(e, dir) {
			rank, isNarrow := rankOf(offered.name)
			if rank == 0 && offered.name != "" {
				continue
			}
			whole := &candidate{entry: offered, trace: f.trace(dir, offered.line), dir: dir, rank: rank}
			if !whole.needsService {
				candidates = append(candidates, whole.options(isNarrow)...)
			} else if offered.name == "test" {
				testsNeedService = testsNeedService || !e.runsTasks || whole.does(test) || len(whole.works) == 0
			}
		}
	}
	slices.SortStableFunc(candidates, func(a, b *candidate) int {
		return cmp.Or(cmp.Compare(a.tier, b.tier), cmp.Compare(a.rank, b.rank))
	})
	for _, c := range candidates {
		if c.does(test) && !c.isUnitTest() && (testsNeedService || c.usesService()) {
			continue
		}
		if !slices.ContainsFunc(c.works, func(w work) bool { return f.isDone(w, c.tier == usual, isMember) }) {
			f.chosen = append(f.chosen, c)
		}
	}
}

func (f *finder) entriesOf(e *ecosystem, dir string) (entries []entry) {
	if e.entries != nil {
		entries = e.entries(f, dir)
	}
	if e.usual != nil {
		entries = append(entries, e.usual(f, dir)...)
	}
	return entries
}

// options returns the ways in which an entry can serve: as a whole, and by the commands inside it.
func (c *candidate) options(isNarrow bool) []*candidate {
	words := wordsOf(c.name)
	if hasAny(words, "build all") && !hasAny(words, "test tests check lint") && c.does(test) || len(c.works) == 0 {
		return nil
	}
	var parts []*candidate
	// That a project has a formatter does not say that its files must be formatted.
	if !c.mended || !hasAny(words, "format fmt prettier style cs") {
		parts = c.parts()
	}
	switch {
	case c.name == "":
		c.tier = usual
	case isNarrow || slices.ContainsFunc(c.works, func(w work) bool { return w.tool.lastResort }):
		c.tier = narrow
	case c.isMixed() && c.name == "test" && c.builds && c.does(test):
		c.tier = buildsFirst
	case c.isMixed():
		c.tier = mixed
	default:
		c.tier = oneKind
	}
	for _, part := range parts {
		part.tier = max(inside, c.tier)
	}
	partsCanRun := slices.ContainsFunc(parts, func(part *candidate) bool { return part.trace.missing == "" })
	onlyBuilds := slices.Contains(words, "build") && c.calls > len(c.works) && len(parts) > 0
	if !c.isSafe() || onlyBuilds || c.trace.missing != "" && partsCanRun && c.name != "" {
		return parts
	}
	return append([]*candidate{c}, parts...)
}

// parts returns the commands inside an entry, mended where need be. The calls of one tool in one folder stay together.
func (c *candidate) parts() (parts []*candidate) {
	var seen []work
	for _, w := range c.works {
		if w.tool.lastResort || slices.ContainsFunc(seen, w.isLike) {
			continue
		}
		seen = append(seen, w)
		var lines []string
		for _, other := range c.works {
			if line := c.lineOf(other); w.isLike(other) && !slices.Contains(lines, line) {
				lines = append(lines, line)
			}
		}
		part := &candidate{entry: c.entry, dir: w.dir, rank: c.rank}
		part.line = strings.Join(lines, " && ")
		if strings.Contains(part.line, computed) || !within(c.root, w.dir) {
			continue
		}
		part.source, _ = filepath.Rel(w.dir, c.dir)
		part.source += "/" + c.source
		if part.trace = c.finder.trace(w.dir, part.line); part.isSafe() && len(part.works) > 0 {
			parts = append(parts, part)
		}
	}
	return parts
}

func (w work) isLike(other work) bool { return w.tool.same == other.tool.same && w.dir == other.dir }

// lineOf spells a work as a command of its own.
func (t *trace) lineOf(w work) (line string) {
	for _, variable := range w.env {
		name, value, _ := strings.Cut(variable, "=")
		line += name + "=" + quote(value) + " "
	}
	if w.byPath != "" {
		return line + quote(w.byPath) + t.spell(w.args[1:])
	}
	return line + t.locate(w.tool.ecosystem, w.call).command + t.spell(w.args[1:])
}

func (c *candidate) does(kind string) bool {
	return slices.ContainsFunc(c.works, func(w work) bool { return w.kind == kind })
}

func (c *candidate) isMixed() bool {
	return slices.ContainsFunc(c.works, func(w work) bool { return w.kind != c.kind() })
}

// kind is test if the candidate runs any tests, since those are not begun eagerly.
func (c *candidate) kind() string {
	switch {
	case c.does(test):
		return test
	case c.does(lint):
		return lint
	}
	return types
}

func (f *finder) hasChosen(matches func(work) bool) bool {
	return slices.ContainsFunc(f.chosen, func(c *candidate) bool { return slices.ContainsFunc(c.works, matches) })
}

// isDone reports whether a chosen check already does the work.
func (f *finder) isDone(w work, isUsual, isMember bool) bool {
	return f.hasChosen(func(done work) bool {
		sameTool := done.tool.same == w.tool.same
		sameJob := done.kind == w.kind && done.tool.ecosystem == w.tool.ecosystem
		sameFolder := slices.ContainsFunc(w.covers, func(dir string) bool { return slices.Contains(done.covers, dir) })
		switch {
		case sameFolder:
			// A folder has one test run for each language, but may have several linters.
			return sameTool || sameJob && w.kind == test
		case isUsual && (isMember && within(done.dir, w.dir) || within(w.dir, done.dir)):
			return sameTool || sameJob && w.kind == test
		}
		// A linter or a test runner also covers the folders below it. A type checker covers what it is told to.
		return sameTool && w.kind != types && (within(done.dir, w.dir) || within(w.dir, done.dir))
	})
}
