package judge

import (
	"slices"

	"marker-watch-mcp/watcher/discover/internal/argv"
)

func composerTools() []Tool {
	return []Tool{
		{name: "phpstan", kind: Types, refuses: "-b --generate-baseline --pro clear-result-cache"},
		{name: "psalm", kind: Types, refuses: "--alter --set-baseline --update-baseline"},
		{name: "phpcs", kind: Lint, refuses: "--config-set --config-delete",
			config: configuration{files: "phpcs.xml .phpcs.xml"}, forbids: "ignore_errors_on_exitvalue:1"},
		{name: "parallel-lint", kind: Lint},
		{name: "php-cs-fixer fix", kind: Lint, same: "php-cs-fixer", needs: "--dry-run", inspect: inspectCSFixer,
			formats: &formatter{}},
		{name: "php-cs-fixer check", kind: Lint, same: "php-cs-fixer", inspect: inspectCSFixer},
		{name: "pint", kind: Lint, needs: "--test", formats: &formatter{}, refuses: "--dirty --repair"},
		{name: "phpunit,pest", kind: Test,
			config: configuration{files: "phpunit.xml phpunit.dist.xml", flags: "-c --configuration"},
			writes: []output{
				{flags: `--coverage-html --coverage-clover --coverage-xml --coverage-cobertura --coverage-php --log-junit
						--log-teamcity --testdox-html --testdox-text`},
				{keys: "output-file output-directory target", off: "--no-logging", instead: "--no-logging --no-coverage"},
			},
			refuses: "--migrate-configuration --generate-configuration --dirty", inspect: inspectPHPUnit},
	}
}

func inspectPHPUnit(j *judging, w *Work) {
	ignoresCache := j.MayWrite(w.Dir, ".phpunit.result.cache") || j.MayWrite(w.Dir, ".phpunit.cache/results")
	if !ignoresCache && !slices.Contains(w.Args, "--do-not-cache-result") {
		j.add(w, "--do-not-cache-result")
	}
}

func inspectCSFixer(j *judging, w *Work) {
	if !j.MayWrite(w.Dir, ".php-cs-fixer.cache") && argv.Find(w.Args, "--using-cache") == "" {
		j.add(w, "--using-cache=no")
	}
}
