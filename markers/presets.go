package markers

import "time"

const (
	ms          = time.Millisecond
	baconBadges = `\x1b\[48;5;240m .*`
	nodeTestEnd = `^[ℹ#] duration_ms [\d.]+$`
	pytestTime  = `.* in [\d.]+s( \([\d:]+\))?( =+)?$`
	webpackEnd  = hintsAtTool | ends | blankContinues | namesBundle
	webpackName = `((?P<part>\S+) \()?webpack( \d\S*)?`
	webpackTime = `( in (?P<ms>\d+) ms)?$`
)

var markersPreset = &Preset{
	Name: "markers", runsOtherTools: true, readAhead: 5 * ms,
	lines: []linePattern{
		{identifiesTool | starts, DefaultStart},
		{ends, DefaultEnd},
	},
}

var (
	goSources      = []string{"*.go", "go.mod", "go.sum", "go.work"}
	pythonSources  = []string{"*.py", "*.pyi", "*.ipynb", "*.toml", "pyrightconfig.json"}
	nodeTestCounts = []linePattern{{fails, `^[ℹ#] (fail|cancelled) [1-9]\d*$`}, {passes, `^[ℹ#] pass [1-9]\d*$`}}
)

var (
	modules           = []string{"*.ts", "*.tsx", "*.mts", "*.cts", "*.js", "*.jsx", "*.mjs", "*.cjs", "*.vue", "*.svelte"}
	typeScriptSources = append([]string{"*.json"}, modules...)
	setupFiles        = []string{
		"*.config.*", "*.workspace.*", ".*rc.*", "*global*setup*", "vite*", "jest*", "babel*", "webpack*", "rollup*",
		"esbuild*", "build.*js",
	}

	memoryOfTests = &Memory{Follows: modules, Setup: setupFiles, RunsCode: true, LosesReplaced: true}
	// A bundler follows whatever is imported, be it code, style or image.
	memoryOfBundlers = &Memory{Follows: []string{"*"}, Setup: setupFiles}
)

// markFailed is the end line of a step that `mark` ran inside another watcher's build.
var markFailed = linePattern{fails, DefaultEnd + `.*\bexit=-?0*[1-9]`}

var vitestLines = []linePattern{
	{starts | partial, ` RERUN  `},
	{complete, ` RERUN  rerun all`},
	{ends, ` PASS  Waiting for file changes\.\.\.`},
	{ends | fails, ` FAIL  Tests failed\. Watching for file changes\.\.\.`},
	{starts, `^Restarting due to config changes`},
	{ends | outputFollows | fails, `^failed to load config from `},
	{ends | cancelled, ` CANCELLED  Test run cancelled\.`},
	{ends | outputFollows, `^No (affected )?test files found`},
	{ends | outputFollows, `^No (changed files|failed tests) found`},
	{fails, `^ *(Test Files|Tests|Type Errors) +\d+ failed`},
	{fails, `^ *Errors +\d+ error`},
	{fails, `^ERROR: Coverage for `},
	{passes, `^ *Test Files +\d+ passed.*\(\d+\)$`},
	{idleText, `press \w to (show help|update snapshot)`},
	{idleText, `^ +rerun x\d+$`},
}

// presets is the table of known watchers. Within an entry the first line that
// matches wins, so the specific comes before the general. A tool whose modes
// differ too much has an entry for each, side by side.
var presets = []*Preset{
	{
		// It reads the changed files before its start line. An edit's own build comes no sooner than 250 ms after it.
		Name: "tsc", readAhead: 200 * ms,
		Behavior: Behavior{
			Reads: typeScriptSources, Memory: &Memory{Follows: typeScriptSources, LosesReplaced: true},
			OutputFlags:      []string{"--outDir", "--outFile", "--declarationDir"},
			IgnoresSameBytes: true, FollowUp: 500 * ms,
		},
		lines: []linePattern{
			{identifiesTool | starts, `Starting compilation in watch mode\.\.\.`},
			{starts, `File change detected\. Starting incremental compilation\.\.\.`},
			{ends | passes, `Found 0 errors\. Watching for file changes\.`},
			{ends | fails, `Found \d+ errors?\. Watching for file changes\.`},
			{identifiesTool | starts, tscFirstStart},
			{starts, tscLaterStart},
			{ends | passes, `\D0\D*` + tscEnd},
			{ends | fails, tscEnd},
		},
	},
	{
		// Up to version 1 a rerun's summary leaves out the files that still fail.
		Name: "vitest", readAhead: 5 * ms,
		Behavior: Behavior{
			Memory: memoryOfTests, RerunKeys: "a", SkipsProse: true, MissesDependents: true,
		},
		lines: append([]linePattern{{identifiesTool | starts, ` DEV  v[01]\.\d+`}}, vitestLines...),
	},
	{
		Name: "vitest", readAhead: 5 * ms,
		Behavior: Behavior{Memory: memoryOfTests, RerunKeys: "a", SkipsProse: true},
		lines:    append([]linePattern{{identifiesTool | starts, ` DEV  v\d+\.\d+`}}, vitestLines...),
	},
	{
		Name: "jest", startLines: notReliably,
		Behavior: Behavior{
			Memory:    &Memory{Follows: modules, Setup: setupFiles, RunsCode: true},
			RerunKeys: "\r", DropsEdits: true, SkipsProse: true,
			MissesDependents: true, // --watch picks tests by what is uncommitted, not by what has changed
		},
		lines: []linePattern{
			{hintsAtTool | starts, `Determining test suites to run\.\.\.`},
			{hintsAtTool | ends | partial, `^Ran all test suites .*\.$`},
			{hintsAtTool | ends, `^Ran all test suites\.$`},
			{complete, `^Ran all test suites in \d+ projects\.$`},
			{ends | cancelled, `^Test run was interrupted\.$`},
			{ends | partial, `No tests found related to files changed`},
			{hintsAtTool | ends, `No tests found, exiting with code`},
			{fails, `^Test Suites: .*\d+ failed`},
			{fails, `^Jest: .*threshold`},
			// On a pipe, as behind concurrently, jest prints no start line. Its clock starts before it loads any test.
			{timesBuild, `^Time:        (?P<seconds>[\d.]+) s`},
			{passes, `^Test Suites: (\d+ skipped, )?\d+ passed, `},
			{identifiesTool | ends | idleText, `^Watch Usage`}, // the only end under --silent
			{idleText, `^ › Press `},
		},
	},
	{
		Name: "esbuild", startLines: afterFirstBuild, silentSuccess: true, readAhead: 5 * ms,
		EndsEarly: true,
		Behavior: Behavior{
			Memory: memoryOfBundlers, OutputFlags: []string{"--outfile", "--outdir", "--metafile"},
			IgnoresSameBytes: true, SkipsProse: true, TriggerWindow: 3 * time.Second,
		},
		lines: []linePattern{
			{starts, `\[watch\] build started`},
			{identifiesTool | ends | outputFollows, `\[watch\] build finished, watching`}, // before the errors in 0.17
			{identifiesTool | ends, `\[watch\] build finished`},
			{fails, `^(✘|X) \[ERROR\] `},
		},
	},
	{
		Name: "webpack", startLines: notReliably, readAhead: 5 * ms,
		ForgetsFailures: true, EndsEarly: true,
		Behavior: Behavior{
			Memory: memoryOfBundlers, OutputFlags: []string{"--output-path", "-o"},
			SkipsProse: true, TriggerWindow: 10 * time.Second,
		},
		lines: []linePattern{
			{webpackEnd | fails, webpackName + ` compiled with \d+ errors?.*?` + webpackTime},
			{webpackEnd | passes, webpackName + ` compiled with \d+ warnings?` + webpackTime},
			{webpackEnd | passes, webpackName + ` compiled successfully` + webpackTime},
			// fork-ts-checker reports after webpack has.
			{resumes, `^(Type-checking|Issues checking) in progress\.\.\.`},
			{endsResumed | passes, `^No (typescript )?(errors|issues) found\.`},
			{endsResumed | fails, `^Found \d+ errors? .*in \d+ ms\.$`},
			{endsResumed | outputFollows | fails, `^ERROR in `},
			{endsResumed | outputFollows | passes, `^WARNING in `},
			// Version 4 opens its report with these, and has no last line.
			{showsActivity, `^Hash: [0-9a-f]{20,}$`},
			{hintsAtTool, `^Version: webpack [1-4]\.`},
			{ends | outputFollows | passes, `^ *Time: (?P<ms>\d+)ms$`},
			{namesBundle, `^Child (?P<part>[\w-]+):$`},
			{namesBundle | fails, `^    ERROR in `},
			{fails, `^ERROR in `},
		},
	},
	{
		Name: "vite", readAhead: 5 * ms,
		Behavior: Behavior{
			Memory: memoryOfBundlers, OutputFlags: []string{"--outDir"},
			SkipsProse: true,
		},
		lines: []linePattern{
			{identifiesTool | starts, `^build started\.\.\.$`},
			{ends | passes, `built in \d+ms\.$`},
			{ends | outputFollows | fails, `(Build|Transform) failed with \d+ errors?:`},
			// Up to version 7 a failure is any message in red, over the progress line.
			{ends | outputFollows | fails | coloured, `\x1b\[2K\x1b\[1G\x1b\[31m`},
			{ends | outputFollows | fails, `^file: /`},
			{ends | outputFollows | fails, `Rollup failed to resolve import`},
		},
	},
	{
		Name: "rollup", readAhead: 5 * ms,
		ForgetsFailures: true,
		Behavior: Behavior{
			Memory: memoryOfBundlers, OutputFlags: []string{"--file", "-o", "--dir", "-d"},
			SkipsProse: true,
		},
		lines: []linePattern{
			{identifiesTool | idleText, `^rollup v\d+\.\d+`},
			{identifiesTool | starts | continues | namesBundle, `^bundles (?P<part>.* → .*)\.\.\.$`},
			{starts | namesBundle, `^Reloading updated config\.\.\.$`},
			{ends, `\] waiting for changes\.\.\.$`},
			{ends | outputFollows | namesBundle | fails, `^\[!\] `}, // nothing follows a broken configuration
			{passes, `^created .* in [\d.]+ ?m?s`},
		},
	},
	{
		Name: "nodemon", runsOtherTools: true, readAhead: 2 * ms,
		Behavior: Behavior{RerunKeys: "rs\n", SkipsProse: true},
		lines: []linePattern{
			{identifiesTool | starts, "\\[nodemon\\] starting `"},
			{ends | passes, `\[nodemon\] clean exit - waiting`},
			{ends | fails, `\[nodemon\] (app crashed - waiting|process failed, )`},
			{identifiesTool | idleText, `\[nodemon\] (\d+\.\d+|to restart at|watching |restarting )`},
		},
	},
	{
		// node --watch FILE
		Name: "node", startLines: afterFirstBuild, readAhead: 5 * ms,
		Behavior: Behavior{SkipsProse: true},
		lines: append([]linePattern{
			{identifiesTool | starts, `^Restarting '.*'$`},
			{identifiesTool | ends | passes, `Completed running '`},
			{identifiesTool | ends | fails, `Failed running '`},
		}, nodeTestCounts...),
	},
	{
		// node --test --watch, from version 24
		Name: "node", startLines: afterFirstBuild, readAhead: 5 * ms,
		EmptyRestarts: true, ForgetsFailures: true,
		Behavior: Behavior{Memory: memoryOfTests, SkipsProse: true},
		lines: append([]linePattern{
			{identifiesTool | starts | partial, `^Restarted at `},
			{ends | outputFollows, nodeTestEnd},
		}, nodeTestCounts...),
	},
	{
		// node --test --watch, up to version 22, and the first run of any
		Name: "node", startLines: notReliably, firstIsComplete: true,
		ForgetsFailures: true,
		Behavior:        Behavior{Memory: memoryOfTests, SkipsProse: true, TriggerWindow: 3 * time.Second},
		lines: append([]linePattern{
			{hintsAtTool | ends | outputFollows | partial, nodeTestEnd},
			{nextLineRepeats, `^(✖ failing tests:$|test at )`},
			{showsActivity, `^[✔✖▶] `},
		}, nodeTestCounts...),
	},
	{
		Name: "watchexec", runsOtherTools: true, leadIn: 250 * ms, readAhead: 15 * ms,
		Behavior: Behavior{DropsEdits: true},
		lines: []linePattern{
			{identifiesTool | starts, `\[Running: `},
			{ends | passes, `\[Command was successful[^\]]*\]`},
			{ends | fails, `\[Command (exited with|killed by|stopped by|ended by) [^\]]*\]`},
		},
	},
	{
		Name: "bacon", startLines: notReliably, runsOtherTools: true, silentSuccess: true,
		Behavior: Behavior{
			Reads: []string{"*.rs", "*.toml", "Cargo.lock"}, FollowUp: 500 * ms, TriggerWindow: 5 * time.Second,
		},
		lines: []linePattern{
			{showsActivity, `^ +(Checking|Compiling) \S+ v\d`},
			{identifiesTool | ends | fails | coloured, baconBadges + `(\x1b\[48;5;9m| \d+ errors? | \d+ fails? |error code)`},
			{identifiesTool | ends | coloured, baconBadges + `\x1b\[48;5;204m `},
		},
	},
	{
		Name: "gotestsum", runsOtherTools: true,
		NoFirstBuild: true, ForgetsFailures: true,
		Behavior: Behavior{
			Reads: append([]string{"testdata/"}, goSources...), RerunKeys: "a",
			DropsEdits: true, MissesDependents: true,
		},
		lines: []linePattern{
			{identifiesTool | idleText, `^Watching \d+ directories\. Use Ctrl-c`},
			{identifiesTool | starts | partial, `^Running tests in (?P<folder>\..*)`},
			{complete, `^Running tests in \./\.\.\.$`},
			{ends | fails, `^DONE .*\d+ (failure|error)s?\b.* in \S+$`},
			{ends | passes, `^DONE .*\d+ tests?\b.* in \S+$`},
		},
	},
	{
		Name: "air", runsOtherTools: true, readAhead: 5 * ms,
		Settles: time.Second,
		Behavior: Behavior{
			Reads:         append([]string{"*.tpl", "*.tmpl", "*.html"}, goSources...),
			TriggerWindow: 3 * time.Second,
		},
		lines: []linePattern{
			{identifiesTool, `, built with Go `},
			{starts, `^(\[[^\]]+\] )?building\.\.\.$`},
			{ends | fails, `^(\[[^\]]+\] )?failed to (build, error|execute pre_cmd): `},
			{ends | passes | idleText, `^(\[[^\]]+\] )?running\.\.\.$`},
			{idleText, `\S has changed$`},
		},
	},
	{
		Name: "pytest-watcher", startLines: notReliably, runsOtherTools: true,
		readAhead: 2 * time.Second, debounce: 150 * ms,
		Behavior: Behavior{RerunKeys: "\n", DropsEdits: true, SkipsProse: true, TriggerWindow: 4 * time.Second},
		lines: []linePattern{
			{identifiesTool, `^pytest-watcher version \d`},
			{identifiesTool | announcesEdit | idleText, `^\[ptw\] Detected `},
			{hintsAtTool | starts, `=+ test session starts =+$`},
			{ends | fails, `^(=+ )?(\d+ \w+, )*\d+ (failed|errors?)\b` + pytestTime},
			{ends | passes, `^(=+ )?(\d+ \w+, )*\d+ passed\b` + pytestTime},
			{ends, `^(=+ )?(no tests ran|\d+ (skipped|deselected|warning))` + pytestTime},
			{fails, `^ImportError while loading conftest`},
			{fails, `^(FAIL Required test coverage|INTERNALERROR>)`},
			{afterEveryRun, `^Press w to show menu`},
			{idleText, `^(\[pytest-watcher\]$|Current runner args: )`},
		},
	},
	{
		Name: "ruff", readAhead: 2 * ms,
		Behavior: Behavior{Reads: pythonSources},
		lines: []linePattern{
			{identifiesTool | starts, `\] Starting linter in watch mode\.\.\.`},
			{starts, `\] File change detected\.\.\.`},
			{ends | passes, `\] Found 0 errors\. Watching for file changes\.`},
			{ends | outputFollows | fails, `\] Found \d+ errors?\. Watching for file changes\.`},
		},
	},
	{
		Name: "pyright", startLines: notReliably,
		Behavior: Behavior{
			Memory: &Memory{Follows: []string{"*.py", "*.pyi"}},
			Reads:  pythonSources, FollowUp: 1500 * ms, TriggerWindow: 15 * time.Second,
		},
		lines: []linePattern{
			{hintsAtTool | ends | passes, `^0 errors, \d+ warnings?, \d+ (informations?|notes?) *$`},
			{hintsAtTool | ends | fails, `^\d+ errors?, \d+ warnings?, \d+ (informations?|notes?) *$`},
			{idleText, `^Watching for file changes\.\.\.$`},
		},
	},
	// Last, since a wrapper's start line may quote a command that echoes the markers.
	markersPreset,
}
