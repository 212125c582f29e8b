package judge

import (
	"regexp"
	"strings"
)

func mixTools() []Tool {
	return []Tool{
		{name: "mix compile", kind: Types, writes: always("_build"), builds: true, inspect: inspectMix},
		{name: "mix format", kind: Lint, needs: "--check-formatted", formats: &formatter{}, inspect: inspectMix},
		{name: "mix credo", kind: Lint, writes: always("_build"), builds: true, inspect: inspectMix},
		{name: "mix test", kind: Test, refuses: "--stale --failed --listen-on-stdin",
			writes: []output{{usual: "_build"}, {usual: "cover", when: "--cover"}},
			builds: true, inspect: inspectMix},
	}
}

// inspectMix refuses a task that an alias replaces, as Phoenix's test does to create a database.
// mix.exs is a program, so it is searched and not parsed.
func inspectMix(j *judging, w *Work) {
	text := j.MixProject(w.Dir)
	_, aliases, _ := strings.Cut(text, "aliases")
	if regexp.MustCompile(`[\s\[,]"?` + w.Args[1] + `"?:\s*(\[\s*)?["&]`).MatchString(aliases) {
		j.refuse("an alias replaces mix %s", w.Args[1])
	}
	if regexp.MustCompile(`\{:\w+,\s*("[~>=\d]|git)`).MatchString(text) && !j.IsFolder(w.Dir, "deps") {
		j.require("the dependencies are not installed: run `mix deps.get`")
	}
}
