package judge

import (
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"marker-watch-mcp/results/lazy"
	"marker-watch-mcp/watcher/discover/internal/argv"
	"marker-watch-mcp/watcher/discover/internal/list"
	"marker-watch-mcp/watcher/disk"
)

const (
	// variantFlags make a tool do other work than it does without them.
	variantFlags = variantSwitches + " -tags --features -F --config -c --project -p --env --environment"
	// variantSwitches are those of them that take no value.
	variantSwitches = "-race --all-features --no-default-features --workspace --typecheck --doc --include-ignored"
	// narrowingFlags take no value, and make a tool do less.
	narrowingFlags = "-short --lib --bins --tests"
	// excludingFlags name the tests that are left out.
	excludingFlags = `--ignore --ignore-glob --deselect --exclude --testPathIgnorePatterns --modulePathIgnorePatterns
		-skip --skip --test-skip-pattern --exclude-tag --exclude-group`
	// reportFlags take a value that does not say what is checked.
	reportFlags = `--reporter -R --format -f --timeout -timeout -coverprofile -covermode -coverpkg -count -parallel -o
		--cov --cov-report --cov-config --junitxml --max-warnings --maxWorkers --color -n --tb --output-format --ext
		--require -r --import --loader --test-reporter --target-dir --tsBuildInfoFile --cache-location --ignore-path
		--flag --cache-strategy --log-level --logLevel --testTimeout --pool -shuffle --out-format --junitfile`
)

// SharesFolder reports whether two works check a folder in common.
func (w Work) SharesFolder(other Work) bool {
	return slices.ContainsFunc(w.covers, func(dir string) bool { return slices.Contains(other.covers, dir) })
}

// Reaches reports whether a work takes in the folder of another, which lies below its own.
func (w Work) Reaches(other Work) bool {
	isTypeScript := w.Tool.same == "tsc"
	return !isTypeScript && w.Tool.ecosystem.Nested == nil && w.Dir != other.Dir && disk.Contains(w.Dir, other.Dir)
}

// Selection returns the words that limit a work to a part of its folder.
func (w Work) Selection() (words []string) {
	rest := w.Args[min(len(w.Tool.words), len(w.Args)):]
	for _, word := range argv.Operands(rest, reportFlags+" "+variantFlags) {
		_, err := strconv.ParseFloat(strings.TrimRight(word, "ms"), 64)
		if err != nil && !list.Has(". ./ ./... run analyse true false", word) {
			words = append(words, filepath.Clean(word))
		}
	}
	for _, word := range rest {
		if list.Has(narrowingFlags, word) && w.Kind == Test {
			words = append(words, word)
		}
	}
	return words
}

// HasVariantsOf reports whether a work has each flag that makes the other one a variant.
func (w Work) HasVariantsOf(other Work) bool {
	for flag := range strings.FieldsSeq(variantFlags) {
		if argv.Find(other.Args, flag) == "" || list.Has(other.Tool.needs, flag) {
			continue
		}
		isSwitch := list.Has(variantSwitches, flag)
		if argv.Find(w.Args, flag) == "" {
			// A plain run has every project, package and documentation test.
			if w.Kind == Types || !list.Has("--project -p --doc", flag) {
				return false
			}
		} else if !isSwitch && argv.Value(w.Args, flag) != argv.Value(other.Args, flag) {
			return false
		}
	}
	return true
}

// TestsLanguageOf reports whether a step runs tests of a work's language.
func (s Step) TestsLanguageOf(w Work) bool {
	return s.Kind == Test && !s.IsQuiet && !s.Tool.lastResort && s.Tool.ecosystem == w.Tool.ecosystem
}

// IsNear reports whether a step runs in a folder, or above or below it.
func (s Step) IsNear(dir string) bool { return disk.Contains(s.Dir, dir) || disk.Contains(dir, s.Dir) }

// NamesApartTests reports whether a work picks tests such as those in test/e2e.
func NamesApartTests(w Work) bool {
	if w.Kind != Test {
		return false
	}
	excluded := argv.Values(w.Args, excludingFlags)
	if list.HasAny(w.Args, "--invert") {
		excluded = append(excluded, argv.Values(w.Args, "-g --grep -f --fgrep")...)
	}
	return !w.Tool.lastResort && slices.ContainsFunc(w.Selection(), func(word string) bool {
		isExcluded := slices.ContainsFunc(excluded, func(other string) bool { return filepath.Clean(other) == word })
		return !isExcluded && list.HasAny(list.WordsOf(negation().ReplaceAllString(word, "")), list.ApartWords)
	})
}

// negation matches what an expression such as pytest's "not e2e" leaves out.
var negation = lazy.Regexp(`\bnot +(?:\([^)]*\)|\S+)|^!.*`)
