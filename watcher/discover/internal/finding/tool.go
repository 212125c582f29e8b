package finding

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
)

// A tool is a program, or one subcommand of it, that is known to be safe. Lists are words separated by spaces.
type tool struct {
	// name is the program and its subcommand, such as "ruff check". Several are separated by commas.
	name string
	// kind is "" for a step that checks nothing by itself.
	kind string
	// same names the work where several tools do one job. The default is the first name.
	same string
	// needs lists flags of which one must be there, such as --check. The first is added to mend a command.
	needs string
	// drops lists flags, beside commonDrops, that write or stay. They are removed to mend a command.
	drops string
	// refuses lists flags, beside commonRefusals, with which the tool is no check.
	refuses string
	// leaves lists products, which git must ignore: `path` always, `--flag:path` with that flag,
	// and `--flag:` for the flag's value.
	leaves string
	// builds marks a tool that two checks must not run side by side.
	builds bool
	// lastResort puts an entry that calls the tool after the usual commands.
	lastResort bool
	env        string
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
	env []string
	// via names the runner that finds the program, such as "npx" or "uv", or is "" for PATH alone.
	via string
	// findsPackages says that node_modules/.bin comes first on PATH, as it does in a package script.
	findsPackages bool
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

// use records a call of a tool, and refuses the trace if the call had to be mended.
func (t *trace) use(known *tool, c call) {
	w := work{call: c.with(slices.Clone(c.args)), tool: known, kind: known.kind, covers: []string{c.dir}}
	if program := c.args[0]; strings.Contains(program, "/") {
		w.args[0], w.byPath = filepath.Base(program), program
	}
	refusals := t.refusals
	if flag := findFlag(w.args, commonRefusals+" "+known.refuses); flag != "" {
		t.refuse("%s %s is no check", w.args[0], flag)
		t.needsService = t.needsService || flag == "--browser"
	}
	if slices.ContainsFunc(w.args, known.dropsLetterOf) {
		t.refuse("%s has a flag that writes or stays among its short ones", w.args[0])
	}
	t.drop(&w, commonDrops+" "+known.drops)
	if known.needs != "" && !hasAny(w.args, known.needs) {
		t.add(&w, strings.Fields(known.needs)[0])
	}
	t.checkProducts(&w)
	if known.inspect != nil {
		known.inspect(t, &w)
	}
	t.require(t.missingFor(w))
	t.setEnv(strings.Fields(known.env)...)
	t.setEnv(t.locate(known.ecosystem, w.call).env...)
	t.builds = t.builds || known.builds
	if w.kind != "" && !known.lastResort {
		t.verdicts++
	}
	if t.calls++; w.kind != "" && t.refusals == refusals && !t.needsService {
		t.works = append(t.works, w)
	}
}

// dropsLetterOf reports whether joined short flags, such as -lw, hold one that the tool drops.
func (known *tool) dropsLetterOf(arg string) bool {
	return len(arg) > 2 && len(arg) < 6 && arg[0] == '-' && arg[1] != '-' &&
		strings.ContainsFunc(arg[1:], func(letter rune) bool { return inList(known.drops, "-"+string(letter)) })
}

// refuseIfSet returns an inspection that refuses a tool if one of its files holds the setting.
func refuseIfSet(setting string, files ...string) func(*trace, *work) {
	return func(t *trace, w *work) {
		if strings.Contains(t.settings(w.dir, files...), setting) {
			t.refuse("%s is set to rewrite files", w.args[0])
		}
	}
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

func (t *trace) checkProducts(w *work) {
	for product := range strings.FieldsSeq(w.tool.leaves) {
		flag, path, optional := strings.Cut(product, ":")
		switch {
		case !optional:
			t.writes(w.dir, product)
		case findFlag(w.args, flag) == "":
		case path == "":
			t.writes(w.dir, flagValue(w.args, flag))
		case !t.mayWrite(resolve(w.dir, path)):
			t.drop(w, flag)
		}
	}
}

func (t *trace) writes(dir, path string) {
	switch {
	case t.mayWrite(resolve(dir, path)):
	case t.isUsual: // to drop it would make a whole pass of the other checks
		t.require("it writes " + path + ", which git does not ignore: add that to .gitignore")
	default:
		t.refuse("it writes %s, which git does not ignore", path)
	}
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
		w.args, t.mended = slices.Delete(w.args, i, end), true
	}
}

func (t *trace) add(w *work, args ...string) {
	w.args = slices.Insert(w.args, len(w.tool.words), args...)
	t.mended = true
}
