package finding

// CI's commands are chosen before any other entry, and each is taken unless another contains it.

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"

	"marker-watch-mcp/watcher/discover/internal/argv"
	"marker-watch-mcp/watcher/discover/internal/ci"
	"marker-watch-mcp/watcher/discover/internal/judge"
	"marker-watch-mcp/watcher/discover/internal/list"
	"marker-watch-mcp/watcher/discover/internal/read"
	"marker-watch-mcp/watcher/discover/internal/shell"
	"marker-watch-mcp/watcher/discover/internal/tree"
)

// ciSource stands for CI where an entry's ecosystem is asked for.
var ciSource = &tree.Ecosystem{Name: "ci", RunsTasks: true}

func (f *finder) chooseFromCI() {
	pipeline := ci.Read(f.View, f.Top, runtime.GOOS)
	for _, problem := range pipeline.Problems {
		f.Problem(problem.File, problem.Err)
		if errors.Is(problem.Err, ci.ErrNoJobs) {
			continue
		}
		why := "it cannot be read, so its steps are not known: mend it, or name what it checks in " + shell.ProjectFile
		f.unread = append(f.unread, NotChecked{What: shell.Shorten(f.Relative(problem.File), maxWhat), Why: why})
	}
	for _, unread := range pipeline.Unread {
		why := fmt.Sprintf("it lies in another repository, and cannot be read (from %s:%d): name what it checks in %s",
			shell.Shorten(f.Relative(unread.File), maxWhat), unread.Line, shell.ProjectFile)
		f.unread = append(f.unread, NotChecked{What: shell.Shorten(unread.Name, maxWhat), Why: why})
	}
	for _, job := range append(pipeline.Jobs, f.reader.HostedHooks()...) {
		f.chooseFromJob(f.reader.CommandsOf(job, f.isTool))
	}
	f.reader.CI.IsWhole = f.reader.CI.ChecksCode && len(f.unread) == 0
	// Where all of CI's tests need more than the files, any other way to run them would too.
	if len(f.servedTests) > 0 && !f.hasChosen(func(w judge.Work) bool { return w.Kind == judge.Test }) {
		f.servedTests = append(f.servedTests, servedTests{f.Root, ciSource})
	}
}

func (f *finder) chooseFromJob(commands []read.Command) {
	traced := make([]*candidate, len(commands))
	isCompared := false
	for i, command := range slices.Backward(commands) {
		traced[i] = f.followInCI(command.Dir, command.Entry)
		isCompared = isCompared || (traced[i].comparesFiles() && !command.MayFail)
		if isCompared {
			command.IsEnforced = true
			traced[i] = f.followInCI(command.Dir, command.Entry)
		}
	}
	var builds []*candidate
	for i, whole := range traced {
		for _, s := range whole.Steps {
			if (s.IsAdvice || commands[i].MayFail) && s.Tool != nil && s.Kind != judge.Test {
				f.advisory = append(f.advisory, s.Work)
			}
		}
		if commands[i].MayFail || f.leavesToCMake(whole) || whole.isOtherWork(commands[i].Args) {
			continue
		}
		f.traced = append(f.traced, whole)
		f.reader.CI.ChecksCode = f.reader.CI.ChecksCode || (len(whole.Works) > 0 && !whole.IsSetUp)
		whole.noteServedTests(commands[i])
		for _, c := range whole.ciOptions() {
			if why := c.obstacleOf(commands[i]); why.Text != "" {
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
		whole.declined = cmp.Or(commands[i].Obstacle, whole.declined)
	}
}

// followInCI traces a command once, however many jobs have it.
func (f *finder) followInCI(dir string, e read.Entry) *candidate {
	key := fmt.Sprint(dir, "\x00", e.Line, e.Given, e.IsEnforced)
	t := tree.Remember(f.Project, key, func() *judge.Judgement {
		t := f.examine(dir, e)
		if !e.IsCompound && !t.MayShow(e.Line) {
			t.Refusal = cmp.Or(t.Refusal, shell.Cause{Text: "it needs a value that only CI has"})
		}
		return t
	})
	return &candidate{finder: f, Entry: e, Judgement: t, dir: dir, from: ciSource}
}

// ciOptions returns the checks that one of CI's commands comes down to.
func (c *candidate) ciOptions() []*candidate {
	if len(c.Works) == 0 {
		return nil
	}
	if c.StandIn != "" && !c.IsRefused() {
		other := c.Entry
		other.Line = c.StandIn
		other.IsCompound = false
		if instead := c.followInCI(c.dir, other); instead.IsSafe() {
			return []*candidate{instead}
		}
	}
	parts := c.parts()
	if !c.IsSafe() || c.IsCompound || c.lacksBuild() || (c.prefersParts(parts) && len(parts) > 0) {
		return parts
	}
	if entries := c.splitIntoEntries(); entries != nil {
		return entries
	}
	return []*candidate{c}
}

// splitIntoEntries returns the project's entries, each of one kind, that together are a command of several kinds.
func (c *candidate) splitIntoEntries() (entries []*candidate) {
	if !c.isMixed() || c.Builds {
		return nil
	}
	left := slices.Clone(c.Works)
	calls := 0
	for _, e := range tree.Ecosystems {
		if c.First(c.dir, e.Manifests...) == "" {
			continue
		}
		for _, offered := range c.ownEntries(e, c.dir) {
			if rank, _ := rankOf(offered.Name); rank == 0 {
				continue
			}
			own := c.Entry
			own.Line = offered.Line
			part := c.followInCI(c.dir, own)
			rest := slices.DeleteFunc(slices.Clone(left), func(w judge.Work) bool {
				return slices.ContainsFunc(part.Works, w.Equals)
			})
			if len(part.Works) > 0 && len(left)-len(rest) == len(part.Works) && part.IsSafe() && !part.isMixed() {
				entries = append(entries, part)
				left = rest
				calls += part.Calls
			}
		}
	}
	if len(left) > 0 || calls != c.Calls {
		return nil
	}
	return entries
}

// obstacleOf says why a safe command of CI's is still no check.
func (c *candidate) obstacleOf(command read.Command) shell.Cause {
	needsMore := func(w judge.Work) bool {
		e := w.Tool.Ecosystem()
		return w.Kind == judge.Test && e.NeedsService != nil && e.NeedsService(c.Project, w.Dir)
	}
	switch {
	case command.Obstacle.Text != "":
		return command.Obstacle
	case command.FollowsChange:
		return read.FollowsChange
	case c.lacksBuild():
		return readsMissingBuild
	case !c.does(judge.Test):
		return shell.Cause{}
	case command.TestObstacle == read.NeedsSecret:
		return read.NeedsSecret
	case isApartTest(c.Name) || slices.ContainsFunc(c.Works, judge.NamesApartTests):
		return namedApart
	case !c.isUnitTest() && (command.TestObstacle.Text != "" || slices.ContainsFunc(c.Works, needsMore)):
		return read.TestsNeedService
	}
	return shell.Cause{}
}

// noteServedTests keeps the project's own entries from running tests to which CI gives a service or a secret.
func (c *candidate) noteServedTests(command read.Command) {
	if (command.TestObstacle.Text == "" && command.Obstacle != read.NeedsSecret) || isApartTest(c.Name) {
		return
	}
	for _, s := range c.Steps {
		switch {
		case s.Kind == judge.Test && !judge.NamesApartTests(s.Work):
			c.servedTests = append(c.servedTests, servedTests{s.Dir, s.Tool.Ecosystem()})
		case s.Tool == nil && !s.IsQuiet && list.Mentions(c.Line, "test tox"):
			c.servedTests = append(c.servedTests, servedTests{s.Dir, &tree.Ecosystem{}})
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
	return f.First(dir, tree.MakefileNames...) == "" || f.Exists(dir, "CMakeCache.txt")
}

// leavesToCMake reports whether the usual commands for CMake stand in for a command. CI's build folder may be the
// user's too, and they keep out of it. They take CI's switches.
func (f *finder) leavesToCMake(c *candidate) bool {
	isOther := func(s judge.Step) bool {
		isGenerated := list.Has("make ninja", s.Written[0]) && f.isCMakeFolder(s.Dir)
		return !list.Has("cmake ctest", s.Written[0]) && !isGenerated
	}
	if len(c.Steps) == 0 || slices.ContainsFunc(c.Steps, isOther) || !f.Exists(f.Root, "CMakeLists.txt") {
		return false
	}
	if f.reader.CI.CMakeOptions != nil {
		return true
	}
	for _, word := range c.Steps[0].Written {
		_, value, _ := strings.Cut(word, "=")
		if strings.HasPrefix(word, "-D") && list.Has("ON OFF TRUE FALSE DEBUG RELEASE", strings.ToUpper(value)) {
			f.reader.CI.CMakeOptions = append(f.reader.CI.CMakeOptions, word)
		}
	}
	return true
}

// comparesFiles reports whether an entry fails if earlier steps have changed tracked files.
func (c *candidate) comparesFiles() bool {
	return strings.Contains(c.Line, "$(git status") || strings.Contains(c.Line, "$(git diff") ||
		slices.ContainsFunc(c.Steps, func(s judge.Step) bool {
			return s.Written[0] == "git" && list.HasAny(s.Written, "--exit-code --quiet") &&
				list.HasAny(s.Written, "diff diff-index diff-files")
		})
}

func (f *finder) isTool(program string) bool {
	return judge.KnowsProgram(program) || f.tracer.Knows(program)
}

// isOtherWork reports whether a command promises no check, and does not turn out to be one after all.
func (c *candidate) isOtherWork(args []string) bool {
	onlyLints := c.IsSafe() && !c.Builds && !c.does(judge.Test)
	hasThreshold := slices.ContainsFunc(c.Steps, func(s judge.Step) bool { return s.IsThreshold })
	measuresTests := c.does(judge.Test) && list.HasAny(list.WordsOf(c.Name), "coverage cov")
	return promisesNoCheck(args) && !onlyLints && !hasThreshold && !measuresTests
}

// promisesNoCheck reports whether the words of a command, such as `npm run deploy`, say that it sets up, delivers
// or measures.
func promisesNoCheck(args []string) bool {
	// The environments of tox and the sessions of nox are told apart as they are followed.
	if len(args) == 0 || judge.IsTool(args) || argv.StartsChecks(args) || runsPythonTasks(args) {
		return false
	}
	if args[0] == "sudo" {
		return !ci.PromisesCheck(strings.Join(args[:min(4, len(args))], " "))
	}
	words := argv.Operands(args, "")
	words = words[:min(3, len(words))]
	name := strings.Join(words, " ")
	return !slices.ContainsFunc(words, judge.IsChecker) && ci.IsNoCheck(name) && !ci.BuildsForDelivery(name)
}

func runsPythonTasks(args []string) bool {
	return list.HasAny(args, "tox nox") && !list.HasAny(args, "install add")
}
