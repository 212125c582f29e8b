package finding

// One of CI's commands is dropped only if another is known to do all that it does. Any flag that
// is not listed here makes a command another check.

import (
	"slices"
	"strings"
)

const (
	// cosmeticFlags change only what a tool prints, or how it goes about its work. cosmeticValued take a value too.
	cosmeticFlags = `-v -vv -vvv --verbose -q --quiet --silent --locked --frozen --no-fail-fast --nocapture --color -ra
		--colors --no-color --diff --ci --run run --no-watch --allow-parallel-runners --no-fix -json -failfast
		--show-fixes --force-exclude --pretty --no-cache -- . ./`
	cosmeticValued = `--reporter --reporters --format --output-format --out-format --timeout -timeout -count -parallel -o
		--tb --durations --cov-report --junitxml --junit-xml --maxWorkers -covermode -coverpkg --message-format
		--cache-location`
	// wideningFlags make a tool do all that it does without them, and more.
	wideningFlags = `-race -cover -coverprofile --coverage --cov --workspace --all --all-targets --max-warnings -shuffle
		--cov-fail-under`
	wideningValued = "-coverprofile --cov --max-warnings -shuffle --cov-fail-under"
	// pickingValued pick a part of what a plain run has.
	pickingValued = "--project -run -k -t --testNamePattern --test"
	pickingFlags  = "-short --doc --lib --bins"
)

// An outline is the words of a work that say what it checks.
type outline struct {
	widening, picking, others []string
}

func (w work) outline() (o outline) {
	args := w.args[min(len(w.tool.words), len(w.args)):]
	followsFlag := false
	for i := 0; i < len(args); i++ {
		word := args[i]
		name, _, isJoined := strings.Cut(word, "=")
		takesValue := inList(cosmeticValued, name) || inList(wideningValued, name) || inList(pickingValued, name)
		if takesValue && !isJoined && i+1 < len(args) && !strings.HasPrefix(args[i+1], "-") {
			i++
			word += "=" + args[i]
		}
		isFlag := strings.HasPrefix(word, "-")
		isOperand := !isFlag && !followsFlag && !strings.Contains(word, computed)
		isWholeModule := word == "./..."
		switch {
		case inList(cosmeticFlags, name) || inList(cosmeticValued, name) || (isWholeModule && w.args[0] != "go"):
		case name == "-coverprofile":
			o.widening = append(o.widening, "-cover")
		case inList(wideningFlags, name) && (name != "--all-targets" || w.kind != test):
			o.widening = append(o.widening, word)
		case isWholeModule:
			o.widening = append(o.widening, word)
		case inList(pickingValued, name) && w.kind == test, inList(pickingFlags, name) && w.kind == test:
			o.picking = append(o.picking, word)
		case isOperand && w.kind == test && w.tool.ecosystem.name != "python":
			o.picking = append(o.picking, word)
		default:
			o.others = append(o.others, word)
		}
		followsFlag = isFlag && !takesValue && !isJoined && !inList(cosmeticFlags+" "+wideningFlags, name)
	}
	return o
}

func (w work) equals(other work) bool {
	return w.dir == other.dir && slices.Equal(w.args, other.args) && slices.Equal(w.env, other.env)
}

// contains reports whether a work checks all that another does.
func (w work) contains(other work) bool {
	isSameJob := w.isLike(other) && w.kind == other.kind && slices.Equal(w.tool.words, other.tool.words)
	if !isSameJob || !isSubset(other.env, w.env) {
		return false
	}
	own := w.outline()
	wanted := other.outline()
	picksAll := len(own.picking) == 0 && (w.args[0] != "go" || slices.Contains(own.widening, "./..."))
	picksEnough := slices.Equal(own.picking, wanted.picking) || (picksAll && !namesApartTests(other))
	return picksEnough && isSubset(wanted.widening, own.widening) && slices.Equal(own.others, wanted.others)
}

// containedIn returns the checks that do all of a candidate's work between them, or nil.
func (c *candidate) containedIn(checks []*candidate) (holders []*candidate) {
	for _, w := range c.works {
		at := slices.IndexFunc(checks, func(other *candidate) bool {
			canServe := other.trace.missing == "" || c.trace.missing != ""
			// A wrapper, such as one for coverage, may have a threshold.
			keepsWrappers := other.calls-len(other.works) >= c.calls-len(c.works)
			keepsBuild := other.providesBuild() || !c.providesBuild()
			return canServe && keepsWrappers && keepsBuild && slices.ContainsFunc(other.works, func(done work) bool {
				return done.contains(w)
			})
		})
		if at < 0 {
			return nil
		}
		holders = append(holders, checks[at])
	}
	return holders
}
