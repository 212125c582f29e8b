package judge

import (
	"slices"

	"marker-watch-mcp/watcher/discover/internal/shell"
)

func pythonBuiltIns() []Tool {
	return []Tool{
		{name: "unittest", kind: Test, inspect: setPythonPath},
		{name: "django test", kind: Test, refuses: "--pdb --screenshots --selenium", inspect: setPythonPath},
		{name: "django check", kind: Lint, refuses: "--database"},
		// This one opens the database to read its migrations.
		{name: "django makemigrations", kind: Lint, needs: "--dry-run", refuses: "--merge --update", isSlow: true,
			writes: always("db.sqlite3"), inspect: inspectMakeMigrations},
		{name: "coverage run", measures: true,
			config: configuration{files: ".coveragerc", flags: "--rcfile", sections: "coverage"},
			writes: []output{{flags: "--data-file", variable: "COVERAGE_FILE", keys: "data-file", usual: ".coverage"}}},
	}
}

func inspectMakeMigrations(j *judging, w *Work) {
	if !slices.Contains(w.Args, "--check") {
		j.refuse("it passes whatever it finds")
	}
	if j.MayUseDatabase(w.Dir) || j.Env().Database() != "" {
		j.refuseFor(shell.NeedsService)
	}
}
