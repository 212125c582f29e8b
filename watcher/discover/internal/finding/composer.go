package finding

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"
)

func composer() *ecosystem {
	return &ecosystem{
		name: "php", manifests: []string{"composer.json"},
		entries: composerScripts, usual: usualComposer, locate: locateComposerTool,
		tools: []tool{
			{name: "composer", follow: followComposer},
			{name: "php", follow: followPHP},
			{name: "phpstan", kind: types, refuses: "-b --generate-baseline --pro clear-result-cache"},
			{name: "psalm", kind: types, refuses: "--alter --set-baseline --update-baseline"},
			{name: "phpcs", kind: lint, refuses: "--config-set --config-delete",
				config: configuration{files: "phpcs.xml .phpcs.xml"}, forbids: "ignore_errors_on_exitvalue:1"},
			{name: "parallel-lint", kind: lint},
			{name: "php-cs-fixer fix", kind: lint, same: "php-cs-fixer", needs: "--dry-run", inspect: inspectCSFixer,
				formats: &formatter{}},
			{name: "php-cs-fixer check", kind: lint, same: "php-cs-fixer", inspect: inspectCSFixer},
			{name: "pint", kind: lint, needs: "--test", formats: &formatter{}, refuses: "--dirty --repair"},
			{name: "phpunit,pest", kind: test,
				config: configuration{files: "phpunit.xml phpunit.dist.xml", flags: "-c --configuration"},
				writes: []output{
					{flags: `--coverage-html --coverage-clover --coverage-xml --coverage-cobertura --coverage-php --log-junit
						--log-teamcity --testdox-html --testdox-text`},
					{keys: "output-file output-directory target", off: "--no-logging", instead: "--no-logging --no-coverage"},
				},
				refuses: "--migrate-configuration --generate-configuration --dirty", inspect: inspectPHPUnit},
		},
	}
}

type composerManifest struct {
	Scripts map[string]oneOrMany
	Config  struct {
		BinDir string `json:"bin-dir"`
	}
}

func (f *finder) composerAt(dir string) *composerManifest {
	return cmp.Or(parse(f, filepath.Join(dir, "composer.json"), fromJSON[composerManifest]), &composerManifest{})
}

func composerScripts(f *finder, dir string) (entries []entry) {
	for _, name := range slices.Sorted(maps.Keys(f.composerAt(dir).Scripts)) {
		line := "composer run-script " + Quote(name)
		entries = append(entries, entry{name: name, line: line, source: "composer.json: scripts." + name})
	}
	return entries
}

func usualComposer(f *finder, dir string) (entries []entry) {
	offer := func(program, arguments string, configs ...string) {
		if source := f.starting(dir, configs...); source != "" {
			line := locateComposerTool(f, call{dir: dir, args: []string{program}}).command + arguments
			entries = append(entries, entry{line: line, source: source})
		}
	}
	offer("phpstan", " analyse --no-progress", "phpstan.neon", "phpstan.dist.neon")
	offer("psalm", "", "psalm.xml")
	offer("phpcs", "", "phpcs.xml", ".phpcs.xml")
	if strings.Contains(f.text(dir, "composer.json"), `"pestphp/pest"`) {
		offer("pest", "", "phpunit.")
	}
	offer("phpunit", "", "phpunit.")
	return entries
}

func locateComposerTool(f *finder, c call) location {
	path := filepath.Join(cmp.Or(f.composerAt(c.dir).Config.BinDir, "vendor/bin"), c.args[0])
	found := location{command: Quote(path), missing: f.notOnPath("php")}
	if !f.Exists(c.dir, path) {
		found.missing = c.args[0] + " is not installed: run `composer install`"
	}
	return found
}

func followComposer(t *trace, c call) {
	t.require(t.notOnPath("composer"))
	words := c.args[1:]
	if len(words) > 1 && words[0] == "exec" {
		program := locateComposerTool(t.finder, c.with(words[1:])).command
		t.shell(c.with(nil), program+t.spell(withoutDashes(words[2:])))
		return
	}
	if len(words) > 0 && inList("run run-script", words[0]) {
		words = words[1:]
	}
	scripts := t.composerAt(c.dir).Scripts
	if len(words) == 0 || scripts[words[0]] == nil || len(words) == len(c.args)-1 && inList(managerCommands, words[0]) {
		t.refuseFor(notKnown)
		return
	}
	arguments := t.spell(slices.DeleteFunc(slices.Clone(words[1:]), func(word string) bool { return word == "--" }))
	for _, line := range slices.Concat(scripts["pre-"+words[0]], scripts[words[0]], scripts["post-"+words[0]]) {
		switch name, _, _ := strings.Cut(line, " "); {
		case line == `Composer\Config::disableProcessTimeout`:
		case name == "@php" || name == "@composer":
			t.shell(c.with(nil), line[1:]+arguments)
		case name == "@putenv":
			t.assign(&c, strings.TrimPrefix(line, "@putenv "))
		case strings.HasPrefix(name, "@"):
			t.shell(c.with(nil), "composer run-script "+line[1:]+arguments)
		default:
			t.shell(c.with(nil), line+arguments)
		}
	}
}

func followPHP(t *trace, c call) {
	if _, rest := cutFlags(c.args[1:], "-d"); len(rest) > 0 && isInstalledPath(rest[0]) {
		t.run(c.with(rest))
	} else {
		t.refuseFor(notKnown)
	}
}

func inspectPHPUnit(t *trace, w *work) {
	ignoresCache := t.mayWrite(w.dir, ".phpunit.result.cache") || t.mayWrite(w.dir, ".phpunit.cache/results")
	if !ignoresCache && !slices.Contains(w.args, "--do-not-cache-result") {
		t.add(w, "--do-not-cache-result")
	}
}

func inspectCSFixer(t *trace, w *work) {
	if !t.mayWrite(w.dir, ".php-cs-fixer.cache") && findFlag(w.args, "--using-cache") == "" {
		t.add(w, "--using-cache=no")
	}
}
