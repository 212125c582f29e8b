package finding

import (
	"regexp"
	"strings"
)

func mix() *ecosystem {
	return &ecosystem{
		name: "mix", manifests: []string{"mix.exs"}, usual: usualMix,
		tools: []tool{
			{name: "mix compile", kind: types, writes: always("_build"), builds: true, inspect: inspectMix},
			{name: "mix format", kind: lint, needs: "--check-formatted", formats: &formatter{}, inspect: inspectMix},
			{name: "mix credo", kind: lint, writes: always("_build"), builds: true, inspect: inspectMix},
			{name: "mix test", kind: test, refuses: "--stale --failed --listen-on-stdin",
				writes: []output{{usual: "_build"}, {usual: "cover", when: "--cover"}},
				builds: true, inspect: inspectMix},
		},
	}
}

func usualMix(f *finder, dir string) []entry {
	entries := []entry{{line: "mix compile", source: "mix.exs"}}
	if f.Exists(dir, ".formatter.exs") {
		entries = append(entries, entry{line: "mix format --check-formatted", source: ".formatter.exs"})
	}
	if strings.Contains(f.mixProject(dir), "{:credo,") {
		entries = append(entries, entry{line: "mix credo", source: "mix.exs: credo"})
	}
	if f.holds(dir, func(name string) bool { return strings.HasSuffix(name, "_test.exs") }) {
		entries = append(entries, entry{line: "mix test", source: "mix.exs"})
	}
	return entries
}

// mixProject returns mix.exs without its lines of comment, in which `mix new` shows sample dependencies.
func (f *finder) mixProject(dir string) string {
	return regexp.MustCompile(`(?m)^\s*#.*`).ReplaceAllString(f.text(dir, "mix.exs"), "")
}

// inspectMix refuses a task that an alias replaces, as Phoenix's test does to create a database.
// mix.exs is a program, so it is searched and not parsed.
func inspectMix(t *trace, w *work) {
	text := t.mixProject(w.dir)
	_, aliases, _ := strings.Cut(text, "aliases")
	if regexp.MustCompile(`[\s\[,]"?` + w.args[1] + `"?:\s*(\[\s*)?["&]`).MatchString(aliases) {
		t.refuse("an alias replaces mix %s", w.args[1])
	}
	if regexp.MustCompile(`\{:\w+,\s*("[~>=\d]|git)`).MatchString(text) && !t.IsFolder(w.dir, "deps") {
		t.require("the dependencies are not installed: run `mix deps.get`")
	}
}
