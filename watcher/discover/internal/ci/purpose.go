package ci

import (
	"slices"
	"strings"
	"unicode"
)

const (
	checkWords = `test tests testing lint linter linting check checks typecheck verify validate ci unit e2e format
		fmt style qa vet clippy mypy pytest eslint`
	linterWords = `lint linter linting check typecheck types typing format formatting fmt style vet staticcheck gofmt
		clippy rustfmt mypy pyright ruff flake8 black eslint prettier tsc`
	// deliveryWords name work that hands the code on. It may check the code first.
	deliveryWords = `deploy deployment publish release releases preview pages upload notify comment sync docker image
		autofix automerge dependabot renovate label labeler labels stale triage greet cd bump`
	// unlistedWords name work that is never a check of the code, whatever else it is called.
	unlistedWords = `bench benches benchmark benchmarks codspeed perf fuzz fuzzing cifuzz codeql scorecard scorecards
		security audit vuln vulncheck vulnerabilities semgrep scan sast links link linkcheck commitlint title
		changelog changeset changesets dco cla`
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
	return namesAny(name, unlistedWords+" "+deliveryWords) && !namesAny(name, "test tests lint") &&
		!PromisesCheck(name)
}

var sharedWords = strings.NewReplacer("audit", "", "security", "", "scan", "", "sync", "", "image", "")

// mayCheckToo reports whether the name of other work is one that projects also give to their checks,
// as "audit", "sync" and "build and release" are.
func mayCheckToo(name string) bool {
	rest := sharedWords.Replace(strings.ToLower(name))
	alsoBuilds := namesAny(name, "build") && namesAny(name, "and") && !namesAny(name, unlistedWords)
	return isOtherWork(name) && (alsoBuilds || !isOtherWork(rest))
}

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
