package follow

import (
	"path/filepath"
	"slices"
	"strings"

	"marker-watch-mcp/results/lazy"
	"marker-watch-mcp/watcher/discover/internal/argv"
	"marker-watch-mcp/watcher/discover/internal/list"
	"marker-watch-mcp/watcher/discover/internal/shell"
)

func followPythonRunner(f *follower, c shell.Call) {
	const valued = "--group --extra --package --only-group"
	flags, rest := argv.CutFlags(c.Args[2:], valued+" -p --python --with")
	f.onlyFlags(c.Args[0], flags, valued+` --no-sync --frozen --locked --offline --dev --all-extras --all-groups -q
		--no-dev --no-default-groups`)
	c.Via = c.Args[0]
	if c.Via == "uv" && !slices.Contains(flags, "--no-sync") {
		f.setEnv("UV_NO_SYNC=1")
	} else if c.Via != "uv" && c.Via != "poetry" {
		// These make an environment where there is none. The command inside may still serve.
		f.refuse("%s run may install", c.Via)
	}
	f.require(f.NotOnPath(c.Via))
	f.run(c.With(rest))
}

// moduleFlag matches -m, also after other letters, as in -Im.
var moduleFlag = lazy.Regexp(`^-[bBEIOsSuP]*m$`)

func followPython(f *follower, c shell.Call) {
	flags, rest := argv.CutFlags(c.Args[1:], "-W -X")
	words := len(c.Args) - len(rest) + 1
	runsModule := len(flags) > 0 && moduleFlag().MatchString(flags[len(flags)-1])
	switch {
	case len(rest) == 0 || slices.Contains(flags, "-c"):
		f.refuseFor(shell.NotKnown)
		return
	case (runsModule && rest[0] == "django") || (!runsModule && filepath.Base(rest[0]) == "manage.py"):
		f.followDjango(c, words)
		return
	case !runsModule:
		f.refuseFor(shell.NotKnown)
		return
	case rest[0] == "unittest":
		f.builtIn(c, "unittest", words)
		return
	}
	// A part that stands alone keeps what turns warnings into errors.
	if filters := argv.Values(append([]string{"python"}, flags...), "-W"); len(filters) > 0 {
		f.assign(&c, "PYTHONWARNINGS="+strings.Join(filters, ","))
	}
	program := strings.ReplaceAll(rest[0], "_", "-")
	if list.Has("sphinx sphinx.cmd.build", program) {
		program = "sphinx-build"
	}
	rest = append([]string{program}, rest[1:]...)
	if strings.Contains(c.Args[0], "/") {
		rest = append([]string{filepath.Dir(c.Args[0]) + "/" + rest[0]}, rest[1:]...)
	} else if c.Via == "" {
		f.require(f.NotOnPath(c.Args[0]))
	}
	f.run(c.With(rest))
}

func followCoveragePy(f *follower, c shell.Call) {
	f.builtIn(c, "coverage run", 2)
	flags, rest := argv.CutFlags(c.Args[2:], "--source --rcfile --data-file --include --omit --context --concurrency")
	if slices.Contains(flags, "-m") {
		rest = append([]string{"-m"}, rest...)
	}
	followPython(f, c.With(append([]string{"python3"}, rest...)))
}

// followDjango takes a call whose first words, so many, stand for manage.py.
func (f *follower) followDjango(c shell.Call, words int) {
	if len(c.Args) <= words {
		f.refuseFor(shell.NotKnown)
		return
	}
	f.builtIn(c, "django "+c.Args[words], words+1)
}

func followDjangoAdmin(f *follower, c shell.Call) { f.followDjango(c, 1) }

// followFetchedTool takes the installed tool in place of the one that uvx or pipx would download.
func followFetchedTool(f *follower, c shell.Call) {
	f.trace.IsRespelt = true
	words := c.Args[1:]
	if c.Args[0] != "uvx" {
		words = c.Args[slices.Index(c.Args, "run")+1:]
	}
	_, rest := argv.CutFlags(words, "--with --from --python -p --spec")
	if len(rest) > 0 {
		name, _, _ := strings.Cut(strings.Replace(rest[0], "==", "@", 1), "@")
		f.run(c.With(append([]string{name}, rest[1:]...)))
	}
}
