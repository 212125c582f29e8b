package read

import (
	"maps"
	"slices"
	"strings"

	"marker-watch-mcp/watcher/discover/internal/shell"
	"marker-watch-mcp/watcher/discover/internal/tree"
)

func composerScripts(r *Reader, dir string) (entries []Entry) {
	for _, name := range slices.Sorted(maps.Keys(r.ComposerAt(dir).Scripts)) {
		line := "composer run-script " + shell.Quote(name)
		entries = append(entries, Entry{Name: name, Line: line, Source: "composer.json: scripts." + name})
	}
	return entries
}

func usualComposer(r *Reader, dir string) (entries []Entry) {
	offer := func(program, arguments string, configs ...string) {
		if source := r.Starting(dir, configs...); source != "" {
			line := tree.LocateComposerTool(r.Project, shell.Call{Dir: dir, Args: []string{program}}).Command + arguments
			entries = append(entries, Entry{Line: line, Source: source})
		}
	}
	offer("phpstan", " analyse --no-progress", "phpstan.neon", "phpstan.dist.neon")
	offer("psalm", "", "psalm.xml")
	offer("phpcs", "", "phpcs.xml", ".phpcs.xml")
	if strings.Contains(r.Text(dir, "composer.json"), `"pestphp/pest"`) {
		offer("pest", "", "phpunit.")
	}
	offer("phpunit", "", "phpunit.")
	return entries
}
