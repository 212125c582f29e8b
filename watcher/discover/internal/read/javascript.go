package read

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"marker-watch-mcp/watcher/discover/internal/list"
	"marker-watch-mcp/watcher/discover/internal/shell"
	"marker-watch-mcp/watcher/discover/internal/tree"
)

func packageScripts(r *Reader, dir string) (entries []Entry) {
	manager := r.PackageManager(dir)
	for _, name := range slices.Sorted(maps.Keys(r.PackageAt(dir).Scripts)) {
		line := manager + " run " + shell.Quote(name)
		if name == "test" && manager != "bun" {
			line = manager + " test"
		}
		own := Entry{Name: name, Line: line, Source: "package.json: scripts." + name}
		entries = append(entries, own)
		// What turbo hands to every package can be undone for all at once, and so stay one check.
		body := strings.Join(r.PackageAt(dir).Scripts[name], " ")
		if _, handed, _ := strings.Cut(body, " -- "); strings.HasPrefix(body, "turbo ") && list.Has(handed, "--cache") {
			if manager == "npm" {
				own.Line += " --"
			}
			own.Line += " --no-cache"
			entries = append(entries, own)
		}
	}
	return append(entries, r.workspaceScripts(dir)...)
}

// workspaceScripts offers one command for a script that several packages have.
func (r *Reader) workspaceScripts(dir string) (entries []Entry) {
	counts := map[string]int{}
	for _, member := range r.WorkspaceMembers(dir) {
		for name := range r.PackageAt(member).Scripts {
			counts[name]++
		}
	}
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		if counts[name] >= 2 && name != "build" && r.PackageAt(dir).Scripts[name] == nil {
			entries = append(entries, r.WorkspaceScript(dir, name)...)
		}
	}
	return entries
}

// WorkspaceScript returns the one command, if there is one, that runs a script in every package that has it.
func (r *Reader) WorkspaceScript(dir, name string) []Entry {
	var line string
	switch manager := r.PackageManager(dir); {
	case r.TurboAt(dir).Task("", name) != nil:
		line = tree.LocateNodeTool(r.Project, shell.Call{Dir: dir, Args: []string{"turbo"}}).Command + " run %s"
	case manager == "pnpm":
		line = "pnpm -r run %s"
	case manager == "npm":
		line = "npm run %s --workspaces --if-present"
	case manager == "bun":
		line = "bun run --filter '*' %s"
	default:
		// Yarn's command differs by version, so each package gets a check of its own.
		return nil
	}
	source := "package.json: the workspaces' scripts." + name
	return []Entry{{Name: name, Line: fmt.Sprintf(line, shell.Quote(name)), Source: source}}
}

func usualJavaScript(r *Reader, dir string) (entries []Entry) {
	offer := func(source, program, arguments string) {
		if source != "" {
			line := tree.LocateNodeTool(r.Project, shell.Call{Dir: dir, Args: []string{program}}).Command + arguments
			entries = append(entries, Entry{Line: line, Source: source})
		}
	}
	entries = usualTypeScript(r, dir)
	if r.Declares(dir, "eslint") {
		offer(r.Starting(dir, "eslint.config.", ".eslintrc"), "eslint", " .")
	}
	if r.Declares(dir, "@biomejs/biome") {
		offer(r.First(dir, "biome.json", "biome.jsonc"), "biome", " lint .")
	}
	switch manifest := r.PackageAt(dir); {
	case !manifest.Uses("vitest") && !manifest.Uses("jest") && r.PackageManager(dir) != "bun":
	case !r.Holds(dir, tree.IsNodeTest):
	case manifest.Uses("vitest"):
		offer("package.json: vitest", "vitest", " run")
	case manifest.Uses("jest"):
		offer("package.json: jest", "jest", "")
	case manifest.Scripts["test"] == nil && !manifest.Uses("@playwright/test"):
		entries = append(entries, Entry{Line: "bun test", Source: "package.json"})
	}
	return entries
}

func usualTypeScript(r *Reader, dir string) (entries []Entry) {
	manifest := r.PackageAt(dir)
	// These frameworks have file types, or generated types, that plain tsc does not know.
	needsOwnChecker := slices.ContainsFunc([]string{"svelte", "astro", "nuxt"}, manifest.Uses)
	if !r.Exists(dir, "tsconfig.json") || needsOwnChecker {
		return nil
	}
	command := func(program string) string {
		return tree.LocateNodeTool(r.Project, shell.Call{Dir: dir, Args: []string{program}}).Command
	}
	tsc := command("tsc")
	if r.Declares(dir, "vue-tsc") {
		tsc = command("vue-tsc")
	} else if r.Exists(dir, "package.json") && !r.Declares(dir, "typescript") &&
		r.Nearest(dir, "node_modules/.bin/tsc") == "" {
		return nil
	}
	projects := r.WithReferences(filepath.Join(dir, "tsconfig.json"))
	offered := checkWithoutEmit(dir, tsc, projects)
	if len(projects) > 1 {
		offered.Better = &Entry{Line: tsc + " -b", Source: "tsconfig.json: references"}
	}
	if strings.Contains(r.Text(dir, "node_modules/next/dist/bin/next"), "typegen") && r.MayWrite(dir, "next-env.d.ts") {
		line := command("next") + " typegen && " + tsc + " --noEmit"
		offered.Better = &Entry{Line: line, Source: "tsconfig.json"}
	}
	return []Entry{offered}
}

// checkWithoutEmit returns the command that checks a tsconfig, or else each of its references. It may be empty.
func checkWithoutEmit(dir, tsc string, projects []*tree.TypeScriptProject) Entry {
	var lines []string
	for i, project := range projects {
		name, _ := filepath.Rel(dir, project.Path)
		switch {
		case project.ChecksNothing():
		case i == 0:
			return Entry{Line: tsc + " --noEmit", Source: "tsconfig.json"}
		case len(project.References) > 0:
			// Such a project can be checked only after its references have emitted.
			return Entry{}
		default:
			lines = append(lines, tsc+" --noEmit -p "+shell.Quote(name))
		}
	}
	return Entry{Line: strings.Join(lines, " && "), Source: "tsconfig.json: references"}
}

func denoTasks(r *Reader, dir string) (entries []Entry) {
	source, config := r.DenoAt(dir)
	for _, name := range slices.Sorted(maps.Keys(config.Tasks)) {
		line := "deno task " + shell.Quote(name)
		entries = append(entries, Entry{Name: name, Line: line, Source: source + ": tasks." + name})
	}
	return entries
}

func usualDeno(r *Reader, dir string) []Entry {
	// Beside package.json, the file may only serve to publish.
	if r.Exists(dir, "package.json") {
		return nil
	}
	source, _ := r.DenoAt(dir)
	entries := []Entry{{Line: "deno check .", Source: source}}
	if !r.CI.IsWhole {
		entries = append(entries, Entry{Line: "deno lint", Source: source})
	}
	isTest := func(name string) bool {
		return list.Mentions(name, "_test. .test.") || strings.HasPrefix(name, "test.")
	}
	if r.Holds(dir, isTest) {
		entries = append(entries, Entry{Line: "deno test", Source: source})
	}
	return entries
}
