package finding

import (
	"cmp"
	"encoding/json"
	"maps"
	"path/filepath"
	"slices"
	"strings"
)

var denoFiles = []string{"deno.json", "deno.jsonc"}

func deno() *ecosystem {
	return &ecosystem{
		name: "deno", manifests: denoFiles, entries: denoTasks, usual: usualDeno,
		tools: []tool{
			{name: "deno task", follow: followDenoTask},
			{name: "deno check", kind: types, inspect: inspectDeno},
			{name: "deno lint", kind: lint, refuses: "--rules"},
			{name: "deno fmt", kind: lint, needs: "--check", formats: &formatter{}},
			{name: "deno test", kind: test, drops: "-u --clean", inspect: inspectDeno, writes: []output{
				{flags: "--junit-path"},
				{variable: "DENO_COVERAGE_DIR"},
			}},
		},
	}
}

type denoConfig struct {
	Tasks          map[string]denoTask
	Lock           json.RawMessage
	NodeModulesDir json.RawMessage
	Vendor         bool
}

// A denoTask is a command, or an object that holds one.
type denoTask struct {
	Command      string
	Dependencies []string
}

func (d *denoTask) UnmarshalJSON(text []byte) error {
	if json.Unmarshal(text, &d.Command) == nil {
		return nil
	}
	type plain denoTask
	return json.Unmarshal(text, (*plain)(d))
}

func (f *finder) denoAt(dir string) (name string, config *denoConfig) {
	name = cmp.Or(f.first(dir, denoFiles...), denoFiles[0])
	return name, cmp.Or(parse(f, filepath.Join(dir, name), fromJSONWithComments[denoConfig]), &denoConfig{})
}

func denoTasks(f *finder, dir string) (entries []entry) {
	source, config := f.denoAt(dir)
	for _, name := range slices.Sorted(maps.Keys(config.Tasks)) {
		entries = append(entries, entry{name: name, line: "deno task " + Quote(name), source: source + ": tasks." + name})
	}
	return entries
}

func usualDeno(f *finder, dir string) []entry {
	// Beside package.json, the file may only serve to publish.
	if f.Exists(dir, "package.json") {
		return nil
	}
	source, _ := f.denoAt(dir)
	entries := []entry{{line: "deno check .", source: source}}
	if !f.ci.isWhole {
		entries = append(entries, entry{line: "deno lint", source: source})
	}
	if f.holds(dir, func(name string) bool { return mentions(name, "_test. .test.") || hasPrefixIn("test.", name) }) {
		entries = append(entries, entry{line: "deno test", source: source})
	}
	return entries
}

func followDenoTask(t *trace, c call) {
	t.require(t.notOnPath("deno"))
	flags, rest := cutFlags(c.args[2:], "")
	t.onlyFlags("deno task", flags, "-q --quiet")
	_, config := t.denoAt(c.dir)
	if len(rest) == 0 {
		return
	}
	task, isKnown := config.Tasks[rest[0]]
	if !isKnown && !t.runScript(c, rest[0], rest[1:]) {
		t.refuse("there is no task %s", rest[0])
	}
	for _, name := range task.Dependencies {
		t.run(c.with([]string{"deno", "task", name}))
	}
	if task.Command != "" {
		t.shell(c.with(nil), task.Command+t.spell(rest[1:]))
	}
}

// inspectDeno judges what deno writes when it resolves imports, and its folder for coverage.
func inspectDeno(t *trace, w *work) {
	dir := cmp.Or(t.nearest(w.dir, "deno.lock"), t.nearest(w.dir, denoFiles...), w.dir)
	_, config := t.denoAt(dir)
	keepsLock := string(config.Lock) == "false" || findFlag(w.args, "--frozen --no-lock") != ""
	switch {
	case keepsLock:
	case t.Exists(dir, "deno.lock") || strings.ContainsAny(string(config.Lock), `"`) || findFlag(w.args, "--lock") != "":
		t.add(w, "--frozen")
	case !t.mayWrite(dir, "deno.lock"):
		t.add(w, "--no-lock")
	}
	if config.Vendor || findFlag(w.args, "--vendor") != "" {
		t.writes(call{dir: dir}, "vendor")
	}
	if mentions(string(config.NodeModulesDir), "auto true") || findFlag(w.args, "--node-modules-dir") != "" {
		t.writes(call{dir: dir}, "node_modules")
	}
	for _, word := range w.args {
		flag, folder, _ := strings.Cut(word, "=")
		if flag == "--coverage" && !t.mayWrite(w.dir, cmp.Or(folder, "coverage")) {
			t.drop(w, "--coverage")
			break
		}
	}
}
