package ci

import (
	"slices"
	"strings"
	"unicode"
)

const (
	checkWords = `test tests testing lint linter linting check checks typecheck verify validate ci unit e2e format
		fmt style qa vet clippy mypy pytest eslint integration`
	linterWords = `lint linter linting check typecheck types typing format formatting fmt style vet staticcheck gofmt
		clippy rustfmt mypy pyright ruff flake8 black eslint prettier tsc`
	// deliveryWords name work that hands the code on. It may check the code first.
	deliveryWords = `deploy deployment publish release releases preview pages upload notify comment sync docker image cd`
	// choreWords name work that changes the project or its pull requests.
	choreWords = "autofix automerge dependabot renovate label labeler labels stale triage greet bump"
	// measureWords name work that uses the tools of a check, and enforces nothing.
	measureWords = "bench benches benchmark benchmarks codspeed perf fuzz fuzzing cifuzz codeql"
	// unlistedWords name work that is never a check of the code, whatever else it is called.
	unlistedWords = measureWords + ` scorecard scorecards security audit vuln vulncheck vulnerabilities semgrep scan sast
		links link linkcheck commitlint title changelog changeset changesets dco cla`
	setUpWords = `install installation setup set prepare download cache configure bootstrap init print show display
		version versions info report reports summary login clean cleanup dependencies deps get determine start wait
		migrate migrations collectstatic codecov coveralls`
)

func namesAny(name, list string) bool {
	words := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r)
	})
	return slices.ContainsFunc(strings.Fields(list), func(word string) bool { return slices.Contains(words, word) })
}

// PromisesCheck reports whether the name of a job, a step or a command says that it checks code.
func PromisesCheck(name string) bool {
	return namesAny(name, checkWords) && !namesAny(name, unlistedWords)
}

// namesLinter reports whether the words of a step say that it checks code, and runs no tests.
func namesLinter(text string) bool {
	return namesAny(text, linterWords) && !namesAny(text, "test pytest coverage")
}

// isOtherWork reports whether a name says that a job delivers, measures or scans.
func isOtherWork(name string) bool {
	return namesAny(name, unlistedWords+" "+deliveryWords+" "+choreWords) && !namesAny(name, "test tests lint") &&
		!PromisesCheck(name)
}

// enforcesNothing reports whether a name is that of a benchmark or a chore. Other work may check the code on its way.
func enforcesNothing(name string) bool {
	return isOtherWork(name) && namesAny(name, measureWords+" "+choreWords)
}

// saysThatItChecks is a stricter PromisesCheck, for a step among other work, where "verify" mostly means a release.
func saysThatItChecks(name, moreWords string) bool {
	const plainWords = "test tests lint linter typecheck pytest rspec "
	return namesAny(name, plainWords+moreWords) &&
		!namesAny(name, unlistedWords+" "+setUpWords+" deploy publish upload notify comment results")
}

// IsAsideFor reports whether a command of the step counts only if it is a known tool's.
func (s Step) IsAsideFor(args []string) bool {
	moreWords := ""
	if s.judgesChange {
		// Before a merge, a build is there to show that it works. After one it is a part of the delivery.
		moreWords = "build"
	}
	isGeneral := len(args) == 0 || args[0] == "test"
	return s.IsAside && (isGeneral || !saysThatItChecks(strings.Join(args, " "), moreWords))
}

// BuildsForDelivery reports whether a name, such as build-release, is that of a build of what is delivered.
func BuildsForDelivery(name string) bool { return isOtherWork(name) && saysThatItChecks(name, "build") }

// Deploys reports whether the name of a step, an action or a command says so. Tests after it may use what it deployed.
func Deploys(name string) bool { return namesAny(name, "deploy") && !PromisesCheck(name) }

// IsNoCheck reports whether the name of a step or a command says that it sets up, delivers, measures or scans.
func IsNoCheck(name string) bool {
	return isOtherWork(name) || (namesAny(name, setUpWords) && !namesAny(name, checkWords+" build compile all"))
}

// mendsFiles reports whether a job is there to commit what its steps change. One that tests may commit a badge.
func mendsFiles(job Job) bool {
	commits := func(step Step) bool {
		return strings.Contains(step.Script, "git commit") || strings.Contains(step.Script, "git push")
	}
	tests := func(step Step) bool {
		text := step.Name + " " + step.Script
		return !commits(step) && namesAny(text, "test pytest") && !namesAny(text, "u update snapshots generate")
	}
	return slices.ContainsFunc(job.Steps, commits) && !slices.ContainsFunc(job.Steps, tests)
}
