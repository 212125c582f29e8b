package finding

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"marker-watch-mcp/watcher/disk"
	"marker-watch-mcp/watcher/environ"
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

	// The rest is for one of CI's commands. given holds the variables that its line does not set.
	inCI  bool
	given environ.Env
	// isCompound marks shell syntax that is never taken whole, and isSetUp a step whose name promises no check.
	isCompound, isSetUp bool
	// isEnforced says that its job fails if it changes a file.
	isEnforced bool
}

// A candidate is an entry, or a command inside one, that is safe to run.
type candidate struct {
	entry
	*trace
	dir  string
	tier tier
	rank int
	// from is the ecosystem that offered it, and whole the entry from which it was taken, if it is a part.
	from  *ecosystem
	whole *candidate
	// isMember marks an entry of a workspace's package.
	isMember bool
	// givesWay marks a usual command whose work the project's own entries decide.
	givesWay bool
	// declined says why an entry was not taken, where that lies in no step.
	declined cause
	// isCovered marks one of CI's commands that other checks contain. replacedBy is set if it had been chosen.
	isCovered  bool
	replacedBy *candidate
	// reads holds the builds that come before it in a job.
	reads []*candidate
}

var namedApart = cause{text: "its tests are named as ones that need more than the files"}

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
			isApart := isApartTest(offered.name)
			if rank == 0 && offered.name != "" && !isApart {
				continue
			}
			whole := &candidate{entry: offered, trace: f.trace(dir, offered), dir: dir, rank: rank, isMember: isMember}
			whole.from = e
			f.traced = append(f.traced, whole)
			if isApart {
				whole.declined = cause{text: "its name says that it needs more than the files"}
				continue
			}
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
		whole := cmp.Or(c.whole, c)
		isDelegated := slices.ContainsFunc(delegated, func(w work) bool { return w.tool.same == c.works[0].tool.same })
		switch {
		case c.name == "" && (isDelegated || c.widensTests()):
			whole.givesWay = true
		case c.repeatsWork(isMember) || slices.ContainsFunc(c.works, c.isUnenforced):
		case c.tier == narrow && slices.ContainsFunc(c.works, namesApartTests):
			whole.declined = namedApart
		case c.name != "" && c.goesBeyondMainTest():
			whole.declined = cause{text: "it may run tests that the entry named test leaves out"}
		case c.does(test) && !c.isUnitTest() && c.usesService():
			whole.declined = testsNeedService
		default:
			f.chosen = append(f.chosen, c)
		}
	}
}

// repeatsWork reports whether a check has been chosen for some of a candidate's work.
func (c *candidate) repeatsWork(isMember bool) bool {
	isStandIn := c.tier >= usual || (isMember && slices.Contains(wordsOf(c.name), "build"))
	hasMainTest := slices.ContainsFunc(c.chosen, func(other *candidate) bool {
		return other.does(test) && other.tier != narrow
	})
	hasSibling := slices.ContainsFunc(c.chosen, func(other *candidate) bool { return other.dir == c.dir })
	return slices.ContainsFunc(c.works, func(w work) bool {
		if c.isReplacedByCI(w) {
			return true
		}
		if !c.isDone(w, isStandIn, isMember) {
			return false
		}
		// An entry of the project's own for another part, such as lint:server beside lint:client, is a check too.
		mayAddPart := hasSibling && c.name != "" && !w.tool.lastResort && !w.emits && (w.kind != test || !hasMainTest)
		return !mayAddPart || c.isDoneInFull(w, c.entry)
	})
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
		part.tier = max(inside, c.tier)
		if isBuild && part.builds {
			part.tier = narrow
		} else if c.name == "test" && part.isMixed() {
			part.tier = buildsFirst
		}
	}
	if !c.isSafe() || ((isBuild || c.prefersParts(parts)) && len(parts) > 0) {
		return parts
	}
	for _, part := range parts {
		part.tier = max(inside, part.tier)
	}
	return append([]*candidate{c}, parts...)
}

// prefersParts reports whether the commands inside a safe entry serve better than it does.
func (c *candidate) prefersParts(parts []*candidate) bool {
	partsCanRun := slices.ContainsFunc(parts, func(part *candidate) bool { return part.trace.missing == "" })
	// A flag that turns off a cache can be given only to a command that stands alone.
	hidesCache := c.calls > 1 && slices.ContainsFunc(c.works, func(w work) bool { return w.uncached != nil })
	return hidesCache || (c.trace.missing != "" && partsCanRun && c.name != "")
}

// parts returns the commands inside an entry, mended where need be. The calls of one tool in one folder stay together.
func (c *candidate) parts() (parts []*candidate) {
	var seen []work
	for _, w := range c.works {
		isElsewhere := w.dir != c.dir && !c.lends(w)
		// A part of a build would leave the products half made.
		if w.tool.lastResort || w.kind == build || w.needsRunner || isElsewhere || slices.ContainsFunc(seen, w.isLike) {
			continue
		}
		seen = append(seen, w)
		lines := c.buildsFor(w)
		for _, other := range c.works {
			if line := c.lineOf(other); w.isLike(other) && !slices.Contains(lines, line) {
				lines = append(lines, line)
			}
		}
		part := &candidate{entry: c.entry, dir: w.dir, rank: c.rank, whole: c}
		part.given = nil
		part.line = strings.Join(lines, " && ")
		// A line is shown and saved.
		if !c.mayShow(part.line) {
			continue
		}
		part.source, _ = filepath.Rel(w.dir, c.dir)
		part.source += "/" + c.source
		part.trace = c.finder.trace(w.dir, part.entry)
		if part.isSafe() && len(part.works) > 0 {
			parts = append(parts, part)
		}
	}
	return parts
}

// buildsFor returns the safe builds that the entry runs before some tests, which may read what they write.
func (c *candidate) buildsFor(w work) (lines []string) {
	for _, s := range c.steps {
		if w.kind != test || (s.tool != nil && s.isLike(w)) {
			break
		}
		if s.emits && s.cause.text == "" && s.dir == w.dir && s.kind != test && !s.tool.lastResort {
			lines = append(lines, c.lineOf(s.work))
		}
	}
	return lines
}

// lends reports whether a command that the entry runs in another folder may stand alone.
// A workspace's package is left to its own entries.
func (c *candidate) lends(w work) bool {
	members := w.tool.ecosystem.members
	return disk.Contains(c.root, w.dir) && (c.inCI || !c.isBeside(w.dir)) &&
		(members == nil || !slices.Contains(members(c.finder, c.dir), w.dir))
}

func (w work) isLike(other work) bool { return w.tool.same == other.tool.same && w.dir == other.dir }

// lineOf spells a work as a command of its own.
func (t *trace) lineOf(w work) string {
	if w.tool.formats != nil && w.tool.formats.onlyLists {
		return "! " + t.commandOf(w) + listerEnd
	}
	return t.commandOf(w)
}

func spellVariables(env environ.Env) (text string) {
	for _, variable := range env {
		name, value, _ := strings.Cut(variable, "=")
		text += name + "=" + Quote(value) + " "
	}
	return text
}

func (t *trace) commandOf(w work) string {
	line := spellVariables(w.env)
	if w.byPath != "" {
		return line + Quote(w.byPath) + t.spell(w.args[1:])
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
	case c.isBuild():
		return build
	case c.does(lint):
		return lint
	}
	return types
}
