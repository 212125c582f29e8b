package finding

// The project's own entries decide which tests run. A test that they leave out may need a cluster, or change one.

import (
	"slices"
	"strings"

	"marker-watch-mcp/watcher/disk"
)

// widensTests reports whether a usual command could run tests that the project's own entries leave out.
func (c *candidate) widensTests() bool {
	return c.does(test) && slices.ContainsFunc(c.traced, func(own *candidate) bool {
		return own.name != "" && (own.runsTestsOf(c) || own.hidesTestsOf(c))
	})
}

// runsTestsOf reports whether an entry runs some of the tests that a usual command would.
func (c *candidate) runsTestsOf(plain *candidate) bool {
	return slices.ContainsFunc(c.steps, func(s step) bool {
		// Tests behind a build tag or a feature are in no plain run.
		isBehindTag := isApartTest(c.name) && findFlag(s.args, "-tags --tags --features") != ""
		if !s.testsLanguageOf(plain.works[0]) || isBehindTag {
			return false
		}
		if c.inCI {
			// A step of CI that picks no tests leaves none out.
			return s.isNear(plain.dir) && (s.dir != plain.dir || len(s.outline().picking)+len(s.selection()) > 0)
		}
		return s.isNear(plain.dir)
	})
}

// hidesTestsOf reports whether an entry for the tests only calls programs that cannot be followed.
func (c *candidate) hidesTestsOf(plain *candidate) bool {
	words := wordsOf(c.name)
	isForTests := hasAny(words, "test tests") && isSubset(words, strings.Fields("test tests unit all ci "+plainWords))
	servesLanguage := c.from.runsTasks || c.from == plain.works[0].tool.ecosystem
	isTest := func(s step) bool { return s.kind == test }
	isUnknown := func(s step) bool { return s.tool == nil && !s.isQuiet && s.isNear(plain.dir) }
	return isForTests && servesLanguage && slices.ContainsFunc(c.steps, isUnknown) && !slices.ContainsFunc(c.steps, isTest)
}

// goesBeyondMainTest reports whether another entry, such as test-all, may run tests that the one named test does not.
func (c *candidate) goesBeyondMainTest() bool {
	if c.name == "test" || c.isUnitTest() {
		return false
	}
	var main []step
	for _, own := range c.traced {
		if own.name == "test" && own.dir == c.dir {
			main = append(main, own.steps...)
		}
	}
	return slices.ContainsFunc(c.works, func(w work) bool {
		isAlike := func(s step) bool { return s.testsLanguageOf(w) && s.dir == w.dir }
		holdsIt := func(s step) bool { return isAlike(s) && isSubset(s.selection(), w.selection()) }
		return w.kind == test && slices.ContainsFunc(main, isAlike) && !slices.ContainsFunc(main, holdsIt)
	})
}

func (s step) testsLanguageOf(w work) bool {
	return s.kind == test && !s.isQuiet && !s.tool.lastResort && s.tool.ecosystem == w.tool.ecosystem
}

func (s step) isNear(dir string) bool { return disk.Contains(s.dir, dir) || disk.Contains(dir, s.dir) }

// namesApartTests reports whether a work picks tests such as those in test/e2e.
func namesApartTests(w work) bool {
	return w.kind == test && !w.tool.lastResort && hasAny(wordsOf(strings.Join(w.selection(), " ")), apartWords)
}
