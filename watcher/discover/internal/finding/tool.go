package finding

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"marker-watch-mcp/watcher/environ"
)

// A tool is a program, or one subcommand of it, that is known to be safe. Lists are words separated by spaces.
type tool struct {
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
	moreArgs func(t *trace, w *work) []string
	// baseOperand returns the folder that a call names, if the tool counts its places from there.
	baseOperand func(w *work) []string
	// bundles marks a build, whose configuration may have plug-ins.
	bundles bool
	// builds marks a tool that two checks must not run side by side.
	builds bool
	// formats is set for a formatter.
	formats *formatter
	// isSlow marks a tool that is no test, and is still not begun after each edit.
	isSlow bool
	// lastResort puts an entry that calls the tool after the usual commands.
	lastResort bool
	// env lists the variables that it gets, whatever the entry sets them to.
	env string
	// inspect looks further, as at a configuration file. It may refuse the trace or mend the work.
	inspect func(t *trace, w *work)
	// follow is set for a program that runs other commands, and replaces all the above.
	follow func(t *trace, c call)

	words     []string
	ecosystem *ecosystem
}

// commonDrops make any tool rewrite files or stay running.
const commonDrops = `--fix --fix-only --write --apply --apply-unsafe --unsafe --unsafe-fixes --in-place --allow-dirty
	--allow-staged --watch --watchAll --ui --open --update --updateSnapshot --update-snapshots --snapshot-update
	--test-update-snapshots -update --exit-zero`

// commonRefusals make any tool wait, use a browser, or pass without checking everything.
const commonRefusals = `--help --version --init --inspect-brk --inspect-wait --browser --headed --changed --staged
	--since --affected --shard --list --fix-type`

// A call is one command, after the shell has split it.
type call struct {
	dir  string
	args []string
	// env holds the variables that the entry sets, as NAME=value.
	env environ.Env
	// unset names a variable that its words use and that is not set here, though a runner may set it.
	unset string
	// needsRunner marks a call that must not be taken out of its entry, which gives it its variables.
	needsRunner bool
	// via names the runner that finds the program, such as "npx" or "uv", or is "" for PATH alone.
	via string
	// activated is the folder of programs that the entry has put first on PATH, as a virtualenv's script does.
	activated string
	// findsPackages says that node_modules/.bin comes first on PATH, as it does in a package script.
	findsPackages bool
	// failsOnChange says that the entry fails if the call changes a file, and failsOnOutput if it prints.
	failsOnChange, failsOnOutput bool
}

func (c call) with(args []string) call {
	c.args = args
	return c
}

// A work is a call of a tool that checks something. Its args are mended where they had to be.
type work struct {
	call
	tool *tool
	kind string
	// covers lists the folders that it checks.
	covers []string
	// watch is the flag with which the tool stays and checks everything, if it has one.
	watch string
	// byPath is set where the entry names the program by a path, as with ./gradlew.
	byPath string
	// emits is set where it writes a build that later steps may read.
	emits bool
	// isPart marks a work of CI's that covers only a part of its folder, and so replaces no other.
	isPart bool
	// lostOutput is set where it was mended to write no build.
	lostOutput cause
	// uncached holds the arguments that turn off its cache of results, where no variable does.
	uncached []string
}

// A location says how to call a tool.
type location struct {
	// command is the words that stand for the program in a shell, such as "pnpm exec tsc".
	command string
	env     []string
	// missing says what is not installed, and the remedy.
	missing string
}

func (f *finder) indexTools() {
	f.tools = map[string][]*tool{}
	for _, e := range append([]*ecosystem{shellBasics()}, f.ecosystems...) {
		for _, listed := range e.tools {
			names := strings.Split(listed.name, ",")
			for _, name := range names {
				one := listed
				one.words, one.ecosystem, one.same = strings.Fields(name), e, cmp.Or(listed.same, names[0])
				f.tools[one.words[0]] = append(f.tools[one.words[0]], &one)
			}
		}
	}
	for _, tools := range f.tools {
		slices.SortStableFunc(tools, func(a, b *tool) int { return len(b.words) - len(a.words) })
	}
}

func (f *finder) toolFor(args []string) *tool {
	for _, known := range f.tools[filepath.Base(args[0])] {
		if n := len(known.words); len(args) >= n && slices.Equal(args[1:n], known.words[1:]) {
			return known
		}
	}
	return nil
}

func (f *finder) locate(e *ecosystem, c call) location {
	if e.locate != nil {
		return e.locate(f, c)
	}
	return location{command: c.args[0], missing: f.notOnPath(c.args[0])}
}

func (f *finder) notOnPath(program string) string {
	if f.OnPath(program) {
		return ""
	}
	return program + " is not installed: install it, or add its folder to PATH"
}

// use judges a call of a tool, and records it as a step. The entry cannot be taken whole if the call had to be mended.
func (t *trace) use(known *tool, c call) {
	w := work{call: c.with(slices.Clone(c.args)), tool: known, kind: known.kind, covers: []string{c.dir}}
	w.emits = known.builds
	if program := c.args[0]; strings.Contains(program, "/") {
		w.args[0] = filepath.Base(program)
		w.byPath = program
	}
	// A linter that CI tells to pass only gives advice there.
	isAdvice := t.followsCI && findFlag(c.args, "--exit-zero --no-exit-code") != ""
	if isAdvice || t.onlyMends(known, c) {
		t.refuse("it enforces nothing")
		t.steps = append(t.steps, step{work: w, written: c.args, isQuiet: true})
		return
	}
	refusals := t.refusals
	t.judgeFlags(&w)
	if known.inspect != nil {
		known.inspect(t, &w)
	}
	t.judgeSettings(&w)
	t.judgeOutputs(&w)
	if w.kind == test {
		t.keepSnapshots(&w)
	}
	t.require(t.missingFor(w))
	t.force(&w, strings.Fields(known.env)...)
	t.setEnv(t.locate(known.ecosystem, w.call).env...)
	t.builds = t.builds || w.emits
	t.calls++
	if t.followsCI && w.kind == "" && w.emits && known.ecosystem.name == "js" {
		w.kind = build
	}
	if w.kind != "" && !known.lastResort {
		t.verdicts++
	}
	why := t.causeSince(refusals)
	switch {
	case t.needsService:
		why = needsService
	case t.unfollowed > 0:
		why = unfollowedSyntax
	}
	t.steps = append(t.steps, step{work: w, written: c.args, cause: why, isQuiet: isQuiet(c.args)})
	if w.kind != "" && why.text == "" {
		t.works = append(t.works, w)
	}
}

// coversPart refuses a work that may leave code unchecked, unless that is CI's choice.
func (t *trace) coversPart(w *work, why string) {
	w.isPart = true
	if !t.followsCI {
		t.refuse("%s", why)
	}
}

func (t *trace) judgeFlags(w *work) {
	known := w.tool
	if flag := findFlag(w.args, commonRefusals+" "+known.refuses); flag != "" {
		t.refuse("with %s it is no whole check, or not a safe one", flag)
		t.needsService = t.needsService || flag == "--browser"
	}
	if slices.ContainsFunc(w.args, known.dropsLetterOf) {
		t.refuse("it has a flag that writes or stays among its short ones")
	}
	t.drop(w, commonDrops+" "+known.drops)
	if known.needs != "" && !hasAny(w.args, known.needs) {
		t.add(w, strings.Fields(known.needs)[0])
	}
}

// judgeSettings refuses a tool whose configuration does what its flags may not.
func (t *trace) judgeSettings(w *work) {
	known := w.tool
	unwanted := strings.Join([]string{commonDrops, commonRefusals, known.drops, known.refuses}, " ")
	if flag := findFlag(t.configuredArgs(w), unwanted); flag != "" {
		t.refuse("its configuration adds %s", flag)
	}
	settings := settingsOf(t.configFiles(w))
	for setting := range strings.FieldsSeq(known.forbids) {
		if strings.Contains(settings, strings.ToLower(setting)) {
			shown := strings.Trim(setting, ".,({}[")
			t.refuse("with %s in its configuration it may change files, stay, or pass without checking", shown)
		}
	}
	if known.bundles {
		t.judgeImports(w)
	}
}

// force gives the check some variables, each as NAME=value. A call that sets one otherwise is mended.
func (t *trace) force(w *work, variables ...string) {
	for _, variable := range variables {
		name, wanted, _ := strings.Cut(variable, "=")
		value, isSet := w.env.Lookup(name)
		if isSet && isTurnedOn(value) != isTurnedOn(wanted) {
			w.env = w.env.Without(name)
			t.mended = true
		}
	}
	t.setEnv(variables...)
}

// dropsLetterOf reports whether joined short flags, such as -lw, hold one that the tool drops.
func (known *tool) dropsLetterOf(arg string) bool {
	return len(arg) > 2 && len(arg) < 6 && arg[0] == '-' && arg[1] != '-' &&
		strings.ContainsFunc(arg[1:], func(letter rune) bool { return inList(known.drops, "-"+string(letter)) })
}

func (f *finder) missingFor(w work) string {
	switch missing := f.locate(w.tool.ecosystem, w.call).missing; {
	case w.byPath == "":
		return missing
	case !f.Exists(resolve(w.dir, w.byPath)):
		return cmp.Or(missing, w.byPath+" is not there: install the project's dependencies")
	}
	return ""
}

// drop and add mend a work. The entry itself can then not be taken, but the mended command can.
func (t *trace) drop(w *work, flags string) {
	for i := len(w.args) - 1; i > 0; i-- {
		if findFlag(w.args[i:i+1], flags) == "" {
			continue
		}
		end := i + 1
		if end < len(w.args) && inList("true false", w.args[end]) {
			end++
		}
		w.args = slices.Delete(w.args, i, end)
		t.mended = true
	}
}

func (t *trace) add(w *work, args ...string) {
	at := len(w.tool.words)
	if at < len(w.args) && w.args[at] == "run" {
		at++
	}
	w.args = slices.Insert(w.args, at, args...)
	t.mended = true
}
