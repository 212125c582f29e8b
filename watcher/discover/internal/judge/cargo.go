package judge

import (
	"cmp"
	"path/filepath"
	"strings"

	"marker-watch-mcp/watcher/discover/internal/argv"
	"marker-watch-mcp/watcher/discover/internal/list"
	"marker-watch-mcp/watcher/discover/internal/shell"
)

func cargoTools() []Tool {
	return []Tool{
		{name: "cargo check,cargo build", kind: Types, inspect: inspectCargo},
		{name: "cargo clippy", kind: Lint, inspect: inspectCargo},
		{name: "cargo fmt", kind: Lint, needs: "--check", formats: &formatter{}},
		{name: "cargo doc", kind: Lint, isSlow: true, inspect: inspectCargo},
		{name: "cargo test,cargo nextest run", kind: Test, refuses: "--ignored", env: "INSTA_UPDATE=no",
			inspect: inspectCargo},
	}
}

func inspectCargo(j *judging, w *Work) {
	if list.HasAny(w.Args, "--no-run") {
		w.Kind = Types
		j.coversPart(w, "it runs no test")
	}
	dir := w.Dir
	if manifest := argv.Value(w.Args, "--manifest-path"); manifest != "" {
		dir = filepath.Dir(shell.Resolve(w.Dir, manifest))
		j.coversPart(w, "it is for another crate")
	}
	workspace := j.CargoAt(dir).Workspace
	leavesMembersOut := workspace != nil && len(workspace.Members) > 0 && j.CargoAt(dir).Package != nil
	switch {
	case argv.Find(w.Args, "--target --config -Z --artifact-dir --lockfile-path") != "":
		j.refuse("it is for another system or configuration")
	case w.Kind != Test && argv.Find(w.Args, "-p --package") != "":
		j.coversPart(w, "it covers only a part of the project")
	case list.HasAny(list.WordsOf(argv.Value(w.Args, "--features -F")), list.OtherWords):
		j.refuse("its features ask for more than unit tests")
	case w.Kind != Test && leavesMembersOut && !j.InCI && !list.HasAny(w.Args, "--workspace --all"):
		j.add(w, "--workspace")
	}
	if j.LocksCargo(dir) {
		if !list.HasAny(w.Args, "--locked --frozen") {
			j.add(w, "--locked")
		}
		if !j.Exists(j.CargoRoot(dir), "Cargo.lock") {
			j.require("there is no Cargo.lock, and a run would add one: run `cargo generate-lockfile`")
		}
	}
	if strings.Contains(j.variable(w.Call, "RUSTFLAGS"), "instrument-coverage") {
		// Each program that is run would else leave a profile beside the sources.
		j.setEnv("LLVM_PROFILE_FILE=/dev/null")
		j.writes(w.Call, cmp.Or(w.Env.Get("LLVM_PROFILE_FILE"), "/dev/null"))
	}
	own, _ := w.Env.Lookup("CARGO_TARGET_DIR")
	j.writes(w.Call, cmp.Or(argv.Value(w.Args, "--target-dir"), own, j.CargoTarget(dir)))
}
