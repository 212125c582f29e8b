package finding

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

func cargo() *ecosystem {
	return &ecosystem{
		name: "cargo", manifests: []string{"Cargo.toml"}, usual: usualCargo, locate: locateCargo,
		needsService: func(f *finder, dir string) bool {
			return mentions(f.textOfParts(dir, "Cargo.toml"), "testcontainers")
		},
		tools: []tool{
			{name: "cargo check,cargo build", kind: types, inspect: inspectCargo},
			{name: "cargo clippy", kind: lint, inspect: inspectCargo},
			{name: "cargo fmt", kind: lint, needs: "--check", formats: &formatter{}},
			{name: "cargo doc", kind: lint, isSlow: true, inspect: inspectCargo},
			{name: "cargo", follow: followToolchain},
			{name: "cargo test,cargo nextest run", kind: test, refuses: "--no-run --ignored", env: "INSTA_UPDATE=no",
				inspect: inspectCargo},
		},
	}
}

type cargoManifest struct {
	Package   *struct{}
	Workspace *struct{ Members []string }
}

func (f *finder) cargoAt(dir string) *cargoManifest {
	return cmp.Or(parse(f, filepath.Join(dir, "Cargo.toml"), fromTOML[cargoManifest]), &cargoManifest{})
}

// cargoRoot returns the folder that holds Cargo.lock and target.
func (f *finder) cargoRoot(dir string) string {
	for at := range f.upwards(dir) {
		if f.cargoAt(at).Workspace != nil {
			return at
		}
	}
	return dir
}

func usualCargo(f *finder, dir string) (entries []entry) {
	flags, prepare := "", ""
	if workspace := f.cargoAt(dir).Workspace; workspace != nil {
		flags = " --workspace"
	}
	if f.locksCargo(dir) {
		flags += " --locked"
	}
	if !f.mayWrite(dir, f.cargoTarget(dir)) {
		var folder string
		folder, prepare = scratchFolder("cargo")
		flags += " --target-dir " + folder
	}
	// With --tests alone, code outside the tests may use dev-dependencies, which a build refuses.
	// Benchmarks are left out, since many need a nightly compiler.
	for _, line := range []string{"cargo check%[1]s && cargo check --tests%[1]s", "cargo clippy%s", "cargo test%s"} {
		entries = append(entries, entry{line: fmt.Sprintf(line, flags), prepare: prepare, source: "Cargo.toml"})
	}
	// Clippy is a check only where the project shows that it heeds it.
	signs := f.text(dir, "Cargo.toml", "Makefile", "justfile", "rust-toolchain.toml", "src/lib.rs", "src/main.rs")
	isHeeded := f.first(dir, "clippy.toml", ".clippy.toml") != "" || mentions(signs, "clippy")
	if !isHeeded {
		entries = slices.Delete(entries, 1, 2)
	}
	return entries
}

// locksCargo reports whether a run must keep Cargo.lock as it is.
func (f *finder) locksCargo(dir string) bool {
	lock := filepath.Join(f.cargoRoot(dir), "Cargo.lock")
	return !f.mayWrite(dir, lock) && (f.inCheckout || f.Exists(lock))
}

// cargoTarget returns where the project has cargo build. A folder that the user gives to every project is a cache.
func (f *finder) cargoTarget(dir string) string {
	if f.Getenv("CARGO_TARGET_DIR") != "" {
		return "/dev/null"
	}
	for at := range f.upwards(dir) {
		if name := f.first(at, ".cargo/config", ".cargo/config.toml"); name != "" {
			if values := f.valuesOf(f.configFileAt(filepath.Join(at, name)), "target-dir"); len(values) > 0 {
				return resolve(at, values[0])
			}
		}
	}
	return filepath.Join(f.cargoRoot(dir), "target")
}

// followToolchain takes the installed tool chain for a released one that a command names, as in cargo +stable.
func followToolchain(t *trace, c call) {
	if len(c.args) < 3 || !strings.HasPrefix(c.args[1], "+") || t.isOtherToolchain(c.dir, c.args[1]) {
		t.refuseFor(notKnown)
		return
	}
	t.mended = true
	t.run(c.with(append([]string{"cargo"}, c.args[2:]...)))
}

func inspectCargo(t *trace, w *work) {
	dir := w.dir
	if manifest := flagValue(w.args, "--manifest-path"); manifest != "" {
		dir = filepath.Dir(resolve(w.dir, manifest))
		t.coversPart(w, "it is for another crate")
	}
	workspace := t.cargoAt(dir).Workspace
	leavesMembersOut := workspace != nil && len(workspace.Members) > 0 && t.cargoAt(dir).Package != nil
	switch {
	case findFlag(w.args, "--target --config -Z --artifact-dir --lockfile-path") != "":
		t.refuse("it is for another system or configuration")
	case w.kind != test && findFlag(w.args, "-p --package") != "":
		t.coversPart(w, "it covers only a part of the project")
	case hasAny(wordsOf(flagValue(w.args, "--features -F")), otherWords):
		t.refuse("its features ask for more than unit tests")
	case w.kind != test && leavesMembersOut && !t.followsCI && !hasAny(w.args, "--workspace --all"):
		t.add(w, "--workspace")
	}
	if t.locksCargo(dir) {
		if !hasAny(w.args, "--locked --frozen") {
			t.add(w, "--locked")
		}
		if !t.Exists(t.cargoRoot(dir), "Cargo.lock") {
			t.require("there is no Cargo.lock, and a run would add one: run `cargo generate-lockfile`")
		}
	}
	own, _ := w.env.Lookup("CARGO_TARGET_DIR")
	t.writes(w.call, cmp.Or(flagValue(w.args, "--target-dir"), own, t.cargoTarget(dir)))
}

func locateCargo(f *finder, c call) location {
	// RUSTUP_AUTO_INSTALL keeps rustup from downloading the tool chain that a project pins.
	found := location{command: "cargo", env: []string{"RUSTUP_AUTO_INSTALL=0"}, missing: f.notOnPath("cargo")}
	if found.missing == "" && len(c.args) > 1 && inList("clippy fmt nextest", c.args[1]) {
		found.missing = f.notOnPath("cargo-" + c.args[1])
	}
	return found
}
