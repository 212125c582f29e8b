package judge

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"marker-watch-mcp/watcher/discover/internal/argv"
	"marker-watch-mcp/watcher/discover/internal/follow"
	"marker-watch-mcp/watcher/discover/internal/shell"
	"marker-watch-mcp/watcher/discover/internal/tree"
)

// The kinds of check.
const (
	Types = "types"
	Lint  = "lint"
	Test  = "test"
	Build = "build"
)

// A Tool is a program, or one subcommand of it, that is known to be safe. Lists are words separated by spaces.
type Tool struct {
	// name is the program and its subcommand, such as "ruff check". Several are separated by commas.
	name string
	// kind is "" for a step that checks nothing by itself.
	kind string
	// same names the work where several tools do one job. The default is the first name.
	same string
	// includes names other work that the tool does too, if it is installed.
	includes string
	// needs lists flags of which one must be there, such as --check. The first is added to mend a command.
	needs string
	// drops lists flags, beside commonDrops, that write or stay. They are removed to mend a command.
	drops string
	// refuses lists flags, beside commonRefusals, with which the tool is no check.
	refuses string
	// config says where its settings are, and writes what it writes or deletes.
	config configuration
	writes []output
	// forbids lists settings, as in fix:true, with which the tool is no check. Blanks, quotes and case do not count.
	forbids string
	// moreArgs returns the arguments that the tool's configuration and variables add.
	moreArgs func(j *judging, w *Work) []string
	// baseOperand returns the folder that a call names, if the tool counts its places from there.
	baseOperand func(w *Work) []string
	// bundles marks a build, whose configuration may have plug-ins.
	bundles bool
	// builds marks a tool that two checks must not run side by side.
	builds bool
	// isFinal marks a build that no other check reads, and readsBuild a tool that looks at what a package exports.
	isFinal, readsBuild bool
	// formats is set for a formatter.
	formats *formatter
	// isSlow marks a tool that is no test, and is still not begun after each edit.
	isSlow bool
	// lastResort puts an entry that calls the tool after the usual commands.
	lastResort bool
	// env lists the variables that it gets, whatever the entry sets them to.
	env string
	// inspect looks further, as at a configuration file. It may refuse the step or mend the work.
	inspect func(j *judging, w *Work)
	// changesFiles is set for a command such as rm, and replaces all the above.
	changesFiles func(j *judging, c shell.Call)
	// measures marks a tool that measures the coverage of the command after it. Only what it writes is judged.
	measures bool

	words     []string
	ecosystem *tree.Ecosystem
}

// Job names what the tool does, the same for all tools that do it.
func (known *Tool) Job() string { return known.same }

// Ecosystem is the one whose table has the tool.
func (known *Tool) Ecosystem() *tree.Ecosystem { return known.ecosystem }

// Formats reports whether the tool is a formatter.
func (known *Tool) Formats() bool { return known.formats != nil }

// IsSlow reports whether the tool is not begun after each edit, though it is no test.
func (known *Tool) IsSlow() bool { return known.isSlow }

// IsFinal reports whether the tool is a build that no other check reads.
func (known *Tool) IsFinal() bool { return known.isFinal }

// ReadsBuild reports whether the tool looks at the files that a package exports.
func (known *Tool) ReadsBuild() bool { return known.readsBuild }

// Bundles reports whether the tool is a build of JavaScript that checks nothing else.
func (known *Tool) Bundles() bool { return known.bundles }

// IsLastResort reports whether an entry that calls the tool goes after the usual commands.
func (known *Tool) IsLastResort() bool { return known.lastResort }

// commonDrops make any tool rewrite files or stay running.
const commonDrops = `--fix --fix-only --write --apply --apply-unsafe --unsafe --unsafe-fixes --in-place --allow-dirty
	--allow-staged --watch --watchAll --ui --open --update --updateSnapshot --update-snapshots --snapshot-update
	--test-update-snapshots -update --exit-zero`

// commonRefusals make any tool wait, use a browser, or pass without checking everything.
const commonRefusals = `--help --version --init --inspect-brk --inspect-wait --browser --headed --changed --staged
	--since --affected --shard --list --fix-type`

// toolsByProgram holds the tables, the longest subcommand first.
var toolsByProgram = sync.OnceValue(func() map[string][]*Tool {
	tables := map[*tree.Ecosystem][]Tool{
		tree.General: generalTools(), tree.JavaScript: javaScriptTools(), tree.Go: golangTools(), tree.Python: pythonTools(),
		tree.Cargo: cargoTools(), tree.CMake: cmakeTools(), tree.Maven: mavenTools(), tree.Gradle: gradleTools(),
		tree.Mix: mixTools(), tree.Composer: composerTools(), tree.Deno: denoTools(),
	}
	byProgram := map[string][]*Tool{}
	for e, table := range tables {
		for _, listed := range table {
			names := strings.Split(listed.name, ",")
			for _, name := range names {
				one := listed
				one.words = strings.Fields(name)
				one.ecosystem = e
				one.same = cmp.Or(listed.same, names[0])
				byProgram[one.words[0]] = append(byProgram[one.words[0]], &one)
			}
		}
	}
	for _, tools := range byProgram {
		slices.SortStableFunc(tools, func(a, b *Tool) int { return len(b.words) - len(a.words) })
	}
	return byProgram
})

// toolFor returns the table's entry for a call, or nil. A project's own script is no tool, whatever it is called.
func toolFor(args []string) *Tool {
	if strings.Contains(args[0], "/") && !argv.IsInstalledPath(args[0]) {
		return nil
	}
	for _, known := range toolsByProgram()[filepath.Base(args[0])] {
		if n := len(known.words); len(args) >= n && slices.Equal(args[1:n], known.words[1:]) {
			return known
		}
	}
	return nil
}

// builtInsByName holds the tools that only following tells, since their program does much else.
var builtInsByName = sync.OnceValue(func() map[string]Tool {
	byName := map[string]Tool{}
	for e, table := range map[*tree.Ecosystem][]Tool{tree.JavaScript: nodeBuiltIns(), tree.Python: pythonBuiltIns()} {
		for _, listed := range table {
			for name := range strings.SplitSeq(listed.name, ",") {
				listed.same = name
				listed.ecosystem = e
				byName[name] = listed
			}
		}
	}
	return byName
})

// toolOf returns the entry for a command, or nil.
func toolOf(command follow.Step) *Tool {
	args := command.Call.Args
	if command.BuiltIn == "" {
		return toolFor(args)
	}
	known, isKnown := builtInsByName()[command.BuiltIn]
	if !isKnown {
		return nil
	}
	known.words = append([]string{filepath.Base(args[0])}, args[1:command.Words]...)
	return &known
}

// IsTool reports whether a table has an entry for a command.
func IsTool(args []string) bool { return toolFor(args) != nil }

// KnowsProgram reports whether a table has an entry for a program, or for one of its subcommands.
func KnowsProgram(program string) bool { return toolsByProgram()[program] != nil }

// IsChecker reports whether a word is the name of a program that checks code.
func IsChecker(word string) bool { return KnowsProgram(word) && toolsByProgram()[word][0].kind != "" }
