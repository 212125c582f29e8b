package read

import (
	"fmt"
	"slices"

	"marker-watch-mcp/watcher/discover/internal/list"
	"marker-watch-mcp/watcher/discover/internal/tree"
)

func usualCargo(r *Reader, dir string) (entries []Entry) {
	flags := ""
	prepare := ""
	if workspace := r.CargoAt(dir).Workspace; workspace != nil {
		flags = " --workspace"
	}
	if r.LocksCargo(dir) {
		flags += " --locked"
	}
	if !r.MayWrite(dir, r.CargoTarget(dir)) {
		var folder string
		folder, prepare = tree.ScratchFolder("cargo")
		flags += " --target-dir " + folder
	}
	// With --tests alone, code outside the tests may use dev-dependencies, which a build refuses.
	// Benchmarks are left out, since many need a nightly compiler.
	for _, line := range []string{"cargo check%[1]s && cargo check --tests%[1]s", "cargo clippy%s", "cargo test%s"} {
		entries = append(entries, Entry{Line: fmt.Sprintf(line, flags), Prepare: prepare, Source: "Cargo.toml"})
	}
	// Clippy is a check only where the project shows that it heeds it.
	signs := r.Text(dir, "Cargo.toml", "Makefile", "justfile", "rust-toolchain.toml", "src/lib.rs", "src/main.rs")
	isHeeded := r.First(dir, "clippy.toml", ".clippy.toml") != "" || list.Mentions(signs, "clippy")
	if !isHeeded {
		entries = slices.Delete(entries, 1, 2)
	}
	return entries
}
