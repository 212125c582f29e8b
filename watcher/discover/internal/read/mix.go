package read

import "strings"

func usualMix(r *Reader, dir string) []Entry {
	entries := []Entry{{Line: "mix compile", Source: "mix.exs"}}
	if r.Exists(dir, ".formatter.exs") {
		entries = append(entries, Entry{Line: "mix format --check-formatted", Source: ".formatter.exs"})
	}
	if strings.Contains(r.MixProject(dir), "{:credo,") {
		entries = append(entries, Entry{Line: "mix credo", Source: "mix.exs: credo"})
	}
	if r.Holds(dir, func(name string) bool { return strings.HasSuffix(name, "_test.exs") }) {
		entries = append(entries, Entry{Line: "mix test", Source: "mix.exs"})
	}
	return entries
}
