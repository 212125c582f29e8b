package finding

import (
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"marker-watch-mcp/watcher/discover/internal/yamlfile"
	"marker-watch-mcp/watcher/disk"
)

// maxMemberFolders bounds the folders that one workspace glob looks at.
const maxMemberFolders = 2000

// workspaceGlobs is package.json's workspaces: a list, or an object that holds one.
type workspaceGlobs []string

func (w *workspaceGlobs) UnmarshalJSON(text []byte) error {
	var object struct{ Packages []string }
	if json.Unmarshal(text, &object) == nil {
		*w = object.Packages
		return nil
	}
	return json.Unmarshal(text, (*[]string)(w))
}

func fromYAML[T any](text []byte, into *T) error { return yamlfile.Decode(text, into) }

func matchesGlob(pattern, name string) bool {
	matched, _ := doublestar.Match(pattern, name)
	return matched
}

// workspaceMembers returns the packages of the workspace whose root is dir.
func (f *finder) workspaceMembers(dir string) []string {
	return remember(f, "members of "+dir, func() []string {
		globs := f.packageAt(dir).Workspaces
		path := filepath.Join(dir, "pnpm-workspace.yaml")
		if pnpm := parse(f, path, fromYAML[struct{ Packages []string }]); pnpm != nil {
			globs = pnpm.Packages
		}
		return f.expandMembers(dir, globs, "package.json")
	})
}

// expandMembers returns the folders below dir that match a glob, match none that begins with !, and hold the manifest.
func (f *finder) expandMembers(dir string, globs []string, manifest string) (members []string) {
	for _, glob := range globs {
		if excluded, excludes := strings.CutPrefix(glob, "!"); excludes {
			members = slices.DeleteFunc(members, func(member string) bool {
				return matchesGlob(filepath.Clean(excluded), member[len(dir)+1:])
			})
			continue
		}
		glob = filepath.Clean(glob)
		base, _ := doublestar.SplitPattern(glob)
		queue := []string{filepath.Join(dir, base)}
		for i := 0; i < len(queue) && disk.Contains(dir, queue[i]); i++ {
			if i == maxMemberFolders {
				f.problem(filepath.Join(dir, manifest), fmt.Errorf("%s spans more than %d folders", glob, i))
				break
			}
			name, _ := filepath.Rel(dir, queue[i])
			isMember := name != "." && matchesGlob(glob, name) && slices.Contains(f.List(queue[i]), manifest)
			if isMember && !slices.Contains(members, queue[i]) {
				members = append(members, queue[i])
			}
			if i == 0 || strings.Contains(glob, "**") || strings.Count(name, "/") < strings.Count(glob, "/") {
				queue = append(queue, slices.DeleteFunc(f.subfolders(queue[i]), f.isIgnored)...)
			}
		}
	}
	return members
}

// workspaceRoot returns the nearest folder, at or above dir, that has members, or else dir.
func (f *finder) workspaceRoot(dir string) string {
	for at := range f.upwards(dir) {
		if len(f.workspaceMembers(at)) > 0 {
			return at
		}
	}
	return dir
}

// workspaceScripts offers one command for a script that several packages have.
func (f *finder) workspaceScripts(dir string) (entries []entry) {
	counts := map[string]int{}
	for _, member := range f.workspaceMembers(dir) {
		for name := range f.packageAt(member).Scripts {
			counts[name]++
		}
	}
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		if counts[name] >= 2 && name != "build" && f.packageAt(dir).Scripts[name] == nil {
			entries = append(entries, f.workspaceScript(dir, name)...)
		}
	}
	return entries
}

// workspaceScript returns the one command, if there is one, that runs a script in every package that has it.
func (f *finder) workspaceScript(dir, name string) []entry {
	var line string
	switch manager := f.packageManager(dir); {
	case f.turboAt(dir).task("", name) != nil:
		line = locateNodeTool(f, call{dir: dir, args: []string{"turbo"}}).command + " run %s"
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
	return []entry{{name: name, line: fmt.Sprintf(line, Quote(name)), source: source}}
}

// selectedPackages returns the folders in which a runner's flags make it run, and whether they chose among several.
func (t *trace) selectedPackages(c call, flags []string) (dirs []string, several bool) {
	root := t.workspaceRoot(c.dir)
	filterFlags := "-F --filter --scope --workspace"
	if c.args[0] == "npm" {
		filterFlags += " -w"
	}
	var filters []string
	for i := range flags {
		if findFlag(flags[i:i+1], filterFlags) != "" {
			filters = append(filters, flagValue(flags[i:], filterFlags))
		}
	}
	switch {
	case len(filters) > 0 || hasAny(flags, "-r --recursive --workspaces -ws"):
		dirs = slices.DeleteFunc(slices.Clone(t.workspaceMembers(root)), func(member string) bool {
			return !t.isSelected(c.dir, member, filters)
		})
		if slices.Contains(flags, "--include-workspace-root") {
			dirs = append(dirs, root)
		}
		return dirs, true
	case hasAny(flags, "-w --workspace-root"):
		return []string{root}, false
	}
	return []string{c.dir}, false
}

// isSelected errs towards yes: a filter that follows dependencies is taken to select every package.
func (t *trace) isSelected(dir, member string, filters []string) bool {
	name := t.packageAt(member).Name
	selected := !slices.ContainsFunc(filters, func(filter string) bool { return !strings.HasPrefix(filter, "!") })
	for _, filter := range filters {
		if strings.Contains(filter, "[") {
			t.refuse("the filter %s selects only what has changed", filter)
		}
		glob, excludes := strings.CutPrefix(filter, "!")
		path, _ := filepath.Rel(dir, member)
		matches := glob == "*" || matchesGlob(glob, name) || matchesGlob(glob, filepath.Base(name)) ||
			matchesGlob(filepath.Clean(strings.Trim(glob, "{}")), path)
		if excludes && matches {
			return false
		}
		selected = selected || !excludes && (matches || strings.Contains(glob, "..."))
	}
	return selected
}

func followLerna(t *trace, c call) {
	t.onlyFlags("lerna", c.args, "--scope --stream --parallel --concurrency --no-bail --")
	t.require(locateNodeTool(t.finder, c).missing)
	// Lerna keeps results in nx's cache, by inputs that are not read here.
	t.setEnv("NX_SKIP_NX_CACHE=true")
	words := operands(c.args[2:], "--scope --concurrency")
	dirs, _ := t.selectedPackages(c, append([]string{"-r"}, c.args...))
	for _, dir := range dirs {
		if c.dir = dir; len(words) > 0 {
			t.runScript(c, words[0], words[1:])
		}
	}
}
