package finding

// The project's own entries decide which tests run. A test that they leave out may need a cluster, or change one.

import (
	"slices"
	"strings"

	"marker-watch-mcp/watcher/discover/internal/argv"
	"marker-watch-mcp/watcher/discover/internal/judge"
	"marker-watch-mcp/watcher/discover/internal/list"
)

// widensTests reports whether a usual command could run tests that the project's own entries leave out.
func (c *candidate) widensTests() bool {
	return c.does(judge.Test) && slices.ContainsFunc(c.traced, func(own *candidate) bool {
		return own.Name != "" && (own.runsTestsOf(c) || own.hidesTestsOf(c))
	})
}

// runsTestsOf reports whether an entry runs some of the tests that a usual command would.
func (c *candidate) runsTestsOf(plain *candidate) bool {
	return slices.ContainsFunc(c.Steps, func(s judge.Step) bool {
		// Tests behind a build tag or a feature are in no plain run.
		isBehindTag := isApartTest(c.Name) && argv.Find(s.Args, "-tags --tags --features") != ""
		if !s.TestsLanguageOf(plain.Works[0]) || isBehindTag {
			return false
		}
		if c.InCI {
			// A step of CI that picks no tests leaves none out.
			return s.IsNear(plain.dir) && (s.Dir != plain.dir || s.PicksTests())
		}
		return s.IsNear(plain.dir)
	})
}

// hidesTestsOf reports whether an entry for the tests only calls programs that cannot be followed.
func (c *candidate) hidesTestsOf(plain *candidate) bool {
	words := list.WordsOf(c.Name)
	isPlain := list.IsSubset(words, strings.Fields("test tests unit all ci "+plainWords))
	isForTests := isPlain && list.HasAny(words, "test tests")
	servesLanguage := c.from.RunsTasks || c.from == plain.Works[0].Tool.Ecosystem()
	isTest := func(s judge.Step) bool { return s.Kind == judge.Test }
	isUnknown := func(s judge.Step) bool { return s.Tool == nil && !s.IsQuiet && s.IsNear(plain.dir) }
	return isForTests && servesLanguage && slices.ContainsFunc(c.Steps, isUnknown) && !slices.ContainsFunc(c.Steps, isTest)
}

// goesBeyondMainTest reports whether another entry, such as test-all, may run tests that the one named test does not.
func (c *candidate) goesBeyondMainTest() bool {
	if c.Name == "test" || c.isUnitTest() {
		return false
	}
	var main []judge.Step
	for _, own := range c.traced {
		if own.Name == "test" && own.dir == c.dir {
			main = append(main, own.Steps...)
		}
	}
	return slices.ContainsFunc(c.Works, func(w judge.Work) bool {
		isAlike := func(s judge.Step) bool { return s.TestsLanguageOf(w) && s.Dir == w.Dir }
		holdsIt := func(s judge.Step) bool { return isAlike(s) && list.IsSubset(s.Selection(), w.Selection()) }
		return w.Kind == judge.Test && slices.ContainsFunc(main, isAlike) && !slices.ContainsFunc(main, holdsIt)
	})
}
