package markers

import "time"

const (
	ms          = time.Millisecond
	nodeTestEnd = `^[ℹ#] duration_ms [\d.]+$`
	pytestTime  = `.* in [\d.]+s( \([\d:]+\))?( =+)?$`
	webpackName = `((?P<part>\S+) \()?webpack( \d\S*)?`
	webpackTime = `( in (?P<ms>\d+) ms)?$`
)

var markersPreset = &Preset{
	Name: "markers", wraps: true, readAhead: 5 * ms,
	lines: []line{
		{names | starts, DefaultStart},
		{ends, DefaultEnd},
	},
}

var (
	goSources      = []string{"*.go", "go.mod", "go.sum", "go.work"}
	pythonSources  = []string{"*.py", "*.pyi", "*.ipynb", "*.toml", "pyrightconfig.json"}
	nodeTestCounts = []line{{fails, `^[ℹ#] (fail|cancelled) [1-9]\d*$`}, {passes, `^[ℹ#] pass [1-9]\d*$`}}
)

var (
	modules = []string{"*.ts", "*.tsx", "*.mts", "*.cts", "*.js", "*.jsx", "*.mjs", "*.cjs", "*.vue", "*.svelte"}

	followedByTests = &Follows{Sources: modules, Setup: []string{"vite*", "*[gG]lobal*[sS]etup*"}, RunsCode: true}
	// A bundler follows whatever is imported, be it code, style or image.
	followedByBundlers = &Follows{
		Sources: []string{"*"}, Setup: []string{"webpack*", "rollup*", "vite.*", "esbuild*", "build.*js"},
		NewFiles: true, Removals: true,
	}
)

// markFailed is the end line of a step that `mark` ran inside another watcher's build.
var markFailed = line{fails, DefaultEnd + `.*\bexit=-?0*[1-9]`}

var vitestLines = []line{
	{starts | partial, ` RERUN  `},
	{complete, ` RERUN  rerun all`},
	{ends, ` PASS  Waiting for file changes\.\.\.`},
	{ends | fails, ` FAIL  Tests failed\. Watching for file changes\.\.\.`},
	{starts, `^Restarting due to config changes`},
	{ends | trails | fails, `^failed to load config from `},
	{ends | doubts, ` CANCELLED  Test run cancelled\.`},
	{ends | trails, `^No (affected )?test files found`},
	{ends | trails, `^No (changed files|failed tests) found`},
	{fails, `^ *(Test Files|Tests|Type Errors) +\d+ failed`},
	{fails, `^ *Errors +\d+ error`},
	{fails, `^ERROR: Coverage for `},
	{passes, `^ *Test Files +\d+ passed.*\(\d+\)$`},
	{chatter, `press \w to (show help|update snapshot)`},
	{chatter, `^ +rerun x\d+$`},
}

// presets is the table of known watchers. Within an entry the first line that
// matches wins, so the specific comes before the general. A tool whose modes
// differ too much has an entry for each, side by side.
var presets = []*Preset{
	{
		Name: "tsc", readAhead: 5 * ms,
		Habits: Habits{
			Inputs:          []string{"*.ts", "*.tsx", "*.mts", "*.cts", "*.js", "*.jsx", "*.mjs", "*.cjs", "*.json", "*.vue"},
			EmitsTypeScript: true, OutputFlags: []string{"--outDir", "--outFile", "--declarationDir"},
			IgnoresSameBytes: true, FollowUp: 500 * ms, ListsLate: time.Second,
			Follows: &Follows{
				Sources: append([]string{"*.json"}, modules...), Configuration: append([]string{"tsconfig*.json"}, modules...),
				NewFiles: true, Removals: true,
			},
		},
		lines: []line{
			{names | starts, `Starting compilation in watch mode\.\.\.`},
			{starts, `File change detected\. Starting incremental compilation\.\.\.`},
			{ends | passes, `Found 0 errors\. Watching for file changes\.`},
			{ends | fails, `Found \d+ errors?\. Watching for file changes\.`},
			{names | starts, tscFirstStart},
			{starts, tscLaterStart},
			{ends | passes, `\D0\D*` + tscEnd},
			{ends | fails, tscEnd},
		},
	},
	{
		// Up to version 1 a rerun's summary leaves out the files that still fail.
		Name: "vitest", readAhead: 5 * ms,
		Habits: Habits{
			Follows: followedByTests, RerunKeys: "a", SkipsProse: true, MissesDependents: true,
			MissesNewTests: true, CachesModules: true,
		},
		lines: append([]line{{names | starts, ` DEV  v[01]\.\d+`}}, vitestLines...),
	},
	{
		Name: "vitest", readAhead: 5 * ms,
		Habits: Habits{Follows: followedByTests, RerunKeys: "a", SkipsProse: true, MissesNewTests: true, CachesModules: true},
		lines:  append([]line{{names | starts, ` DEV  v\d+\.\d+`}}, vitestLines...),
	},
	{
		Name: "jest", starts: notReliably,
		Habits: Habits{
			Follows:   &Follows{Sources: modules, Setup: []string{"jest*", "babel*"}, RunsCode: true, SelectsByGit: true},
			RerunKeys: "\r", DropsEdits: true, IndexAhead: 100 * ms, SkipsProse: true,
			ReadsOnce: "jest.config.*", MissesNewTests: true,
		},
		lines: []line{
			{suggests | starts, `Determining test suites to run\.\.\.`},
			{suggests | ends | partial, `^Ran all test suites .*\.$`},
			{suggests | ends, `^Ran all test suites\.$`},
			{complete, `^Ran all test suites in \d+ projects\.$`},
			{ends | doubts, `^Test run was interrupted\.$`},
			{ends | partial, `No tests found related to files changed`},
			{suggests | ends, `No tests found, exiting with code`},
			{fails, `^Test Suites: .*\d+ failed`},
			{fails, `^Jest: .*threshold`},
			{passes, `^Test Suites: (\d+ skipped, )?\d+ passed, `},
			{names | ends | chatter, `^Watch Usage`}, // the only end under --silent
			{chatter, `^ › Press `},
		},
	},
	{
		Name: "esbuild", starts: afterFirstBuild, silentSuccess: true, readAhead: 5 * ms,
		Habits: Habits{
			Follows: followedByBundlers, OutputFlags: []string{"--outfile", "--outdir", "--metafile"},
			IgnoresSameBytes: true, SkipsProse: true, TriggerWindow: 3 * time.Second, EndsEarly: true,
		},
		lines: []line{
			{starts, `\[watch\] build started`},
			{names | ends | trails, `\[watch\] build finished, watching`}, // before the errors in 0.17
			{names | ends, `\[watch\] build finished`},
			{fails, `^(✘|X) \[ERROR\] `},
		},
	},
	{
		Name: "webpack", starts: notReliably, readAhead: 5 * ms,
		Habits: Habits{
			Follows: followedByBundlers, OutputFlags: []string{"--output-path", "-o"},
			SkipsProse: true, ForgetsFailures: true, TriggerWindow: 10 * time.Second, EndsEarly: true,
			ReadsOnce: "webpack.config.*",
		},
		lines: []line{
			{suggests | ends | joins | part | fails, webpackName + ` compiled with \d+ errors?.*?` + webpackTime},
			{suggests | ends | joins | part | passes, webpackName + ` compiled with \d+ warnings?` + webpackTime},
			{suggests | ends | joins | part | passes, webpackName + ` compiled successfully` + webpackTime},
			// fork-ts-checker reports after webpack has.
			{resumes, `^(Type-checking|Issues checking) in progress\.\.\.`},
			{resumed | passes, `^No (typescript )?(errors|issues) found\.`},
			{resumed | fails, `^Found \d+ errors? .*in \d+ ms\.$`},
			{resumed | trails | fails, `^ERROR in `},
			{resumed | trails | passes, `^WARNING in `},
			// Version 4 opens its report with these, and has no last line.
			{works, `^Hash: [0-9a-f]{20,}$`},
			{suggests, `^Version: webpack [1-4]\.`},
			{ends | trails | passes, `^ *Time: (?P<ms>\d+)ms$`},
			{part, `^Child (?P<part>[\w-]+):$`},
			{part | fails, `^    ERROR in `},
			{fails, `^ERROR in `},
		},
	},
	{
		Name: "vite", readAhead: 5 * ms,
		Habits: Habits{Follows: followedByBundlers, OutputFlags: []string{"--outDir"}, SkipsProse: true, ReadsOnce: "vite.config.*"},
		lines: []line{
			{names | starts, `^build started\.\.\.$`},
			{ends | passes, `built in \d+ms\.$`},
			{ends | trails | fails, `(Build|Transform) failed with \d+ errors?:`},
			// Up to version 7 a failure is any message in red, over the progress line.
			{ends | trails | fails | coloured, `\x1b\[2K\x1b\[1G\x1b\[31m`},
			{ends | trails | fails, `^file: /`},
			{ends | trails | fails, `Rollup failed to resolve import`},
		},
	},
	{
		Name: "rollup", readAhead: 5 * ms,
		Habits: Habits{
			Follows: followedByBundlers, OutputFlags: []string{"--file", "-o", "--dir", "-d"},
			SkipsProse: true, ForgetsFailures: true,
		},
		lines: []line{
			{names | chatter, `^rollup v\d+\.\d+`},
			{names | starts | continues | part, `^bundles (?P<part>.* → .*)\.\.\.$`},
			{starts | part, `^Reloading updated config\.\.\.$`},
			{ends, `\] waiting for changes\.\.\.$`},
			{ends | trails | part | fails, `^\[!\] `}, // nothing follows a broken configuration
			{passes, `^created .* in [\d.]+ ?m?s`},
		},
	},
	{
		Name: "nodemon", wraps: true, readAhead: 2 * ms,
		Habits: Habits{RerunKeys: "rs\n", SkipsProse: true},
		lines: []line{
			{names | starts, "\\[nodemon\\] starting `"},
			{ends | passes, `\[nodemon\] clean exit - waiting`},
			{ends | fails, `\[nodemon\] (app crashed - waiting|process failed, )`},
			{names | chatter, `\[nodemon\] (\d+\.\d+|to restart at|watching |restarting )`},
		},
	},
	{
		// node --watch FILE
		Name: "node", starts: afterFirstBuild, readAhead: 5 * ms,
		Habits: Habits{SkipsProse: true},
		lines: append([]line{
			{names | starts, `^Restarting '.*'$`},
			{names | ends | passes, `Completed running '`},
			{names | ends | fails, `Failed running '`},
		}, nodeTestCounts...),
	},
	{
		// node --test --watch, from version 24
		Name: "node", starts: afterFirstBuild, readAhead: 5 * ms,
		Habits: Habits{Follows: followedByTests, SkipsProse: true, EmptyRestarts: true, ForgetsFailures: true},
		lines: append([]line{
			{names | starts | partial, `^Restarted at `},
			{ends | trails, nodeTestEnd},
		}, nodeTestCounts...),
	},
	{
		// node --test --watch, up to version 22, and the first run of any
		Name: "node", starts: notReliably, firstIsComplete: true,
		Habits: Habits{Follows: followedByTests, SkipsProse: true, ForgetsFailures: true, TriggerWindow: 3 * time.Second},
		lines: append([]line{
			{suggests | ends | trails | partial, nodeTestEnd},
			{quotes, `^(✖ failing tests:$|test at )`},
			{works, `^[✔✖▶] `},
		}, nodeTestCounts...),
	},
	{
		Name: "watchexec", wraps: true, leadIn: 250 * ms, readAhead: 15 * ms,
		Habits: Habits{DropsEdits: true, QueueOption: "--on-busy-update=queue", WatchOption: "watchexec -w PATH"},
		lines: []line{
			{names | starts, `\[Running: `},
			{ends | passes, `\[Command was successful[^\]]*\]`},
			{ends | fails, `\[Command (exited with|killed by|stopped by|ended by) [^\]]*\]`},
		},
	},
	{
		Name: "bacon", starts: notReliably, wraps: true, silentSuccess: true,
		Habits: Habits{Inputs: []string{"*.rs", "*.toml", "Cargo.lock"}, FollowUp: 500 * ms, TriggerWindow: 5 * time.Second},
		lines: []line{
			{works, `^ +(Checking|Compiling) \S+ v\d`},
			{names | ends | fails | coloured, `\x1b\[48;5;240m .*(\x1b\[48;5;9m| \d+ errors? | \d+ fails? |error code)`},
			{names | ends | coloured, `\x1b\[48;5;240m .*\x1b\[48;5;204m `},
		},
	},
	{
		Name: "gotestsum", wraps: true,
		Habits: Habits{
			Inputs: append([]string{"testdata/"}, goSources...), RerunKeys: "a",
			DropsEdits: true, NoFirstBuild: true, ForgetsFailures: true, MissesDependents: true,
		},
		lines: []line{
			{names | chatter, `^Watching \d+ directories\. Use Ctrl-c`},
			{names | starts | partial, `^Running tests in (?P<folder>\..*)`},
			{complete, `^Running tests in \./\.\.\.$`},
			{ends | fails, `^DONE .*\d+ (failure|error)s?\b.* in \S+$`},
			{ends | passes, `^DONE .*\d+ tests?\b.* in \S+$`},
		},
	},
	{
		Name: "air", wraps: true, readAhead: 5 * ms,
		Habits: Habits{
			Inputs:        append([]string{"*.tpl", "*.tmpl", "*.html"}, goSources...),
			TriggerWindow: 3 * time.Second, Settles: time.Second,
		},
		lines: []line{
			{names, `, built with Go `},
			{starts, `^(\[[^\]]+\] )?building\.\.\.$`},
			{ends | fails, `^(\[[^\]]+\] )?failed to (build, error|execute pre_cmd): `},
			{ends | passes | chatter, `^(\[[^\]]+\] )?running\.\.\.$`},
			{chatter, `\S has changed$`},
		},
	},
	{
		Name: "pytest-watcher", starts: notReliably, wraps: true, readAhead: 2 * time.Second, debounce: 150 * ms,
		Habits: Habits{RerunKeys: "\n", DropsEdits: true, SkipsProse: true, TriggerWindow: 4 * time.Second},
		lines: []line{
			{names, `^pytest-watcher version \d`},
			{names | triggers | chatter, `^\[ptw\] Detected `},
			{suggests | starts, `=+ test session starts =+$`},
			{ends | fails, `^(=+ )?(\d+ \w+, )*\d+ (failed|errors?)\b` + pytestTime},
			{ends | passes, `^(=+ )?(\d+ \w+, )*\d+ passed\b` + pytestTime},
			{ends, `^(=+ )?(no tests ran|\d+ (skipped|deselected|warning))` + pytestTime},
			{fails, `^ImportError while loading conftest`},
			{fails, `^(FAIL Required test coverage|INTERNALERROR>)`},
			{follows, `^Press w to show menu`},
			{chatter, `^(\[pytest-watcher\]$|Current runner args: )`},
		},
	},
	{
		Name: "ruff", readAhead: 2 * ms,
		Habits: Habits{Inputs: pythonSources},
		lines: []line{
			{names | starts, `\] Starting linter in watch mode\.\.\.`},
			{starts, `\] File change detected\.\.\.`},
			{ends | passes, `\] Found 0 errors\. Watching for file changes\.`},
			{ends | trails | fails, `\] Found \d+ errors?\. Watching for file changes\.`},
		},
	},
	{
		Name: "pyright", starts: notReliably,
		Habits: Habits{
			Follows: &Follows{Sources: []string{"*.py", "*.pyi"}},
			Inputs:  pythonSources, FollowUp: 1500 * ms, TriggerWindow: 15 * time.Second,
		},
		lines: []line{
			{suggests | ends | passes, `^0 errors, \d+ warnings?, \d+ (informations?|notes?) *$`},
			{suggests | ends | fails, `^\d+ errors?, \d+ warnings?, \d+ (informations?|notes?) *$`},
			{chatter, `^Watching for file changes\.\.\.$`},
		},
	},
	// Last, since a wrapper's start line may quote a command that echoes the markers.
	markersPreset,
}
