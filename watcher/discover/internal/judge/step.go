package judge

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"marker-watch-mcp/watcher/discover/internal/argv"
	"marker-watch-mcp/watcher/discover/internal/list"
	"marker-watch-mcp/watcher/discover/internal/shell"
	"marker-watch-mcp/watcher/discover/internal/tree"
	"marker-watch-mcp/watcher/environ"
)

// A judging looks at one step, and holds what it has found.
type judging struct {
	*tree.Project
	*shell.Spelling
	Origin
	// causes says why the step cannot be run, and mended that it can only in another form.
	causes []shell.Cause
	mended bool
	// missing says what is not installed, and the remedy.
	missing string
	// env holds the variables that its check must get.
	env []string
	// compiled holds the paths of the programs that it builds.
	compiled []string
	// builds says that it replaces products, and usesBrowser that later steps may rely on one.
	builds, usesBrowser bool
}

func (j *judging) refuse(format string, arguments ...any) {
	j.refuseFor(shell.Causef(format, arguments...))
}

func (j *judging) refuseFor(why shell.Cause) { j.causes = append(j.causes, why) }

func (j *judging) require(missing string) { j.missing = cmp.Or(j.missing, missing) }

func (j *judging) setEnv(variables ...string) { j.env = list.Union(j.env, variables) }

func newWork(known *Tool, c shell.Call) Work {
	w := Work{Call: c.With(slices.Clone(c.Args)), Tool: known, Kind: known.kind, covers: []string{c.Dir}}
	w.Emits = known.builds
	if program := c.Args[0]; strings.Contains(program, "/") {
		w.Args[0] = filepath.Base(program)
		w.byPath = program
	}
	return w
}

// enforcesNothing reports whether a call only mends files, or is a linter's that CI tells to pass.
func (o Origin) enforcesNothing(known *Tool, c shell.Call) bool {
	isAdvice := o.InCI && argv.Find(c.Args, "--exit-zero --no-exit-code") != ""
	return isAdvice || o.onlyMends(known, c)
}

// judgeWork judges a call of a tool by its entry in the table, and mends it where that makes it safe.
func (j *judging) judgeWork(w *Work) {
	known := w.Tool
	j.judgeFlags(w)
	if known.inspect != nil {
		known.inspect(j, w)
	}
	j.judgeSettings(w)
	j.judgeOutputs(w)
	if known.ecosystem == tree.JavaScript {
		j.judgeNode(w)
	}
	if w.Kind == Test {
		j.keepSnapshots(w)
	}
	if w.Kind == Test && namesDatabaseServer(w.Env) {
		j.refuse("its tests are given the address of a database, which they may empty")
	}
	j.require(missingFor(j.Project, *w))
	j.force(w, strings.Fields(known.env)...)
	j.setEnv(j.Locate(known.ecosystem, w.Call).Env...)
	j.builds = j.builds || w.Emits
	if j.InCI && w.Kind == "" && w.Emits && known.ecosystem == tree.JavaScript {
		w.Kind = Build
	}
}

// namesDatabaseServer reports whether some variables hold the address of a database that is no file.
func namesDatabaseServer(env environ.Env) bool {
	isFile := func(variable string) bool { return list.Mentions(variable, "=sqlite =file:") }
	return slices.DeleteFunc(slices.Clone(env), isFile).Database() != ""
}

// coversPart refuses a work that may leave code unchecked, unless that is CI's choice.
func (j *judging) coversPart(w *Work, why string) {
	w.IsPart = true
	if !j.InCI {
		j.refuse("%s", why)
	}
}

func (j *judging) judgeFlags(w *Work) {
	known := w.Tool
	if j.InCI && w.Kind == Test {
		// CI runs every shard, each in an entry of its matrix.
		j.mendOutput(w, output{flags: "--shard"})
	}
	if flag := argv.Find(w.Args, commonRefusals+" "+known.refuses); flag != "" {
		j.refuse("with %s it is no whole check, or not a safe one", flag)
		j.usesBrowser = flag == "--browser"
	}
	if slices.ContainsFunc(w.Args, known.dropsLetterOf) {
		j.refuse("it has a flag that writes or stays among its short ones")
	}
	j.drop(w, commonDrops+" "+known.drops)
	if known.needs != "" && !list.HasAny(w.Args, known.needs) {
		j.add(w, strings.Fields(known.needs)[0])
	}
}

// judgeSettings refuses a tool whose configuration does what its flags may not.
func (j *judging) judgeSettings(w *Work) {
	known := w.Tool
	unwanted := strings.Join([]string{commonDrops, commonRefusals, known.drops, known.refuses}, " ")
	if flag := argv.Find(j.configuredArgs(w), unwanted); flag != "" {
		j.refuse("its configuration adds %s", flag)
	}
	settings := tree.SettingsOf(j.configFiles(w))
	for setting := range strings.FieldsSeq(known.forbids) {
		if strings.Contains(settings, strings.ToLower(setting)) {
			shown := strings.Trim(setting, ".,({}[")
			j.refuse("with %s in its configuration it may change files, stay, or pass without checking", shown)
		}
	}
	if known.bundles {
		j.judgeImports(w)
	}
}

// force gives the check some variables, each as NAME=value. A call that sets one otherwise is mended.
func (j *judging) force(w *Work, variables ...string) {
	for _, variable := range variables {
		name, wanted, _ := strings.Cut(variable, "=")
		value, isSet := w.Env.Lookup(name)
		if isSet && shell.IsTurnedOn(value) != shell.IsTurnedOn(wanted) {
			w.Env = w.Env.Without(name)
			j.mended = true
		}
	}
	j.setEnv(variables...)
}

// dropsLetterOf reports whether joined short flags, such as -lw, hold one that the tool drops.
func (known *Tool) dropsLetterOf(arg string) bool {
	return len(arg) > 2 && len(arg) < 6 && arg[0] == '-' && arg[1] != '-' &&
		strings.ContainsFunc(arg[1:], func(letter rune) bool { return list.Has(known.drops, "-"+string(letter)) })
}

// missingFor says what must be installed for a work, or is "".
func missingFor(p *tree.Project, w Work) string {
	switch missing := p.Locate(w.Tool.ecosystem, w.Call).Missing; {
	case w.byPath == "":
		return missing
	case !p.Exists(shell.Resolve(w.Dir, w.byPath)):
		return cmp.Or(missing, w.byPath+" is not there: install the project's dependencies")
	}
	return ""
}

// drop and add mend a work. The entry itself can then not be taken, but the mended command can.
func (j *judging) drop(w *Work, flags string) {
	for i := len(w.Args) - 1; i > 0; i-- {
		if argv.Find(w.Args[i:i+1], flags) == "" {
			continue
		}
		end := i + 1
		if end < len(w.Args) && list.Has("true false", w.Args[end]) {
			end++
		}
		w.Args = slices.Delete(w.Args, i, end)
		j.mended = true
	}
}

func (j *judging) add(w *Work, args ...string) {
	at := len(w.Tool.words)
	if at < len(w.Args) && w.Args[at] == "run" {
		at++
	}
	w.Args = slices.Insert(w.Args, at, args...)
	j.mended = true
}
