// Package shims steers the runners that cannot be made to load our code. A shim is a link to our own program under
// the name of a tool, first on PATH. Asked for anything but tests, it becomes the real tool. Asked for tests, it runs
// the real tool with more arguments, reads what that prints, and passes on its output and its exit code.
package shims

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"marker-watch-mcp/watcher/environ"
	"marker-watch-mcp/watcher/runners/internal/wire"
)

// A tool is a program that has a shim.
type tool struct {
	// steer runs a command for tests, and returns its exit code. It returns errPlain before it has run any test.
	steer func(*call) (int, error)
	// restore makes this the shim of an interpreter, which only puts back an addition that a script has overwritten,
	// as in "NODE_OPTIONS=--experimental-vm-modules jest".
	restore func(folder string) wire.Addition
	// isRunner says that the program runs tests itself, and starts no other runner that is to be steered.
	isRunner bool
	// signs, if there are any, are the files of which one must be in the command's folder, unless it names the tool.
	signs []string
}

var pythonSigns = strings.Fields(`pyproject.toml setup.py setup.cfg pytest.ini tox.ini manage.py conftest.py`)

var tools = map[string]tool{
	"go":      {steer: steerGo},
	"cargo":   {steer: steerCargo},
	"ctest":   {steer: steerCtest},
	"mvn":     {steer: steerMaven},
	"mvnw":    {steer: steerMaven},
	"gradle":  {steer: steerGradle},
	"gradlew": {steer: steerGradle},

	"node":    {restore: wire.NodePreload, signs: []string{"package.json"}},
	"python":  {restore: wire.PythonPath, signs: pythonSigns},
	"python3": {restore: wire.PythonPath, signs: pythonSigns},
	"pytest":  {restore: wire.PythonPath, isRunner: true},
	"uv":      {restore: wire.PythonPath, signs: pythonSigns},
	"poetry":  {restore: wire.PythonPath, signs: pythonSigns},

	// These write the paths of the programs that they find into a build folder, which outlives our links.
	"cmake": {},
	"meson": {},
}

// launcher is the shim for a tool that is started by its path, which is its first argument.
const launcher = "marker-watch-shim"

// errPlain says that a command is to run as it was given.
var errPlain = errors.New("the command is not steered")

// exitNotFound is a shell's code for a program that it cannot start.
const exitNotFound = 127

// Run does a shim's work and exits, if this process was started as one.
func Run() {
	name := filepath.Base(os.Args[0])
	_, isTool := tools[name]
	isLauncher := name == launcher && len(os.Args) > 1
	if !isTool && !isLauncher {
		return
	}
	env := environ.Current()
	folder := sessionFolder(os.Args[0], env)
	argv := append([]string{name}, os.Args[1:]...)
	if isLauncher {
		argv = os.Args[1:]
	}
	code, err := run(folder, argv, env)
	if err != nil {
		fmt.Fprintf(os.Stderr, "%s: %v\n", argv[0], err)
		code = exitNotFound
	}
	os.Exit(code)
}

// sessionFolder returns the folder of the link that started this process.
func sessionFolder(startedAs string, env environ.Env) string {
	for _, entry := range append([]string{filepath.Dir(startedAs)}, filepath.SplitList(env.Get("PATH"))...) {
		if isShimFolder(entry) {
			return filepath.Dir(entry)
		}
	}
	return ""
}

func isShimFolder(entry string) bool {
	parent := filepath.Base(filepath.Dir(entry))
	return filepath.Base(entry) == wire.ShimFolder && strings.HasPrefix(parent, wire.FolderPrefix)
}

func run(folder string, argv []string, env environ.Env) (int, error) {
	program := findProgram(argv[0], ".", env)
	if program == "" {
		return 0, errors.New("not found")
	}
	shimmed := tools[filepath.Base(argv[0])]
	switch {
	case folder == "":
	case shimmed.restore != nil:
		// A version manager's own shim may search PATH again, and must not find ours. The reporters put it back.
		env = wire.Shims(folder).From(shimmed.restore(folder).To(env))
	default:
		env = wire.PlainEnv(env, folder)
	}
	if shimmed.steer != nil && folder != "" {
		code, err := steer(shimmed, folder, program, argv[1:], env)
		if !errors.Is(err, errPlain) {
			return code, err
		}
	}
	err := syscall.Exec(program, append([]string{program}, argv[1:]...), env)
	if errors.Is(err, syscall.ENOEXEC) {
		err = syscall.Exec("/bin/sh", append([]string{"sh", program}, argv[1:]...), env)
	}
	return 0, err
}

func steer(shimmed tool, folder, program string, args []string, env environ.Env) (int, error) {
	c, err := newCall(folder, program, args, env)
	if err != nil {
		return 0, errPlain
	}
	code, err := shimmed.steer(c)
	if err == nil && c.hasBegun && !c.isCutOff {
		c.send(wire.Event{Kind: wire.End})
	}
	return code, err
}

// findProgram returns the file that a name or a path starts, leaving shims aside, or "".
func findProgram(name, dir string, env environ.Env) string {
	if strings.Contains(name, "/") {
		return executableOrNone(dir, name)
	}
	for _, entry := range filepath.SplitList(env.Get("PATH")) {
		if isShimFolder(entry) {
			continue
		}
		if entry == "" {
			entry = "."
		}
		program := executableOrNone(dir, entry+"/"+name)
		if program != "" {
			return program
		}
	}
	return ""
}

func executableOrNone(dir, program string) string {
	file := program
	if !filepath.IsAbs(program) {
		file = dir + "/" + program
	}
	info, err := os.Stat(file)
	if err != nil || info.IsDir() || info.Mode()&0o111 == 0 {
		return ""
	}
	return program
}
