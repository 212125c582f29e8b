package finding

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"marker-watch-mcp/watcher/discover/internal/judge"
	"marker-watch-mcp/watcher/discover/internal/list"
	"marker-watch-mcp/watcher/discover/internal/read"
	"marker-watch-mcp/watcher/discover/internal/shell"
	"marker-watch-mcp/watcher/discover/internal/tree"
	"marker-watch-mcp/watcher/disk"
)

// A candidate is an entry, or a command inside one, that is safe to run.
type candidate struct {
	*finder
	read.Entry
	*judge.Judgement
	dir  string
	tier tier
	rank int
	// from is the ecosystem that offered it, and whole the entry from which it was taken, if it is a part.
	from  *tree.Ecosystem
	whole *candidate
	// isMember marks an entry of a workspace's package.
	isMember bool
	// givesWay marks a usual command whose work the project's own entries decide.
	givesWay bool
	// declined says why an entry was not taken, where that lies in no step.
	declined shell.Cause
	// isCovered marks one of CI's commands that other checks contain. replacedBy is set if it had been chosen.
	isCovered  bool
	replacedBy *candidate
	// isOwnBuild marks a build that no job of CI runs.
	isOwnBuild bool
	// reads holds the builds that come before it in a job.
	reads []*candidate
}

var namedApart = shell.Cause{Text: "its tests are named as ones that need more than the files"}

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
func (f *finder) choose(dir string, present []*tree.Ecosystem, isMember bool) {
	var candidates []*candidate
	// delegated holds the work that the folder's entries leave to packages below it.
	var delegated []judge.Work
	for _, e := range present {
		for _, offered := range f.entriesOf(e, dir) {
			rank, isNarrow := rankOf(offered.Name)
			isApart := isApartTest(offered.Name)
			if rank == 0 && offered.Name != "" && !isApart {
				continue
			}
			whole := &candidate{
				finder: f, Entry: offered, Judgement: f.examine(dir, offered), dir: dir, rank: rank, from: e, isMember: isMember,
			}
			f.traced = append(f.traced, whole)
			if isApart {
				whole.declined = shell.Cause{Text: "its name says that it needs more than the files"}
				continue
			}
			candidates = append(candidates, whole.options(isNarrow)...)
			for _, w := range whole.Works {
				if w.Dir != dir && w.Kind != judge.Types && e.Members != nil {
					delegated = append(delegated, w)
				}
			}
			if offered.Name == "test" && whole.NeedsService && !whole.does(judge.Test) {
				f.servedTests = append(f.servedTests, servedTests{dir, e})
			}
		}
	}
	slices.SortStableFunc(candidates, func(a, b *candidate) int {
		return cmp.Or(cmp.Compare(a.tier, b.tier), cmp.Compare(a.rank, b.rank))
	})
	for _, c := range candidates {
		whole := cmp.Or(c.whole, c)
		isDelegated := slices.ContainsFunc(delegated, func(w judge.Work) bool {
			return w.Tool.Job() == c.Works[0].Tool.Job()
		})
		switch {
		case c.Name == "" && (isDelegated || c.widensTests()):
			whole.givesWay = true
		case c.repeatsWork(isMember) || slices.ContainsFunc(c.Works, c.isUnenforced):
		case c.lacksBuild():
			whole.declined = readsMissingBuild
		case c.tier == narrow && slices.ContainsFunc(c.Works, judge.NamesApartTests):
			whole.declined = namedApart
		case c.Name != "" && c.goesBeyondMainTest():
			whole.declined = shell.Cause{Text: "it may run tests that the entry named test leaves out"}
		case c.does(judge.Test) && !c.isUnitTest() && c.usesService():
			whole.declined = read.TestsNeedService
		default:
			f.chosen = append(f.chosen, c)
		}
	}
}

// repeatsWork reports whether a check has been chosen for some of a candidate's work.
func (c *candidate) repeatsWork(isMember bool) bool {
	isStandIn := c.tier >= usual || (isMember && slices.Contains(list.WordsOf(c.Name), "build"))
	hasMainTest := slices.ContainsFunc(c.chosen, func(other *candidate) bool {
		return other.does(judge.Test) && other.tier != narrow
	})
	hasSibling := slices.ContainsFunc(c.chosen, func(other *candidate) bool { return other.dir == c.dir })
	return slices.ContainsFunc(c.Works, func(w judge.Work) bool {
		if c.isReplacedByCI(w) {
			return true
		}
		if !c.isDone(w, isStandIn, isMember) {
			return false
		}
		// An entry of the project's own for another part, such as lint:server beside lint:client, is a check too.
		isBuild := w.Tool.IsLastResort() || w.Emits
		mayAddPart := hasSibling && c.Name != "" && !isBuild && (w.Kind != judge.Test || !hasMainTest)
		return !mayAddPart || c.isDoneInFull(w, c.Entry)
	})
}

// entriesOf returns an ecosystem's entries in a folder: the project's own, and then the usual commands.
func (f *finder) entriesOf(e *tree.Ecosystem, dir string) []read.Entry {
	entries := f.ownEntries(e, dir)
	for _, offered := range f.reader.Usual(e, dir) {
		if offered.Better != nil {
			// With a name it is refused, and not skipped, for a place that git does not ignore.
			trial := read.Entry{Name: judge.Types, Line: offered.Better.Line}
			if !f.examine(dir, trial).IsRefused() {
				offered = *offered.Better
			}
		}
		entries = append(entries, offered)
	}
	return entries
}

func (f *finder) ownEntries(e *tree.Ecosystem, dir string) (entries []read.Entry) {
	for _, offered := range f.reader.Own(e, dir) {
		if offered.IsDefault {
			rank, _ := rankOf(offered.Name)
			if rank != 0 || list.HasAny(list.WordsOf(offered.Name), list.OtherWords) {
				continue
			}
			// A C project's default goal is its build, whatever it is called.
			offered.Name = judge.Build
		}
		entries = append(entries, offered)
	}
	return entries
}

// options returns the ways in which an entry can serve: as a whole, and by the commands inside it.
func (c *candidate) options(isNarrow bool) []*candidate {
	words := list.WordsOf(c.Name)
	isNamedAsBuild := list.HasAny(words, "build all") && !list.HasAny(words, "test tests check lint")
	if (isNamedAsBuild && c.does(judge.Test)) || len(c.Works) == 0 {
		return nil
	}
	// A target such as run_tests, that only compiles, is not the project's build.
	if c.Works[0].Tool.IsLastResort() && !c.does(judge.Test) && !list.HasAny(words, "build all compile") {
		return nil
	}
	isBuild := slices.Contains(words, "build")
	var parts []*candidate
	// That a project has a formatter does not say that its files must be formatted.
	isFormatter := c.Mended && list.HasAny(words, formatWords)
	// An entry for a part of the project is not worth a guess at what its other steps prepare.
	if !isFormatter && (!isNarrow || !c.IsRefused()) {
		parts = c.parts()
	}
	switch {
	case c.Name == "":
		c.tier = usual
	case isNarrow || slices.ContainsFunc(c.Works, func(w judge.Work) bool { return w.Tool.IsLastResort() }):
		c.tier = narrow
	case c.isMixed() && c.Name == "test" && c.Builds && c.does(judge.Test):
		c.tier = buildsFirst
	case list.HasAny(words, "coverage cov"):
		c.tier = inside
	case c.isMixed():
		c.tier = mixed
	default:
		c.tier = oneKind
	}
	for _, part := range parts {
		// A type check that emits nothing goes before a build that replaces the products.
		part.tier = max(inside, c.tier)
		if isBuild && part.Builds {
			part.tier = narrow
		} else if c.Name == "test" && part.isMixed() {
			part.tier = buildsFirst
		}
	}
	if !c.IsSafe() || ((isBuild || c.prefersParts(parts)) && len(parts) > 0) {
		return parts
	}
	for _, part := range parts {
		part.tier = max(inside, part.tier)
	}
	return append([]*candidate{c}, parts...)
}

// prefersParts reports whether the commands inside a safe entry serve better than it does.
func (c *candidate) prefersParts(parts []*candidate) bool {
	partsCanRun := slices.ContainsFunc(parts, func(part *candidate) bool { return part.Missing == "" })
	// A flag that turns off a cache can be given only to a command that stands alone.
	hidesCache := c.Calls > 1 && slices.ContainsFunc(c.Works, func(w judge.Work) bool { return w.Uncached != nil })
	return hidesCache || (c.Missing != "" && partsCanRun && c.Name != "")
}

// parts returns the commands inside an entry, mended where need be. The calls of one tool in one folder stay together.
func (c *candidate) parts() (parts []*candidate) {
	var seen []judge.Work
	for _, w := range c.Works {
		isElsewhere := w.Dir != c.dir && !c.lends(w)
		// A part of a build would leave the products half made.
		isBuild := w.Tool.IsLastResort() || w.Kind == judge.Build
		if isBuild || w.NeedsRunner || isElsewhere || slices.ContainsFunc(seen, w.IsLike) {
			continue
		}
		seen = append(seen, w)
		lines := c.buildsFor(w)
		for _, other := range c.Works {
			if line := c.LineOf(other); w.IsLike(other) && !slices.Contains(lines, line) {
				lines = append(lines, line)
			}
		}
		part := &candidate{finder: c.finder, Entry: c.Entry, dir: w.Dir, rank: c.rank, whole: c}
		part.Given = nil
		part.Line = strings.Join(lines, " && ")
		// A line is shown and saved.
		if !c.MayShow(part.Line) {
			continue
		}
		part.Source, _ = filepath.Rel(w.Dir, c.dir)
		part.Source += "/" + c.Source
		part.Judgement = c.examine(w.Dir, part.Entry)
		if part.IsSafe() && len(part.Works) > 0 {
			parts = append(parts, part)
		}
	}
	return parts
}

// buildsFor returns the safe builds that the entry runs before some tests, which may read what they write.
func (c *candidate) buildsFor(w judge.Work) (lines []string) {
	for _, s := range c.Steps {
		if w.Kind != judge.Test || (s.Tool != nil && s.IsLike(w)) {
			break
		}
		if s.Emits && s.Cause.Text == "" && s.Dir == w.Dir && s.Kind != judge.Test && !s.Tool.IsLastResort() {
			lines = append(lines, c.LineOf(s.Work))
		}
	}
	return lines
}

// lends reports whether a command that the entry runs in another folder may stand alone.
// A workspace's package is left to its own entries.
func (c *candidate) lends(w judge.Work) bool {
	members := w.Tool.Ecosystem().Members
	return disk.Contains(c.Root, w.Dir) && (c.InCI || !c.IsBeside(w.Dir)) &&
		(members == nil || !slices.Contains(members(c.Project, c.dir), w.Dir))
}

func (c *candidate) does(kind string) bool {
	return slices.ContainsFunc(c.Works, func(w judge.Work) bool { return w.Kind == kind })
}

func (c *candidate) isMixed() bool {
	return slices.ContainsFunc(c.Works, func(w judge.Work) bool { return w.Kind != c.kind() })
}

// kind is test if the candidate runs any tests, since those are not begun eagerly.
func (c *candidate) kind() string {
	switch {
	case c.does(judge.Test):
		return judge.Test
	case c.isBuild():
		return judge.Build
	case c.does(judge.Lint):
		return judge.Lint
	}
	return judge.Types
}
