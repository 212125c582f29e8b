package follow

import (
	"path/filepath"
	"slices"
	"strings"

	"marker-watch-mcp/watcher/discover/internal/argv"
	"marker-watch-mcp/watcher/discover/internal/list"
	"marker-watch-mcp/watcher/discover/internal/shell"
	"marker-watch-mcp/watcher/disk"
)

// A runner follows a program that runs other commands.
type runner func(f *follower, c shell.Call)

// runnersByName gives each program, with its subcommand if only that runs others.
func runnersByName() map[string]runner {
	listed := map[string]runner{
		"echo,printf,true,:,pwd,go mod verify,go version": func(*follower, shell.Call) {},

		"env,cross-env,time,exec,nice,nohup,shx": followEnv,
		"xargs":                                  followXargs,
		"find":                                   followFind,
		"timeout":                                followTimeout,
		".,source":                               followSource,
		"eval,command":                           followEval,
		"sh,bash":                                followShell,
		"make,gmake":                             followMake,
		"just":                                   followJust,
		"task":                                   followTask,

		"npm,pnpm,yarn,bun":                    followPackageManager,
		"npx,bunx":                             followNpx,
		"node,tsx,ts-node":                     followNode,
		"run-s,run-p,npm-run-all,npm-run-all2": followRunAll,
		"concurrently":                         followConcurrently,
		"c8,nyc":                               followCoverage,
		"dotenv":                               followDotenv,
		"publint":                              followPublint,
		"turbo":                                followTurbo,
		"nx":                                   followNx,
		"lerna run":                            followLerna,
		"deno task":                            followDenoTask,

		"uv run,poetry run,pdm run,pipenv run": followPythonRunner,
		"uvx,uv tool run,pipx run":             followFetchedTool,
		"python,python3":                       followPython,
		"django-admin":                         followDjangoAdmin,
		"coverage run":                         followCoveragePy,
		"coverage report":                      func(f *follower, c shell.Call) { f.builtIn(c, "coverage report", 2) },
		"tox":                                  followTox,
		"hatch":                                followHatch,
		"poe":                                  followPoe,
		"nox":                                  followNox,
		"pre-commit run,prek run":              followPreCommit,

		"go -C":          followGoIn,
		"go run,go tool": followGoTool,
		"go fmt":         followGoFmt,
		"cargo":          followCargo,
		"composer":       followComposer,
		"php":            followPHP,
	}
	byName := map[string]runner{}
	for names, one := range listed {
		for name := range strings.SplitSeq(names, ",") {
			byName[name] = one
		}
	}
	return byName
}

// maxNameWords is the length of the longest name of a runner.
const maxNameWords = 3

func (r *Tracer) runnerFor(args []string) runner {
	name := filepath.Base(args[0])
	found := r.runners[name]
	for _, word := range args[1:min(maxNameWords, len(args))] {
		name += " " + word
		if longer := r.runners[name]; longer != nil {
			found = longer
		}
	}
	return found
}

// Knows reports whether a program runs other commands.
func (r *Tracer) Knows(program string) bool {
	for name := range r.runners {
		if strings.HasPrefix(name+" ", program+" ") {
			return true
		}
	}
	return false
}

// script follows a shell script of the project's.
func (f *follower) script(c shell.Call, givenToShell bool) {
	path := shell.Resolve(c.Dir, c.Args[0])
	text := ""
	if disk.Contains(f.Top, path) {
		text = f.Text(path, "")
	}
	first, _, _ := strings.Cut(text, "\n")
	interpreter := strings.Fields(strings.ReplaceAll(first, "/", " "))
	isShell := strings.HasPrefix(first, "#!") && list.HasAny(interpreter, "sh bash dash")
	switch {
	case givenToShell && text == "":
		f.refuseFor(shell.NotKnown)
		return
	case !givenToShell && (!isShell || !f.IsProgram(path)):
		// It may be a program that the entry compiles.
		f.command(c)
		return
	}
	if isShell && slices.ContainsFunc(interpreter, setsErrExit) {
		text = "set -e\n" + text
	}
	c.Script = path
	f.shell(c.With(c.Args[1:]), text)
}

// followSource looks for checks in a script of the project's. What it sets is not followed, so the entry is refused.
func followSource(f *follower, c shell.Call) {
	f.refuseFor(shell.NotKnown)
	if len(c.Args) > 1 && filepath.Base(c.Args[1]) != "activate" && !f.IsIgnored(shell.Resolve(c.Dir, c.Args[1])) {
		f.script(c.With(c.Args[1:]), true)
	}
}

// followEval takes text that is known, and the command after the shell's word `command`.
func followEval(f *follower, c shell.Call) {
	text := strings.Join(c.Args[1:], " ")
	switch {
	case strings.Contains(text, computed) || strings.HasPrefix(text, "-"):
		f.refuseFor(shell.NotKnown)
	case c.Args[0] == "command":
		f.run(c.With(c.Args[1:]))
	default:
		// What the text sets does not reach the commands after it here.
		f.refuseFor(shell.UnfollowedSyntax)
		f.shell(c.With(nil), text)
	}
}

func followTimeout(f *follower, c shell.Call) {
	if _, rest := argv.CutFlags(c.Args[1:], "-k -s"); len(rest) > 0 {
		f.run(c.With(rest[1:]))
	}
}

// followXargs names the command that gets the words of its input. Those cannot be worked out, so it is never run.
func followXargs(f *follower, c shell.Call) {
	_, rest := argv.CutFlags(c.Args[1:], "-a -d -E -I -L -n -P -s")
	f.runOnUnknown(c.With(rest))
}

func followFind(f *follower, c shell.Call) {
	at := slices.IndexFunc(c.Args, func(word string) bool { return list.Has("-exec -execdir", word) })
	if at < 0 {
		f.command(c)
		return
	}
	f.runOnUnknown(c.With(slices.DeleteFunc(slices.Clone(c.Args[at+1:]), func(word string) bool {
		return list.Has(`{} + ; \;`, word)
	})))
}

func (f *follower) runOnUnknown(c shell.Call) {
	f.unfollowed(shell.UnfollowedSyntax, func() {
		if len(c.Args) > 0 {
			f.run(c.With(append(slices.Clip(c.Args), computed)))
		}
	})
}

func followEnv(f *follower, c shell.Call) {
	c.Args = c.Args[1:]
	for len(c.Args) > 0 && strings.Contains(c.Args[0], "=") && c.Args[0][0] != '-' {
		f.assign(&c, c.Args[0])
		c.Args = c.Args[1:]
	}
	f.run(c)
}

func followShell(f *follower, c shell.Call) {
	const valued = "-o -eo -euo -exo -euxo"
	flags, rest := argv.CutFlags(c.Args[1:], valued)
	f.onlyFlags(c.Args[0], flags, valued+" -c -e -x -u -eu -ex -eux")
	switch {
	case len(rest) == 0:
		f.refuse("it starts a shell")
	case slices.Contains(flags, "-c"):
		f.shell(c.With(rest[min(2, len(rest)):]), rest[0])
	default:
		f.script(c.With(rest), true)
	}
}

// onlyFlags refuses the trace if a runner has a flag that is not listed, since it might change what runs.
func (f *follower) onlyFlags(program string, flags []string, known string) {
	for _, flag := range flags {
		if name, _, _ := strings.Cut(flag, "="); strings.HasPrefix(flag, "-") && !list.Has(known, name) {
			f.refuse("%s %s is not known", program, name)
		}
	}
}
