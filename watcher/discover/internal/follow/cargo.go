package follow

import (
	"slices"
	"strings"

	"marker-watch-mcp/watcher/discover/internal/list"
	"marker-watch-mcp/watcher/discover/internal/shell"
)

// cargoCommands are cargo's own, which no alias replaces.
const cargoCommands = "build check test doc bench run"

// reportSwitches and reportValued are llvm-cov's flags that only shape its report.
const (
	reportSwitches = "--lcov --json --html --text --codecov --cobertura --no-report --no-clean --summary-only --doctests"
	reportValued   = "--output-path --output-dir --ignore-filename-regex"
)

func followCargo(f *follower, c shell.Call) {
	if len(c.Args) < 2 {
		f.command(c)
		return
	}
	verb := c.Args[1]
	rest := c.Args[2:]
	alias := f.CargoAlias(c.Dir, verb)
	switch {
	case strings.HasPrefix(verb, "+") && !f.IsOtherToolchain(c.Dir, verb):
		// The installed tool chain stands for a released one, as in cargo +stable.
		f.trace.IsRespelt = true
		f.run(c.With(append([]string{"cargo"}, rest...)))
	case alias != nil && !list.Has(cargoCommands, verb):
		f.run(c.With(slices.Concat([]string{"cargo"}, alias, rest)))
	case verb == "llvm-cov":
		followLLVMCov(f, c)
	default:
		f.command(c)
	}
}

// followLLVMCov takes the tests without their coverage, unless that has a threshold.
func followLLVMCov(f *follower, c shell.Call) {
	words := c.Args[2:]
	tests := []string{"cargo", "test"}
	switch {
	case slices.ContainsFunc(words, func(word string) bool { return strings.HasPrefix(word, "--fail-un") }):
		f.command(c)
		return
	case len(words) == 0 || strings.HasPrefix(words[0], "-"):
	case words[0] == "test":
		words = words[1:]
	case words[0] == "nextest":
		tests = []string{"cargo", "nextest", "run"}
		words = words[1:]
	default:
		f.command(c)
		return
	}
	for i := 0; i < len(words); i++ {
		name, _, isJoined := strings.Cut(words[i], "=")
		switch {
		case list.Has(reportValued, name) && !isJoined:
			i++
		case !list.Has(reportValued+" "+reportSwitches, name):
			tests = append(tests, words[i])
		}
	}
	f.trace.IsRespelt = true
	f.run(c.With(tests))
}
