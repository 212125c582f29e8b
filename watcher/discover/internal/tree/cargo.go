package tree

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"

	"marker-watch-mcp/watcher/discover/internal/list"
	"marker-watch-mcp/watcher/discover/internal/shell"
)

type CargoManifest struct {
	Package   *struct{}
	Workspace *struct{ Members []string }
}

// CargoAt returns an empty manifest for a folder that has none, or a broken one.
func (p *Project) CargoAt(dir string) *CargoManifest {
	return cmp.Or(Parse(p, filepath.Join(dir, "Cargo.toml"), FromTOML[CargoManifest]), &CargoManifest{})
}

// CargoRoot returns the folder that holds Cargo.lock and target.
func (p *Project) CargoRoot(dir string) string {
	for at := range p.Upwards(dir) {
		if p.CargoAt(at).Workspace != nil {
			return at
		}
	}
	return dir
}

// LocksCargo reports whether a run must keep Cargo.lock as it is.
func (p *Project) LocksCargo(dir string) bool {
	lock := filepath.Join(p.CargoRoot(dir), "Cargo.lock")
	return !p.MayWrite(dir, lock) && (p.InCheckout || p.Exists(lock))
}

// CargoTarget returns where the project has cargo build. A folder that the user gives to every project is a cache.
func (p *Project) CargoTarget(dir string) string {
	if p.Getenv("CARGO_TARGET_DIR") != "" {
		return "/dev/null"
	}
	for at := range p.Upwards(dir) {
		if name := p.First(at, ".cargo/config", ".cargo/config.toml"); name != "" {
			if values := p.ValuesOf(p.ConfigFileAt(filepath.Join(at, name)), "target-dir"); len(values) > 0 {
				return shell.Resolve(at, values[0])
			}
		}
	}
	return filepath.Join(p.CargoRoot(dir), "target")
}

func locateCargo(p *Project, c shell.Call) Location {
	// RUSTUP_AUTO_INSTALL keeps rustup from downloading the tool chain that a project pins.
	found := Location{Command: "cargo", Env: []string{"RUSTUP_AUTO_INSTALL=0"}, Missing: p.NotOnPath("cargo")}
	if found.Missing == "" && len(c.Args) > 1 && list.Has("clippy fmt nextest", c.Args[1]) {
		found.Missing = p.NotOnPath("cargo-" + c.Args[1])
	}
	return found
}

// IsOtherToolchain reports whether text names an unreleased Rust that the project does not pin.
func (p *Project) IsOtherToolchain(dir, text string) bool {
	names := []string{"rust-toolchain", "rust-toolchain.toml"}
	at := p.Nearest(dir, names...)
	return list.Mentions(text, "nightly beta miri") && (at == "" || !list.Mentions(p.Text(at, names...), "nightly beta"))
}

func cargoTestsNeedService(p *Project, dir string) bool {
	return list.Mentions(p.TextOfParts(dir, "Cargo.toml"), "testcontainers")
}

// A cargoConfig is .cargo/config.toml. An alias is a string or a list of words, which the TOML library has as `any`.
type cargoConfig struct{ Alias map[string]any }

// CargoAlias returns the words that the project's settings give to a subcommand, or nil.
func (p *Project) CargoAlias(dir, name string) (words []string) {
	for at := range p.Upwards(dir) {
		file := cmp.Or(p.First(at, ".cargo/config"), ".cargo/config.toml")
		config := cmp.Or(Parse(p, filepath.Join(at, file), FromTOML[cargoConfig]), &cargoConfig{})
		switch alias := config.Alias[name].(type) {
		case string:
			return strings.Fields(alias)
		case []any:
			for _, word := range alias {
				words = append(words, fmt.Sprint(word))
			}
			return words
		}
	}
	return nil
}
