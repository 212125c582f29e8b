package discover

import (
	"path/filepath"
	"slices"
	"strings"
)

// A Nature is what a command does once started, as far as its words show.
type Nature int

// Unclear commands may well be watchers.
const (
	Unclear Nature = iota
	// Ends is a command that checks once.
	Ends
	// Serves is a dev server that prints no builds.
	Serves
)

// natures are matched in order against a command's first words. "$" ends the words that are no flags.
var natures = []struct {
	nature   Nature
	commands string
}{
	{Serves, "vite $,vite dev,vite serve,vite preview,next $,next dev,next start,nuxt dev,nuxi dev,astro dev,remix dev," +
		"react-router dev,vitepress dev,wrangler dev,storybook dev,expo start,hugo server,http-server,live-server,serve," +
		"flask run,uvicorn,rails server,rails s,python manage.py runserver,python -m http.server,python3 -m http.server"},
	{Ends, "tsc,vue-tsc,jest,mocha,vitest run,vitest --run,node --test,eslint,biome,prettier," +
		"vite build,next build,next lint," +
		"go test,go build,go vet,golangci-lint,cargo test,cargo check,cargo build,cargo clippy,pytest,python -m pytest," +
		"python3 -m pytest,mypy,pyright,ruff,ctest,cmake,mvn,mvnw,gradle,gradlew,mix test,phpunit," +
		"make test,make check,make lint,make build,make all"},
}

// NatureOf says what a command does, directly or through one package script. It runs nothing.
func NatureOf(command []string, dir string) Nature {
	command, _, _ = unwrap(command, dir, nil)
	if len(command) == 0 || slices.ContainsFunc(command[1:], asksToWatch) {
		return Unclear
	}
	line := strings.Join(append([]string{filepath.Base(command[0])}, command[1:]...), " ") + " "
	if len(command) == 1 || (strings.HasPrefix(command[1], "-") && !slices.Contains(command, "build")) {
		line = strings.Replace(line, " ", " $ ", 1) + "\n" + line
	}
	for _, row := range natures {
		for start := range strings.SplitSeq(row.commands, ",") {
			if strings.Contains("\n"+line, "\n"+start+" ") {
				return row.nature
			}
		}
	}
	return Unclear
}

func asksToWatch(word string) bool {
	return strings.Contains(strings.ToLower(word), "watch") ||
		slices.Contains([]string{"-w", "-t", "-f", "--continuous"}, word)
}
