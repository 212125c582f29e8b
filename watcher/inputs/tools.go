package inputs

import (
	"bufio"
	"context"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"marker-watch-mcp/watcher/disk"
	"marker-watch-mcp/watcher/environ"
)

const (
	// maxInterpreters bounds a chain of #! lines, as the kernel does.
	maxInterpreters = 4
	// versionWait is how long a toolchain has to report its version. Past it, the toolchain counts as changed.
	versionWait = 10 * time.Second
)

// Tools are what a check runs, apart from its sources: a sum for each program, version and folder of packages.
type Tools map[string]uint64

// Sum stands for all of them.
func (t Tools) Sum() (sum uint64) {
	for name, one := range t {
		sum += sumOf([3]uint64{sumText(name), one})
	}
	return sum
}

// Changed names one that differs from those of an earlier time, or returns "".
func (t Tools) Changed(earlier Tools) string {
	for _, name := range slices.Concat(slices.Sorted(maps.Keys(t)), slices.Sorted(maps.Keys(earlier))) {
		if t[name] != earlier[name] {
			return name
		}
	}
	return ""
}

// A toolchain can change while its program's file does not, as behind pyenv, rustup or GOTOOLCHAIN.
type toolchain struct {
	program string
	// version are the arguments that make it report. Each line that is a full path names a folder of its packages.
	version []string
	// users are programs that start it, with no #! line to show that.
	users string
}

// pythonReport lists where imports come from, the standard library aside. An editable install adds its own folder.
const pythonReport = `import sys
print(sys.version)
for path in sys.path:
    if path.endswith("-packages") or not path.startswith(sys.base_prefix + "/lib"):
        print(path)`

var toolchains = []toolchain{
	{"go", []string{"env", "-json", "GOVERSION", "GOFLAGS", "GOEXPERIMENT", "CGO_ENABLED", "GOOS", "GOARCH"},
		"golangci-lint gotestsum staticcheck"},
	{"rustc", []string{"--version"}, "cargo"},
	{"node", []string{"--version"}, "npm npx pnpm yarn"},
	{"python3", []string{"-B", "-c", pythonReport}, "pytest mypy pyright flake8 pylint"},
	{"java", []string{"-version"}, "mvn mvnw gradle gradlew"},
}

// is also takes python and python3.12 for python3.
func (t toolchain) is(path string) bool {
	const version = "0123456789."
	return strings.TrimRight(filepath.Base(path), version) == strings.TrimRight(t.program, version)
}

// A Probe looks at tools, at each once however many checks use it. It is safe for concurrent use.
type Probe struct {
	reports sync.Map // of func() report, by what is asked
}

type report struct {
	sum     uint64
	folders []string
}

// Tools looks at the programs that a check starts in dir, and at the packages that those use.
// It leaves out what a Snapshot of the check's scope has.
func (p *Probe) Tools(ctx context.Context, scope Scope, programs []string, dir string, env environ.Env) Tools {
	found := Tools{}
	var folders []string
	if virtualenv := env.Get("VIRTUAL_ENV"); filepath.IsAbs(virtualenv) {
		folders = append(folders, filepath.Clean(virtualenv))
	}
	for _, program := range programs {
		for _, path := range filesBehind(program, dir, env) {
			found[path] = sumProgram(path, scope)
			at := slices.IndexFunc(toolchains, func(t toolchain) bool { return t.is(path) })
			if at >= 0 {
				version := p.askVersion(ctx, path, toolchains[at].version, dir, env)
				found["the version of "+path] = version.sum
				folders = append(folders, slices.DeleteFunc(slices.Clone(version.folders), scope.isOwnCode)...)
			}
		}
	}
	slices.Sort(folders)
	for i, folder := range folders {
		isInsideAnother := slices.ContainsFunc(folders[:i], func(other string) bool { return disk.Contains(other, folder) })
		if !isInsideAnother && !scope.surelyHas(folder) {
			found[folder] = p.once(folder, func() report { return report{sum: sweep(ctx, folder, newWorkers()).sum} }).sum
		}
	}
	return found
}

// isOwnCode reports whether a folder of imports stands for the project's sources, and not for packages.
func (s Scope) isOwnCode(folder string) bool {
	resolved, _ := filepath.EvalSymlinks(folder)
	overlaps := disk.Contains(s.root, resolved) || disk.Contains(resolved, s.root)
	return overlaps && !strings.HasSuffix(folder, "-packages")
}

func (p *Probe) once(key string, ask func() report) report {
	first, _ := p.reports.LoadOrStore(key, sync.OnceValue(ask))
	return first.(func() report)()
}

// sumProgram goes by the bytes of a program in the project, which the check may build anew at each run.
func sumProgram(path string, scope Scope) uint64 {
	resolved, _ := filepath.EvalSymlinks(path)
	if resolved == "" || scope.surelyHas(resolved) {
		return 0
	}
	if disk.Contains(scope.root, resolved) {
		if data, err := disk.ReadBytes(resolved, maxFileBytes); err == nil {
			return sumText(string(data))
		}
	}
	stamp, _ := disk.StampOf(resolved)
	return sumOf([3]uint64{sumText(resolved), sumStamp(stamp)})
}

func (p *Probe) askVersion(ctx context.Context, path string, arguments []string, dir string, env environ.Env) report {
	return p.once(strings.Join(slices.Concat([]string{path, dir}, env), "\x00"), func() (found report) {
		ctx, cancel := context.WithTimeout(ctx, versionWait)
		defer cancel()
		command := exec.CommandContext(ctx, path, arguments...)
		command.Dir = dir
		command.Env = env
		command.WaitDelay = time.Second
		printed, _ := command.CombinedOutput()
		found.sum = sumText(string(printed))
		if ctx.Err() != nil {
			found.sum = uint64(time.Now().UnixNano())
		}
		for line := range strings.Lines(string(printed)) {
			if folder := strings.TrimSpace(line); filepath.IsAbs(folder) {
				found.folders = append(found.folders, filepath.Clean(folder))
			}
		}
		return found
	})
}

// filesBehind returns a program's file, its interpreters, and the toolchain that it starts.
func filesBehind(program, dir string, env environ.Env) (paths []string) {
	for path := lookPath(program, dir, env); path != "" && len(paths) <= maxInterpreters; {
		paths = append(paths, path)
		path = lookPath(interpreterOf(path), dir, env)
	}
	for _, t := range toolchains {
		isUser := slices.Contains(strings.Fields(t.users), filepath.Base(program))
		if !isUser || slices.ContainsFunc(paths, t.is) {
			continue
		}
		name := t.program
		if home := env.Get("JAVA_HOME"); name == "java" && home != "" {
			name = filepath.Join(home, "bin", name)
		}
		if path := lookPath(name, dir, env); path != "" {
			paths = append(paths, path)
		}
	}
	return paths
}

func lookPath(program, dir string, env environ.Env) string {
	candidates := []string{program}
	if !strings.Contains(program, "/") {
		candidates = nil
		for _, folder := range filepath.SplitList(env.Get("PATH")) {
			candidates = append(candidates, filepath.Join(folder, program))
		}
	}
	for _, path := range candidates {
		if !filepath.IsAbs(path) {
			path = filepath.Join(dir, path)
		}
		if stamp, _ := disk.StampOf(path); stamp.IsRegular() && stamp.IsExecutable() {
			return path
		}
	}
	return ""
}

// interpreterOf returns the program that a script's #! line names, also through env, or "".
func interpreterOf(path string) string {
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	first, _ := bufio.NewReaderSize(file, 256).ReadSlice('\n')
	line, isScript := strings.CutPrefix(string(first), "#!")
	if !isScript {
		return ""
	}
	for word := range strings.FieldsSeq(line) {
		if filepath.Base(word) != "env" && !strings.HasPrefix(word, "-") && !strings.Contains(word, "=") {
			return word
		}
	}
	return ""
}
