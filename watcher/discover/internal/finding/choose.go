package finding

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"marker-watch-mcp/watcher/disk"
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

// choose takes the best candidates of a folder, leaving out any whose work is already done.
func (f *finder) choose(dir string, present []*ecosystem, isMember bool) {
	var candidates []*candidate
	// delegated holds the work that the folder's entries leave to packages below it.
	var delegated []work
	for _, e := range present {
		for _, offered := range f.entriesOf(e, dir) {
			rank, isNarrow := f.rankOf(offered.name)
			if rank == 0 && offered.name != "" {
				continue
			}
			whole := &candidate{entry: offered, trace: f.trace(dir, offered), dir: dir, rank: rank}
			candidates = append(candidates, whole.options(isNarrow)...)
			for _, w := range whole.works {
				if w.dir != dir && w.kind != types && e.members != nil {
					delegated = append(delegated, w)
				}
			}
			if offered.name == "test" && whole.needsService && !whole.does(test) {
				f.servedTests = append(f.servedTests, servedTests{dir, e})
			}
		}
	}
	slices.SortStableFunc(candidates, func(a, b *candidate) int {
		return cmp.Or(cmp.Compare(a.tier, b.tier), cmp.Compare(a.rank, b.rank))
	})
	for _, c := range candidates {
		isDelegated := slices.ContainsFunc(delegated, func(w work) bool { return w.tool.same == c.works[0].tool.same })
		isStandIn := c.tier >= usual || isMember && slices.Contains(wordsOf(c.name), "build")
		switch {
		case c.tier == usual && isDelegated:
		case slices.ContainsFunc(c.works, func(w work) bool { return f.isDone(w, isStandIn, isMember) }):
		case c.does(test) && !c.isUnitTest() && c.usesService():
		default:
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
	// A target such as run_tests, that only compiles, is not the project's build.
	if c.works[0].tool.lastResort && !c.does(test) && !hasAny(words, "build all compile") {
		return nil
	}
	isBuild := slices.Contains(words, "build")
	var parts []*candidate
	// That a project has a formatter does not say that its files must be formatted.
	isFormatter := c.mended && hasAny(words, formatWords)
	// An entry for a part of the project is not worth a guess at what its other steps prepare.
	if !isFormatter && (!isNarrow || c.refusals == 0) {
		parts = c.parts()
	}
	switch {
	case c.name == "":
		c.tier = usual
	case isNarrow || slices.ContainsFunc(c.works, func(w work) bool { return w.tool.lastResort }):
		c.tier = narrow
	case c.isMixed() && c.name == "test" && c.builds && c.does(test):
		c.tier = buildsFirst
	case hasAny(words, "coverage cov"):
		c.tier = inside
	case c.isMixed():
		c.tier = mixed
	default:
		c.tier = oneKind
	}
	for _, part := range parts {
		// A type check that emits nothing goes before a build that replaces the products.
		if part.tier = max(inside, c.tier); isBuild && part.builds {
			part.tier = narrow
		}
	}
	partsCanRun := slices.ContainsFunc(parts, func(part *candidate) bool { return part.trace.missing == "" })
	if !c.isSafe() || isBuild && len(parts) > 0 || c.trace.missing != "" && partsCanRun && c.name != "" {
		return parts
	}
	return append([]*candidate{c}, parts...)
}

// parts returns the commands inside an entry, mended where need be. The calls of one tool in one folder stay together.
func (c *candidate) parts() (parts []*candidate) {
	var seen []work
	for _, w := range c.works {
		if w.tool.lastResort || slices.ContainsFunc(seen, w.isLike) || w.dir != c.dir && !c.lends(w) {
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
		// A line is shown and saved, so it holds nothing of this machine, such as a token from the environment.
		if slices.ContainsFunc(append([]string{computed, c.top}, c.inherited...), func(text string) bool {
			return strings.Contains(part.line, text)
		}) {
			continue
		}
		part.source, _ = filepath.Rel(w.dir, c.dir)
		part.source += "/" + c.source
		if part.trace = c.finder.trace(w.dir, part.entry); part.isSafe() && len(part.works) > 0 {
			parts = append(parts, part)
		}
	}
	return parts
}

// lends reports whether a command that the entry runs in another folder may stand alone.
// A workspace's package is left to its own entries.
func (c *candidate) lends(w work) bool {
	members := w.tool.ecosystem.members
	return disk.Contains(c.root, w.dir) && !c.isBeside(w.dir) &&
		(members == nil || !slices.Contains(members(c.finder, c.dir), w.dir))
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

// isDone reports whether a chosen check already does the work. A stand-in, such as a usual
// command, also gives way to the project's own entries in the folders around it.
func (f *finder) isDone(w work, isStandIn, isMember bool) bool {
	return f.hasChosen(func(done work) bool {
		sameTool := done.tool.same == w.tool.same
		sameJob := done.kind == w.kind && done.tool.ecosystem == w.tool.ecosystem
		sameFolder := slices.ContainsFunc(w.covers, func(dir string) bool { return slices.Contains(done.covers, dir) })
		switch {
		case sameFolder:
			// A folder has one test run for each language, but may have several linters.
			return sameTool || sameJob && w.kind == test
		case isStandIn && (isMember && disk.Contains(done.dir, w.dir) || disk.Contains(w.dir, done.dir)):
			return sameTool || sameJob && w.kind == test
		}
		// A linter or a test runner also covers the folders below it. A type checker covers what it is told to.
		return sameTool && w.kind != types && (disk.Contains(done.dir, w.dir) || disk.Contains(w.dir, done.dir))
	})
}
