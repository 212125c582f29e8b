package finding

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"marker-watch-mcp/watcher/disk"
)

const (
	// maxNotChecked bounds the list. Its last item then stands for the rest.
	maxNotChecked = 40
	// maxNamedSteps is how many steps of one entry are named, before the entry stands for them.
	maxNamedSteps = 3
	// maxWhat, maxCause and maxNote bound the parts of an item, in characters.
	maxWhat  = 80
	maxCause = 100
	maxNote  = 30

	usualRemedy = "name it in " + projectFile + " to have it run"

	// quietCommands do not build, lint or test, or are of a kind that is never listed: they install, publish,
	// scan for known holes, or check links and commit messages. Each is a program, or a program and its first word.
	quietCommands = `. source cd exit return trap set unset shift eval command type hash which test [ true false : sleep
		echo printf cat ls find grep sed awk tee tr cut sort head tail wc xargs read chmod ln tar zip unzip gzip date
		rm rmdir rimraf del del-cli premove mkdir mkdirp make-dir touch cp mv shx cpy copyfiles ncp cpx install clear
		git gh curl wget open xdg-open kill husky patch-package pip pip3 brew apt-get rustup twine
		go:mod go:get go:install go:generate go:clean go:env go:list go:work go:fmt go:fix go:tool:cover
		cargo:install cargo:clean cargo:fetch cargo:update cargo:publish cargo:bench cargo:audit cargo:deny
		uv:sync uv:pip uv:venv uv:lock poetry:install poetry:lock pipenv:install pdm:install composer:install
		python:-m:pip python3:-m:pip python:-m:venv python3:-m:venv playwright:install mix:deps.get
		docker docker-compose podman podman-compose kubectl kind minikube vagrant wait-on psql createdb pg_ctl mysql
		redis-server redis-cli mongod supabase alembic knex sequelize dbmate goose migrate prisma
		codecov coveralls goveralls genhtml lcov coverage goreleaser
		gosec govulncheck bandit safety pip-audit snyk trivy gitleaks semgrep osv-scanner nancy zizmor
		lychee linkinator markdown-link-check commitlint
		export env printenv uname whoami nproc df du free lscpu tree jq yq md5sum sha256sum base64 wait ulimit sysctl
		apt apk dnf yum snap choco add-apt-repository corepack nvm fnm volta asdf mise pyenv conda mamba micromamba gem
		bundle:install pipx:install uv:python uv:tool:install uv:export uv:cache uv:tree poetry:config poetry:env
		poetry:self cargo:binstall cargo:tree cargo:metadata cargo:generate-lockfile cargo:-V rustc:-vV rustc:-V node:-v
		python:-V deno:install deno:cache deno:coverage deno:bench deno:publish deno:upgrade composer:update
		composer:config composer:require systemctl service pkg-pr-new semantic-release changeset changelogen nx-cloud
		gocover-cobertura go-junit-report benchstat cargo:outdated composer:remove javac:-version java:-version 7z`
)

// A NotChecked is a step that builds, lints or tests, and that no check runs.
type NotChecked struct {
	What, Why string
	// Check names the check that would run the step, if that is listed and skipped.
	Check string
}

// A cause says why a step is not run.
type cause struct {
	text string
	// remedy may be empty. To name the step in the project file always serves.
	remedy string
}

// A step is one of the commands that an entry comes down to. Its tool is nil if no table knows it.
type step struct {
	work
	// written is its words as the project has them.
	written []string
	// cause is set for a step that cannot be run, or only as less than it is.
	cause cause
	// isQuiet marks a step that is never listed.
	isQuiet bool
	// standsForEntry marks a step that is listed under the name of its entry.
	standsForEntry bool
}

func isQuiet(args []string) bool {
	name := filepath.Base(args[0])
	isManager := inList("npm pnpm yarn bun", name)
	if isManager && !hasAny(args, "dlx x") {
		parsed := parseManagerCall(name, args[1:])
		if parsed.isOwnCommand() || (parsed.verb == "" && inList("config set cache store list ls info why", parsed.rest[0])) {
			return true
		}
	}
	for _, word := range args[1:min(3, len(args))] {
		if inList(quietCommands, name) {
			return true
		}
		name += ":" + word
	}
	return inList(quietCommands, name) || findFlag(args, "--version --help -bench -fuzz") != ""
}

// notChecked names what the entries would do and the checks do not.
func (f *finder) notChecked(checks []Check) (items []NotChecked) {
	for i, check := range checks {
		if check.Reason != "" {
			what := f.chosen[i].line
			if check.Dir != "" {
				what = "cd " + Quote(check.Dir) + " && " + what
			}
			items = append(items, NotChecked{What: shorten(what, maxWhat), Why: check.Reason, Check: check.Name})
		}
	}
	// Builds come last, so that a step is named as the tests or the linters have it.
	slices.SortStableFunc(f.traced, func(a, b *candidate) int { return cmp.Compare(a.rank, b.rank) })
	var named []step
	for _, own := range f.named {
		named = append(named, own.steps...)
	}
	for _, c := range f.traced {
		if c.isCovered || slices.Contains(f.chosen, c) || c.namedAs() != "" {
			continue
		}
		steps := slices.DeleteFunc(c.leftOut(), func(s step) bool { return slices.ContainsFunc(named, s.isSame) })
		named = append(named, steps...)
		// A build, or an entry of many steps, is one thing to its user.
		if len(steps) > maxNamedSteps || (len(steps) > 0 && hasAny(wordsOf(c.name), "build")) {
			steps = steps[:1]
			steps[0].standsForEntry = true
		}
		for _, s := range steps {
			item := c.describe(s)
			if !slices.ContainsFunc(items, func(other NotChecked) bool { return other.What == item.What }) {
				items = append(items, item)
			}
		}
	}
	items = slices.DeleteFunc(append(items, f.ci.unread...), f.isNamed)
	if more := len(items) - maxNotChecked + 1; more > 1 {
		why := fmt.Sprintf("%d more are left out: name your checks in .marker-watch.toml", more)
		items = append(items[:maxNotChecked-1], NotChecked{What: "further steps", Why: why})
	}
	return items
}

func (s step) isSame(other step) bool {
	return s.dir == other.dir && slices.Equal(s.written, other.written)
}

// needsNoMention reports whether a step only prepares, or mends files.
func (s step) needsNoMention() bool {
	if s.isQuiet || s.tool == nil {
		return s.isQuiet
	}
	formats := s.kind == lint && hasAny(s.written, "--write -w") && s.tool.needs != "" && !s.failsOnChange
	return formats || (s.kind == "" && !s.tool.bundles && s.cause.text == "")
}

// leftOut returns the steps of an entry that was not taken whole, less those that need no mention.
func (c *candidate) leftOut() (steps []step) {
	words := wordsOf(c.name)
	// That a project has a formatter does not say that its files must be formatted.
	if hasAny(words, formatWords) && !hasAny(words, "check lint test verify ci") && !c.isSafe() {
		return nil
	}
	// What an entry for coverage does beside its tests only makes reports.
	onlyReports := hasAny(words, "coverage cov") && (!c.inCI || c.does(test))
	hasLoudStep := false
	for i, s := range c.steps {
		if s.needsNoMention() {
			continue
		}
		hasLoudStep = true
		testsFollow := slices.ContainsFunc(c.steps[i+1:], func(later step) bool { return later.kind == test })
		switch {
		case c.isUnenforced(s.work) || c.isReplacedByCI(s.work):
		case s.tool == nil && (onlyReports || c.isSetUp || c.isRunElsewhere(s)):
		case s.tool == nil, s.lostOutput.text != "" && testsFollow:
			s.cause = cmp.Or(s.lostOutput, s.cause)
			steps = append(steps, s)
		case c.name == "" && (c.givesWay || c.isDone(s.work, true, c.isMember)):
		case !c.isRun(s.work):
			steps = append(steps, s)
		}
	}
	// An entry that is named as a check, and made of general commands such as grep, checks something too.
	if !hasLoudStep && c.refusals > 0 && hasAny(words, "test tests lint check verify") && !c.isPlaceholder() {
		return []step{{work: work{call: call{dir: c.dir}}, written: []string{computed, c.name}}}
	}
	return steps
}

// isRun reports whether a check does a work of the entry's. For one of CI's, that check must have its flags too.
func (c *candidate) isRun(w work) bool {
	if !c.inCI || c.declined == followsChange {
		return c.isDoneInFull(w, c.entry)
	}
	return slices.ContainsFunc(c.chosen, func(other *candidate) bool {
		return slices.ContainsFunc(other.steps, func(done step) bool { return done.tool != nil && done.contains(w) })
	})
}

// isRunElsewhere reports whether a chosen check runs the same command.
func (f *finder) isRunElsewhere(s step) bool {
	return slices.ContainsFunc(f.chosen, func(c *candidate) bool { return slices.ContainsFunc(c.steps, s.isSame) })
}

// isPlaceholder reports whether the entry only prints and exits, as the test script of `npm init` does.
func (c *candidate) isPlaceholder() bool {
	doesMore := func(s step) bool { return !inList("exit false", s.written[0]) }
	return len(c.steps) > 0 && !slices.ContainsFunc(c.steps, doesMore)
}

// unknownWord matches a quoted word that only a run could tell.
var unknownWord = lazyPattern(`'[^' ]*` + computed + `[^']*'`)

func (c *candidate) describe(s step) NotChecked {
	why := cmp.Or(s.cause, c.declined, c.refusal)
	if c.declined == needsSecret {
		why = needsSecret
	}
	switch {
	case s.cause.text == "" && s.tool != nil && (s.kind == "" || s.kind == build) && c.declined.text == "":
		why = cause{text: "it is a build that no check runs"}
	case why.text == "":
		why = cause{text: "another entry was taken for this work, and may cover less"}
	}
	what := strings.TrimSpace(unknownWord().ReplaceAllString(c.spell(s.written), "..."))
	var notes []string
	switch {
	case what == "" || what == c.line || strings.HasPrefix(what, "...") || s.unset != "" || !c.mayShow(what):
		what = c.line
	case s.standsForEntry:
		notes = append(notes, "the step "+shorten(what, maxNote))
		what = c.line
	default:
		notes = append(notes, "from "+shorten(c.line, maxNote))
	}
	if c.from == ciSource {
		notes = append(notes, "at "+shorten(filepath.Base(c.sourceFromRoot()), maxNote))
	}
	if s.dir != c.root && disk.Contains(c.top, s.dir) {
		notes = append(notes, "in "+shorten(c.relative(s.dir), maxNote))
	}
	text := shorten(why.text, maxCause)
	if len(notes) > 0 {
		text += " (" + strings.Join(notes, ", ") + ")"
	}
	return NotChecked{What: shorten(what, maxWhat), Why: text + ": " + cmp.Or(why.remedy, usualRemedy)}
}

// shorten makes text one line of at most limit characters.
func shorten(text string, limit int) string {
	letters := []rune(strings.Join(strings.Fields(strings.ReplaceAll(text, computed, "")), " "))
	if len(letters) > limit {
		return string(letters[:limit-len("...")]) + "..."
	}
	return string(letters)
}
