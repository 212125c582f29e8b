package makefile

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/mattn/go-shellwords"

	"marker-watch-mcp/results/lazy"
	"marker-watch-mcp/watcher/environ"
)

const (
	// maxArgumentBytes bounds a request's variables and arguments together. make passes
	// them on in one environment variable, and Linux allows that 128 KiB.
	maxArgumentBytes = 32 << 10
	maxJobs          = 1024

	plainPunctuation = " _./:,=+@%^-"
	notAGoal         = "make would take a name that starts with - or holds = as an option or a variable"
	acceptedWords    = "only NAME=value, -j N, -k, -B, -s and -n are accepted, and no flag allows more"
)

// ErrRefused is wrapped by every error that turns down a target or an argument.
var ErrRefused = errors.New("refused")

func refusef(format string, arguments ...any) error {
	return fmt.Errorf("%w: %s", ErrRefused, fmt.Sprintf(format, arguments...))
}

// A Request asks for one run of a target.
type Request struct {
	Target    string
	Variables map[string]string
	// AdditionalArgs is split into words as a shell would, but nothing in it is expanded.
	AdditionalArgs string
	DryRun         bool
	// Env is the asker's environment.
	Env environ.Env
	// Timeout limits the run, and separately its wait for earlier runs of the target, unless 0.
	Timeout time.Duration
}

// A Guard keeps a request's arguments from making make run something else. It is a
// guard rail: a recipe can still do anything with a value that it is given.
type Guard struct {
	// AllowedVariables, if not empty, are the only variables that may be set. They may include
	// a name such as ENV, which is otherwise refused, but none that can redirect make.
	AllowedVariables []string
	// AllowShellValues lets any character through to the recipe, unexpanded by make.
	AllowShellValues bool
}

// arguments returns make's arguments for a request: options, assignments, "--" and the target.
func (g Guard) arguments(request Request) ([]string, error) {
	if !isGoal(request.Target) {
		return nil, refusef("target %.200q: %s", request.Target, notAGoal)
	}
	size := len(request.AdditionalArgs)
	for name, value := range request.Variables {
		size += len(name) + len("= ") + len(value)
	}
	if size > maxArgumentBytes {
		return nil, refusef("variables and additional_args hold %d bytes, and the limit is %d", size, maxArgumentBytes)
	}
	options, added, err := g.additional(request.AdditionalArgs)
	if err != nil {
		return nil, err
	}
	if request.DryRun && !slices.Contains(options, "-n") {
		options = append(options, "-n")
	}
	for _, name := range slices.Sorted(maps.Keys(request.Variables)) {
		word, err := g.assignment(name, request.Variables[name])
		if err != nil {
			return nil, err
		}
		options = append(options, word)
	}
	return slices.Concat(options, added, []string{"--", request.Target}), nil
}

func isGoal(name string) bool {
	return name != "" && name[0] != '-' && !strings.ContainsAny(name, "=\x00")
}

func (g Guard) additional(text string) (options, assignments []string, err error) {
	if text == "" {
		return nil, nil, nil
	}
	splitter := &shellwords.Parser{}
	words, err := splitter.Parse(text)
	if err != nil {
		return nil, nil, refusef("additional_args %.200q has an open quote or a bare bracket: "+
			"quote the value, or put it in variables", text)
	}
	if splitter.Position >= 0 {
		return nil, nil, refusef("additional_args %.200q holds a shell operator, and there is no shell: "+
			"a value with one must be quoted, and needs --allow-shell-values", text)
	}
	for ; len(words) > 0; words = words[1:] {
		word := words[0]
		if name, value, found := strings.Cut(word, "="); found && !strings.HasPrefix(word, "-") {
			if word, err = g.assignment(name, value); err != nil {
				return nil, nil, err
			}
			assignments = append(assignments, word)
			continue
		}
		if (word == "-j" || word == "--jobs") && len(words) > 1 {
			word = "-j " + words[1]
			words = words[1:]
		}
		if word, err = option(word); err != nil {
			return nil, nil, err
		}
		options = append(options, word)
	}
	return options, assignments, nil
}

var longSwitches = map[string]string{
	"--keep-going": "-k", "--always-make": "-B", "--silent": "-s", "--quiet": "-s",
	"--dry-run": "-n", "--just-print": "-n",
}

// option returns an accepted option in a form that can take no following word as its value.
func option(word string) (string, error) {
	if short, found := longSwitches[word]; found {
		return short, nil
	}
	if len(word) > 1 && word[0] == '-' && strings.Trim(word[1:], "kBsn") == "" {
		return word, nil
	}
	for _, prefix := range []string{"-j ", "-j", "--jobs="} {
		if count, found := strings.CutPrefix(word, prefix); found {
			if jobs, err := strconv.Atoi(count); err == nil && 1 <= jobs && jobs <= maxJobs {
				return "-j" + strconv.Itoa(jobs), nil
			}
			return "", refusef("additional_args %.200q: -j needs a number from 1 to %d", word, maxJobs)
		}
	}
	return "", refusef("additional_args %.200q: %s", word, acceptedWords)
}

func (g Guard) assignment(name, value string) (string, error) {
	switch {
	case !isIdentifier(name):
		return "", refusef("variable %.200q: a name is ASCII letters, digits and _, and starts with no digit", name)
	case redirectsMake(name):
		return "", refusef("variable %.200s changes what make or its shell runs, and no flag allows it", name)
	case len(g.AllowedVariables) == 0 && reservedName().MatchString(name):
		return "", refusef("variable %.200s may have a meaning to make or a shell: name it in --allowed-variables", name)
	case len(g.AllowedVariables) > 0 && !slices.Contains(g.AllowedVariables, name):
		return "", refusef("variable %.200s is not among --allowed-variables (%s)",
			name, strings.Join(g.AllowedVariables, ", "))
	case strings.Contains(value, "\x00"):
		return "", refusef("variable %.200s holds a NUL, which no program can be given", name)
	}
	for _, r := range value {
		if !g.AllowShellValues && !isPlain(r) {
			return "", refusef("variable %.200s holds %q. Values are letters, digits, spaces and %s, "+
				"unless the server is started with --allow-shell-values",
				name, r, trim(plainPunctuation))
		}
	}
	return name + "=" + literal(value), nil
}

func isPlain(r rune) bool {
	return unicode.In(r, unicode.Letter, unicode.Mark, unicode.Digit) || strings.ContainsRune(plainPunctuation, r)
}

func isIdentifier(name string) bool {
	for i, r := range name {
		if r > unicode.MaxASCII || (r != '_' && !unicode.IsLetter(r) && (i == 0 || !unicode.IsDigit(r))) {
			return false
		}
	}
	return name != ""
}

var (
	// reservedName matches the names that are refused unless AllowedVariables has them.
	// Only an interactive shell reads ENV, and a recipe's shell is not one.
	reservedName = lazy.Regexp(`^(ENV$|MAKE|BASH|LD_)`)
	// redirectingName matches the variables that make, a recipe's shell or the dynamic loader obeys.
	redirectingName = lazy.Regexp(`^(SHELL|PATH|IFS|GNUMAKEFLAGS|MFLAGS|(DY)?LD_.*` +
		`|MAKE(FLAGS|FILES|FILE_LIST|OVERRIDES|SHELL|LEVEL|CMDGOALS|_COMMAND|_RESTARTS|_TMPDIR)?` +
		`|BASH(OPTS|_ENV|_FUNC_.*|_LOADABLES_PATH|_XTRACEFD))$`)
	// linkerFlags matches LD_FLAGS and its like, which belong to the Makefile and not to the loader.
	linkerFlags = lazy.Regexp(`^LD_.*FLAGS$`)
)

func redirectsMake(name string) bool {
	return redirectingName().MatchString(name) && !linkerFlags().MatchString(name)
}
