package follow

import (
	"slices"
	"strings"

	"marker-watch-mcp/watcher/discover/internal/argv"
	"marker-watch-mcp/watcher/discover/internal/list"
	"marker-watch-mcp/watcher/discover/internal/shell"
	"marker-watch-mcp/watcher/discover/internal/tree"
)

func followComposer(f *follower, c shell.Call) {
	f.require(f.NotOnPath("composer"))
	words := c.Args[1:]
	if len(words) > 1 && words[0] == "exec" {
		program := tree.LocateComposerTool(f.Project, c.With(words[1:])).Command
		f.shell(c.With(nil), program+f.Spell(argv.WithoutDashes(words[2:])))
		return
	}
	if len(words) > 0 && list.Has("run run-script", words[0]) {
		words = words[1:]
	}
	scripts := f.ComposerAt(c.Dir).Scripts
	saysRun := len(words) < len(c.Args)-1
	if len(words) == 0 || scripts[words[0]] == nil || (!saysRun && list.Has(argv.ManagerCommands, words[0])) {
		f.refuseFor(shell.NotKnown)
		return
	}
	arguments := f.Spell(slices.DeleteFunc(slices.Clone(words[1:]), func(word string) bool { return word == "--" }))
	for _, line := range slices.Concat(scripts["pre-"+words[0]], scripts[words[0]], scripts["post-"+words[0]]) {
		switch name, _, _ := strings.Cut(line, " "); {
		case line == `Composer\Config::disableProcessTimeout`:
		case name == "@php" || name == "@composer":
			f.shell(c.With(nil), line[1:]+arguments)
		case name == "@putenv":
			f.assign(&c, strings.TrimPrefix(line, "@putenv "))
		case strings.HasPrefix(name, "@"):
			f.shell(c.With(nil), "composer run-script "+line[1:]+arguments)
		default:
			f.shell(c.With(nil), line+arguments)
		}
	}
}

func followPHP(f *follower, c shell.Call) {
	if _, rest := argv.CutFlags(c.Args[1:], "-d"); len(rest) > 0 && argv.IsInstalledPath(rest[0]) {
		f.run(c.With(rest))
	} else {
		f.refuseFor(shell.NotKnown)
	}
}
