package judge

// One of CI's commands is dropped only if another is known to do all that it does. Any flag that
// is not listed here makes a command another check.

import (
	"slices"
	"strings"

	"marker-watch-mcp/watcher/discover/internal/list"
	"marker-watch-mcp/watcher/discover/internal/tree"
	"marker-watch-mcp/watcher/environ"
)

const (
	// cosmeticFlags change only what a tool prints, or how it goes about its work. cosmeticValued take a value too.
	cosmeticFlags = `-v -vv -vvv --verbose -q --quiet --silent --locked --frozen --no-fail-fast --nocapture --color -ra
		--colors --no-color --diff --ci --run run --no-watch --allow-parallel-runners --no-fix -json -failfast
		--show-fixes --force-exclude --pretty --no-cache -- . ./`
	cosmeticValued = `--reporter --reporters --format --output-format --out-format --timeout -timeout -count -parallel
		--tb --durations --cov-report --junitxml --junit-xml --maxWorkers -covermode -coverpkg --message-format
		--cache-location`
	// wideningFlags make a tool do all that it does without them, and more.
	wideningFlags = `-race -cover -coverprofile --coverage --cov --workspace --all --all-targets --max-warnings -shuffle
		--cov-fail-under`
	wideningValued = "-coverprofile --cov --max-warnings -shuffle --cov-fail-under"
	// stricterVariables begin the settings that do the same, without their blanks.
	stricterVariables = "RUSTFLAGS=-Dwarnings RUSTDOCFLAGS=-Dwarnings RUST_BACKTRACE= PYTHONWARNINGS=error"
	// pickingValued pick a part of what a plain run has.
	pickingValued = "--project -run -k -t --testNamePattern --test"
	pickingFlags  = "-short --doc --lib --bins"
)

// An outline is the words of a work that say what it checks.
type outline struct {
	widening, picking, others []string
}

func (w Work) outline() (o outline) {
	args := w.Args[min(len(w.Tool.words), len(w.Args)):]
	followsFlag := false
	for i := 0; i < len(args); i++ {
		word := args[i]
		name, _, isJoined := strings.Cut(word, "=")
		takesValue := list.Has(cosmeticValued, name) || list.Has(wideningValued, name) || list.Has(pickingValued, name)
		if takesValue && !isJoined && i+1 < len(args) && !strings.HasPrefix(args[i+1], "-") {
			i++
			word += "=" + args[i]
		}
		isFlag := strings.HasPrefix(word, "-")
		isOperand := !isFlag && !followsFlag && !strings.Contains(word, computed)
		isWholeModule := word == "./..."
		switch {
		case list.Has(cosmeticFlags, name) || list.Has(cosmeticValued, name) || (isWholeModule && w.Args[0] != "go"):
		case name == "-coverprofile":
			o.widening = append(o.widening, "-cover")
		case list.Has(wideningFlags, name) && (name != "--all-targets" || w.Kind != Test):
			o.widening = append(o.widening, word)
		case isWholeModule:
			o.widening = append(o.widening, word)
		case list.Has(pickingValued, name) && w.Kind == Test, list.Has(pickingFlags, name) && w.Kind == Test:
			o.picking = append(o.picking, word)
		case isOperand && w.Kind == Test && w.Tool.ecosystem != tree.Python:
			o.picking = append(o.picking, word)
		default:
			o.others = append(o.others, word)
		}
		followsFlag = isFlag && !takesValue && !isJoined && !list.Has(cosmeticFlags+" "+wideningFlags, name)
	}
	return o
}

// Equals reports whether two works have the same words, variables and folder.
func (w Work) Equals(other Work) bool {
	return w.Dir == other.Dir && slices.Equal(w.Args, other.Args) && slices.Equal(w.Env, other.Env)
}

// Contains reports whether a work checks all that another does.
func (w Work) Contains(other Work) bool {
	isSameJob := w.IsLike(other) && w.Kind == other.Kind && slices.Equal(w.Tool.words, other.Tool.words)
	if !isSameJob || !hasVariablesOf(w.Env, other.Env) {
		return false
	}
	own := w.outline()
	wanted := other.outline()
	picksAll := len(own.picking) == 0 && (w.Args[0] != "go" || slices.Contains(own.widening, "./..."))
	picksEnough := slices.Equal(own.picking, wanted.picking) || (picksAll && !NamesApartTests(other))
	return picksEnough && list.IsSubset(wanted.widening, own.widening) && slices.Equal(own.others, wanted.others)
}

// IsLike reports whether two works do one job in one folder.
func (w Work) IsLike(other Work) bool { return w.Tool.same == other.Tool.same && w.Dir == other.Dir }

// PicksTests reports whether a work runs only some of the tests of its folder.
func (w Work) PicksTests() bool { return len(w.outline().picking)+len(w.Selection()) > 0 }

// DoesJobOf reports whether a work's tool does the job of another's, as golangci-lint does that of go vet.
func (w Work) DoesJobOf(p *tree.Project, other Work) bool {
	return w.Tool.same == other.Tool.same || (w.Tool.includes == other.Tool.same && missingFor(p, w) == "")
}

// hasVariablesOf reports whether two calls have the same variables, but for ones that only make the first stricter.
// Any other may leave something out, as SKIP_SLOW does.
func hasVariablesOf(own, wanted environ.Env) bool {
	mayLeaveOut := func(variable string) bool {
		isStricter := list.HasPrefixOf(stricterVariables, strings.ReplaceAll(variable, " ", ""))
		return !isStricter && !slices.Contains(wanted, variable)
	}
	return list.IsSubset(wanted, own) && !slices.ContainsFunc(own, mayLeaveOut)
}
