package finding

// CI's commands are chosen before any other entry, and each is taken unless another contains it.

import (
	"cmp"
	"fmt"
	"runtime"
	"slices"
	"strings"

	"marker-watch-mcp/watcher/discover/internal/ci"
)

// ciFacts is what CI says about the project's other entries.
type ciFacts struct {
	// checksCode says that CI has a step that checks code, and isWhole that all of CI could be read too.
	checksCode, isWhole bool
	// cmakeOptions are the switches with which it configures CMake.
	cmakeOptions []string
	unread       []NotChecked
}

// ciSource stands for CI where an entry's ecosystem is asked for.
var ciSource = &ecosystem{name: "ci", runsTasks: true}

func (f *finder) chooseFromCI() {
	pipeline := ci.Read(f.View, f.top, runtime.GOOS)
	for _, problem := range pipeline.Problems {
		f.problem(problem.File, problem.Err)
	}
	for _, unread := range pipeline.Unread {
		why := fmt.Sprintf("it lies in another repository, and cannot be read (from %s:%d): name what it checks in %s",
			shorten(f.relative(unread.File), maxWhat), unread.Line, projectFile)
		f.ci.unread = append(f.ci.unread, NotChecked{What: shorten(unread.Name, maxWhat), Why: why})
	}
	for _, job := range append(pipeline.Jobs, f.hostedHooks()...) {
		f.chooseFromJob(f.commandsOf(job))
	}
	f.ci.isWhole = f.ci.checksCode && len(pipeline.Problems)+len(pipeline.Unread) == 0
	// Where all of CI's tests need more than the files, any other way to run them would too.
	if len(f.servedTests) > 0 && !f.hasChosen(func(w work) bool { return w.kind == test }) {
		f.servedTests = append(f.servedTests, servedTests{f.root, ciSource})
	}
}

func (f *finder) chooseFromJob(commands []ciCommand) {
	traced := make([]*candidate, len(commands))
	isCompared := false
	for i, command := range slices.Backward(commands) {
		traced[i] = f.followInCI(command.dir, command.entry)
		isCompared = isCompared || traced[i].comparesFiles()
		if isCompared {
			command.isEnforced = true
			traced[i] = f.followInCI(command.dir, command.entry)
		}
	}
	var builds []*candidate
	for i, whole := range traced {
		onlyLints := whole.isSafe() && !whole.builds && !whole.does(test)
		if f.leavesToCMake(whole) || (commands[i].promisesNoCheck && !onlyLints) {
			continue
		}
		f.traced = append(f.traced, whole)
		f.ci.checksCode = f.ci.checksCode || len(whole.works) > 0
		whole.noteServedTests(commands[i])
		for _, c := range whole.ciOptions() {
			if why := c.obstacleOf(commands[i]); why.text != "" {
				whole.declined = why
				continue
			}
			for _, taken := range f.take(c) {
				taken.reads = append(taken.reads, builds...)
				if taken.providesBuild() {
					builds = append(builds, taken)
				}
			}
			whole.isCovered = whole.isCovered || c == whole
		}
		whole.declined = cmp.Or(commands[i].obstacle, whole.declined)
	}
}

// followInCI traces a command once, however many jobs have it.
func (f *finder) followInCI(dir string, e entry) *candidate {
	key := fmt.Sprint(dir, "\x00", e.line, e.given, e.isEnforced)
	t := remember(f, key, func() *trace {
		t := f.trace(dir, e)
		if !e.isCompound && !t.mayShow(e.line) {
			t.refuse("it needs a value that only CI has")
		}
		return t
	})
	return &candidate{entry: e, trace: t, dir: dir, from: ciSource}
}

// ciOptions returns the checks that one of CI's commands comes down to.
func (c *candidate) ciOptions() []*candidate {
	if len(c.works) == 0 {
		return nil
	}
	if c.standIn != "" && c.refusals == 0 {
		other := c.entry
		other.line = c.standIn
		other.isCompound = false
		if instead := c.followInCI(c.dir, other); instead.isSafe() {
			return []*candidate{instead}
		}
	}
	parts := c.parts()
	if !c.isSafe() || c.isCompound || (c.prefersParts(parts) && len(parts) > 0) {
		return parts
	}
	if entries := c.splitIntoEntries(); entries != nil {
		return entries
	}
	return []*candidate{c}
}

// splitIntoEntries returns the project's entries, each of one kind, that together are a command of several kinds.
func (c *candidate) splitIntoEntries() (entries []*candidate) {
	if !c.isMixed() || c.builds {
		return nil
	}
	left := slices.Clone(c.works)
	calls := 0
	for _, e := range c.ecosystems {
		if e.entries == nil || c.first(c.dir, e.manifests...) == "" {
			continue
		}
		for _, offered := range e.entries(c.finder, c.dir) {
			if rank, _ := c.rankOf(offered.name); rank == 0 {
				continue
			}
			own := c.entry
			own.line = offered.line
			part := c.followInCI(c.dir, own)
			rest := slices.DeleteFunc(slices.Clone(left), func(w work) bool { return slices.ContainsFunc(part.works, w.equals) })
			if len(part.works) > 0 && len(left)-len(rest) == len(part.works) && part.isSafe() && !part.isMixed() {
				entries = append(entries, part)
				left = rest
				calls += part.calls
			}
		}
	}
	if len(left) > 0 || calls != c.calls {
		return nil
	}
	return entries
}

// obstacleOf says why a safe command of CI's is still no check.
func (c *candidate) obstacleOf(command ciCommand) cause {
	needsMore := func(w work) bool {
		e := w.tool.ecosystem
		return w.kind == test && e.needsService != nil && e.needsService(c.finder, w.dir)
	}
	switch {
	case command.obstacle.text != "":
		return command.obstacle
	case command.followsChange:
		return followsChange
	case !c.does(test):
		return cause{}
	case command.testObstacle == needsSecret:
		return needsSecret
	case isApartTest(c.name) || slices.ContainsFunc(c.works, namesApartTests):
		return namedApart
	case !c.isUnitTest() && (command.testObstacle.text != "" || slices.ContainsFunc(c.works, needsMore)):
		return testsNeedService
	}
	return cause{}
}

// noteServedTests keeps the project's own entries from running tests to which CI gives a service or a secret.
func (c *candidate) noteServedTests(command ciCommand) {
	if (command.testObstacle.text == "" && command.obstacle != needsSecret) || isApartTest(c.name) {
		return
	}
	for _, s := range c.steps {
		switch {
		case s.kind == test && !namesApartTests(s.work):
			c.servedTests = append(c.servedTests, servedTests{s.dir, s.tool.ecosystem})
		case s.tool == nil && !s.isQuiet && mentions(c.line, "test tox"):
			c.servedTests = append(c.servedTests, servedTests{s.dir, &ecosystem{}})
		}
	}
}

// take adds a candidate unless checks already contain it, and returns the checks that do its work.
func (f *finder) take(c *candidate) []*candidate {
	if holders := c.containedIn(f.chosen); holders != nil {
		return holders
	}
	for _, earlier := range f.chosen {
		if earlier.containedIn([]*candidate{c}) != nil {
			earlier.replacedBy = c
			cmp.Or(earlier.whole, earlier).isCovered = earlier.whole == nil
			c.reads = append(c.reads, earlier.reads...)
		}
	}
	f.chosen = slices.DeleteFunc(f.chosen, func(earlier *candidate) bool { return earlier.replacedBy != nil })
	f.chosen = append(f.chosen, c)
	return []*candidate{c}
}

// isCMakeFolder reports whether a folder's Makefile, if it gets one, is CMake's.
func (f *finder) isCMakeFolder(dir string) bool {
	return f.first(dir, makefileNames...) == "" || f.Exists(dir, "CMakeCache.txt")
}

// leavesToCMake reports whether the usual commands for CMake stand in for a command. CI's build folder may be the
// user's too, and they keep out of it. They take CI's switches.
func (f *finder) leavesToCMake(c *candidate) bool {
	isOther := func(s step) bool {
		isGenerated := inList("make ninja", s.written[0]) && f.isCMakeFolder(s.dir)
		return !inList("cmake ctest", s.written[0]) && !isGenerated
	}
	if len(c.steps) == 0 || slices.ContainsFunc(c.steps, isOther) || !f.Exists(f.root, "CMakeLists.txt") {
		return false
	}
	if f.ci.cmakeOptions != nil {
		return true
	}
	for _, word := range c.steps[0].written {
		_, value, _ := strings.Cut(word, "=")
		if strings.HasPrefix(word, "-D") && inList("ON OFF TRUE FALSE DEBUG RELEASE", strings.ToUpper(value)) {
			f.ci.cmakeOptions = append(f.ci.cmakeOptions, word)
		}
	}
	return true
}
