package finding

import (
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"marker-watch-mcp/watcher/disk"
)

const (
	// variantFlags make a tool do other work than it does without them.
	variantFlags = `-race -tags --features -F --all-features --no-default-features --workspace --config -c --project -p
		--env --environment --typecheck --doc --include-ignored`
	// narrowingFlags take no value, and make a tool do less.
	narrowingFlags = "-short --lib --bins --tests"
	// reportFlags take a value that does not say what is checked.
	reportFlags = `--reporter -R --format -f --timeout -timeout -coverprofile -covermode -coverpkg -count -parallel -o
		--cov --cov-report --cov-config --junitxml --max-warnings --maxWorkers --color -n --tb --output-format --ext
		--require -r --import --loader --test-reporter --target-dir --tsBuildInfoFile --cache-location --ignore-path
		--flag --cache-strategy --log-level --logLevel --testTimeout --pool -shuffle --out-format --junitfile`
)

func (f *finder) hasChosen(matches func(work) bool) bool {
	return slices.ContainsFunc(f.chosen, func(c *candidate) bool { return slices.ContainsFunc(c.works, matches) })
}

// isDone reports whether a chosen check already has the work's job. A stand-in, such as a usual
// command, also gives way to the project's own entries in the folders around it.
func (c *candidate) isDone(w work, isStandIn, isMember bool) bool {
	return c.hasRival(func(_ *candidate, done work) bool {
		sameTool := c.doesJobOf(done, w)
		sameTests := w.kind == test && done.kind == test && done.tool.ecosystem == w.tool.ecosystem
		// A nested project, such as a Go module, is in no run of the one around it.
		isOneProject := w.tool.ecosystem.nested == nil
		isAbove := isOneProject && disk.Contains(done.dir, w.dir)
		isBelow := isOneProject && disk.Contains(w.dir, done.dir)
		// A folder has one test run for each language, but may have several linters.
		if done.sharesFolder(w) || (isStandIn && ((isMember && isAbove) || isBelow)) {
			return sameTool || sameTests
		}
		// A linter or a test runner also covers the folders below it. A type checker covers what it is told to.
		return sameTool && w.kind != types && (isAbove || isBelow)
	})
}

// hasRival is hasChosen for the checks that can take a candidate's place. CI's builds cannot, nor can its
// checks of a part, nor one that is skipped where the candidate can run.
func (c *candidate) hasRival(matches func(*candidate, work) bool) bool {
	return slices.ContainsFunc(c.chosen, func(other *candidate) bool {
		isSkipped := other.inCI && other.trace.missing != "" && c.trace.missing == ""
		return !isSkipped && !other.isBuild() && slices.ContainsFunc(other.works, func(done work) bool {
			return !done.isPart && matches(other, done)
		})
	})
}

// isReplacedByCI reports whether CI does a work of one of the project's own entries in its own way.
func (c *candidate) isReplacedByCI(w work) bool {
	if c.inCI || w.tool == nil || isApartTest(c.name) {
		return false
	}
	isBuilt := w.emits && slices.ContainsFunc(c.chosen, func(other *candidate) bool {
		return other.isBuild() && slices.ContainsFunc(other.works, w.isLike)
	})
	return isBuilt || c.hasRival(func(other *candidate, done work) bool {
		return other.inCI && c.doesJobOf(done, w) && done.sharesFolder(w)
	})
}

func (f *finder) doesJobOf(done, w work) bool {
	return done.tool.same == w.tool.same || (done.tool.includes == w.tool.same && f.missingFor(done) == "")
}

func (w work) sharesFolder(other work) bool {
	return slices.ContainsFunc(w.covers, func(dir string) bool { return slices.Contains(other.covers, dir) })
}

// isDoneInFull reports whether a chosen check does all that a work of an entry would.
func (f *finder) isDoneInFull(w work, from entry) bool {
	words := wordsOf(from.name)
	return slices.ContainsFunc(f.chosen, func(c *candidate) bool {
		return slices.ContainsFunc(c.steps, func(done step) bool {
			switch {
			case done.tool == nil || !f.doesJobOf(done.work, w):
				// CMake builds and tests what a Makefile beside it does.
				return done.tool != nil && w.tool.lastResort && done.tool.ecosystem == w.tool.ecosystem
			case !done.sharesFolder(w) && (w.kind == "" || !done.reaches(w)):
				return false
			case w.tool.lastResort || (w.kind == types && (w.tool.ecosystem.name != "js" || hasAny(words, "build compile"))):
				// What a build compiles, the check of types has read.
				return true
			case hasAny(words, apartWords):
				// Configuration often keeps such tests from a plain run.
				return slices.Equal(done.selection(), w.selection()) && done.hasVariantsOf(w) && slices.Equal(done.env, w.env)
			}
			return isSubset(done.selection(), w.selection()) && done.hasVariantsOf(w)
		})
	})
}

// reaches reports whether a work takes in the folder of another, which lies below its own.
func (w work) reaches(other work) bool {
	isTypeScript := w.tool.same == "tsc"
	return !isTypeScript && w.tool.ecosystem.nested == nil && w.dir != other.dir && disk.Contains(w.dir, other.dir)
}

// selection returns the words that limit a work to a part of its folder.
func (w work) selection() (words []string) {
	rest := w.args[min(len(w.tool.words), len(w.args)):]
	for _, word := range operands(rest, reportFlags+" "+variantFlags) {
		_, err := strconv.ParseFloat(strings.TrimRight(word, "ms"), 64)
		if err != nil && !inList(". ./ ./... run analyse true false", word) {
			words = append(words, filepath.Clean(word))
		}
	}
	for _, word := range rest {
		if inList(narrowingFlags, word) && w.kind == test {
			words = append(words, word)
		}
	}
	return words
}

// hasVariantsOf reports whether a work has each flag that makes the other one a variant.
func (w work) hasVariantsOf(other work) bool {
	for flag := range strings.FieldsSeq(variantFlags) {
		if findFlag(other.args, flag) == "" || inList(other.tool.needs, flag) {
			continue
		}
		isSwitch := inList("-race --all-features --no-default-features --workspace --typecheck --doc --include-ignored", flag)
		if findFlag(w.args, flag) == "" {
			// A plain run has every project, package and documentation test.
			if w.kind == types || !inList("--project -p --doc", flag) {
				return false
			}
		} else if !isSwitch && flagValue(w.args, flag) != flagValue(other.args, flag) {
			return false
		}
	}
	return true
}

func isSubset(some, all []string) bool {
	return !slices.ContainsFunc(some, func(word string) bool { return !slices.Contains(all, word) })
}
