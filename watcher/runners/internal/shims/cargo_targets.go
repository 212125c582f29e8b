package shims

import (
	"encoding/json"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"marker-watch-mcp/watcher/disk"
	"marker-watch-mcp/watcher/runners/internal/wire"
)

// A cargoWorkspace is what "cargo metadata" says, for cargo test and nextest alike.
type cargoWorkspace struct {
	Packages []*cargoPackage
	Root     string `json:"workspace_root"`
}

type cargoPackage struct {
	Name         string
	Manifest     string `json:"manifest_path"`
	Targets      []*cargoTarget
	Dependencies []struct{ Name, Path string }
}

// A cargoTarget is a crate, whose tests make one binary.
type cargoTarget struct {
	Name   string
	Kind   []string
	Source string `json:"src_path"`

	owner *cargoPackage
	// file is Source from the root.
	file string
	// modules holds, for each path of modules that was looked for, its file from the root, or "".
	modules map[string]string
}

func readCargoWorkspace(c *call, toolchain, args []string) (*cargoWorkspace, error) {
	question := append(slices.Clone(toolchain), "metadata", "--no-deps", "--format-version=1")
	manifests, _ := takeOption(args, "--manifest-path")
	for _, manifest := range manifests {
		question = append(question, "--manifest-path", manifest)
	}
	printed, err := c.ask(question...)
	if err != nil {
		return nil, err
	}
	workspace := &cargoWorkspace{}
	err = json.Unmarshal(printed, workspace)
	if err != nil {
		return nil, err
	}
	for _, owner := range workspace.Packages {
		for _, target := range owner.Targets {
			target.owner = owner
			target.file = c.plan.FromRoot(target.Source)
			target.modules = map[string]string{}
		}
	}
	return workspace, nil
}

func (w *cargoWorkspace) targets() []*cargoTarget {
	var targets []*cargoTarget
	for _, owner := range w.Packages {
		targets = append(targets, owner.Targets...)
	}
	return targets
}

// kind returns "lib" for a library of any type, and otherwise "bin", "test", "bench", "example" or "custom-build".
func (t *cargoTarget) kind() string {
	for _, kind := range []string{"bin", "test", "bench", "example", "custom-build"} {
		if slices.Contains(t.Kind, kind) {
			return kind
		}
	}
	return "lib"
}

func (t *cargoTarget) crateName() string { return strings.ReplaceAll(t.Name, "-", "_") }

// identify returns the file and the name of a test that Rust calls "module::tests::name". The file is that of the
// innermost module that has one. Only the crate's own file tells apart the crates in tests/, which share modules.
func (t *cargoTarget) identify(test string) (file, name string) {
	parts := strings.Split(test, "::")
	file = t.file
	inFile := 0
	for depth := 1; depth < len(parts) && t.ownsFolder(); depth++ {
		found := t.moduleFile(path.Join(parts[:depth]...))
		if found != "" {
			file = found
			inFile = depth
		}
	}
	return file, strings.Join(parts[inFile:], wire.AfterSuite)
}

// ownsFolder reports whether the files beside the crate's own are its modules.
func (t *cargoTarget) ownsFolder() bool {
	return t.kind() == "lib" || path.Base(t.file) == "main.rs"
}

func (t *cargoTarget) moduleFile(module string) string {
	file, isKnown := t.modules[module]
	if isKnown {
		return file
	}
	for _, candidate := range []string{module + ".rs", module + "/mod.rs"} {
		_, err := os.Stat(filepath.Join(filepath.Dir(t.Source), candidate))
		if err == nil {
			file = path.Join(path.Dir(t.file), candidate)
		}
	}
	t.modules[module] = file
	return file
}

// modulePrefix returns what Rust's names of the tests in a file begin with, and whether the file may be the crate's.
func (t *cargoTarget) modulePrefix(file string) (string, bool) {
	if file == t.file {
		return "", true
	}
	module, isBelow := strings.CutPrefix(file, path.Dir(t.file)+"/")
	if !isBelow || !t.ownsFolder() {
		return "", false
	}
	module = strings.TrimSuffix(strings.TrimSuffix(module, ".rs"), "/mod")
	return strings.ReplaceAll(module, "/", "::") + "::", true
}

// related returns the crates that a change concerns: one in tests/ alone, or else all of the file's package and of
// the packages that depend on it.
func (w *cargoWorkspace) related(plan wire.Plan) map[*cargoTarget]bool {
	related := map[*cargoTarget]bool{}
	changed := map[string]bool{}
	for _, file := range plan.Changed {
		absolute := filepath.Join(plan.Root, file)
		isWorkspaces := filepath.Dir(absolute) == w.Root && strings.HasPrefix(path.Base(file), "Cargo.")
		var owner *cargoPackage
		for _, candidate := range w.Packages {
			changed[candidate.Name] = changed[candidate.Name] || isWorkspaces
			isNearer := owner == nil || len(candidate.Manifest) > len(owner.Manifest)
			if isNearer && disk.Contains(filepath.Dir(candidate.Manifest), absolute) {
				owner = candidate
			}
		}
		if owner == nil {
			continue
		}
		i := slices.IndexFunc(owner.Targets, func(t *cargoTarget) bool { return t.file == file && t.kind() == "test" })
		if i >= 0 {
			related[owner.Targets[i]] = true
		} else {
			changed[owner.Name] = true
		}
	}
	for hasGrown := true; hasGrown; {
		hasGrown = false
		for _, owner := range w.Packages {
			for _, dependency := range owner.Dependencies {
				if dependency.Path != "" && changed[dependency.Name] && !changed[owner.Name] {
					changed[owner.Name] = true
					hasGrown = true
				}
			}
		}
	}
	for _, target := range w.targets() {
		if changed[target.owner.Name] {
			related[target] = true
		}
	}
	return related
}

// A cargoCommand is a command line of cargo, taken apart.
type cargoCommand struct {
	// toolchain is rustup's "+nightly", or empty.
	toolchain []string
	// global holds the options before the subcommand, and options those after it.
	global     []string
	subcommand string
	options    []string
	// binaryArgs are those after "--".
	binaryArgs []string
}

func parseCargo(args []string) cargoCommand {
	var command cargoCommand
	if len(args) > 0 && strings.HasPrefix(args[0], "+") {
		command.toolchain = args[:1]
		args = args[1:]
	}
	i := 0
	for i < len(args) && strings.HasPrefix(args[i], "-") {
		if slices.Contains([]string{"--color", "--config", "-Z", "-C"}, args[i]) {
			i++
		}
		i++
	}
	if i >= len(args) {
		return command
	}
	command.global = args[:i]
	command.subcommand = args[i]
	command.options = args[i+1:]
	end := slices.Index(command.options, "--")
	if end >= 0 {
		command.binaryArgs = command.options[end+1:]
		command.options = command.options[:end]
	}
	return command
}

func (c cargoCommand) args() []string {
	args := slices.Concat(c.toolchain, c.global, []string{c.subcommand}, c.options)
	if len(c.binaryArgs) == 0 {
		return args
	}
	return slices.Concat(args, []string{"--"}, c.binaryArgs)
}

// builtFrom chooses among crates of one name, such as a package's library and its program. An executable has a file
// beside it that lists its sources, the crate's own first.
func (w *cargoWorkspace) builtFrom(executable string, candidates []*cargoTarget) *cargoTarget {
	if len(candidates) == 1 {
		return candidates[0]
	}
	sources, _ := os.ReadFile(executable + ".d")
	for _, target := range candidates {
		source := strings.ReplaceAll(strings.TrimPrefix(target.Source, w.Root+"/"), " ", `\ `)
		if strings.Contains(string(sources), ": "+source) {
			return target
		}
	}
	return candidates[0]
}
