package follow

import (
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"marker-watch-mcp/watcher/discover/internal/argv"
	"marker-watch-mcp/watcher/discover/internal/list"
	"marker-watch-mcp/watcher/discover/internal/shell"
)

// useManager notes what a package manager needs, and keeps it from installing anything, itself included.
func (f *follower) useManager(c shell.Call) {
	manager := map[string]string{"npx": "npm", "bunx": "bun"}[c.Args[0]]
	if manager == "" {
		manager = c.Args[0]
	}
	f.require(f.NotOnPath(c.Args[0]))
	if manager == "pnpm" || manager == "yarn" {
		f.setEnv("COREPACK_ENABLE_NETWORK=0", "COREPACK_ENABLE_AUTO_PIN=0")
	}
	if manager == "pnpm" {
		// The prefix depends on pnpm's version. pnpm empties the last one for its scripts unless it is in capitals.
		f.setEnv("pnpm_config_verify_deps_before_run=false", "npm_config_verify_deps_before_run=false",
			"NPM_CONFIG_MANAGE_PACKAGE_MANAGER_VERSIONS=false")
	}
}

func followPackageManager(f *follower, c shell.Call) {
	manager := filepath.Base(c.Args[0])
	f.useManager(c)
	parsed := argv.ParseManagerCall(manager, c.Args[1:])
	flags := parsed.Flags
	rest := parsed.Rest
	f.onlyFlags(manager, flags, argv.ManagerFlags)
	c.Dir = shell.Resolve(c.Dir, argv.Value(flags, "-C --dir --prefix --cwd"))
	switch {
	case parsed.IsOwnCommand():
		f.refuse("it may install or publish")
	case parsed.IsBunCommand():
		f.runBunCommand(c.With(append([]string{"bun"}, rest...)))
	default:
		dirs, several := f.selectedPackages(c, flags)
		for _, dir := range dirs {
			inner := c.With(rest)
			inner.Dir = dir
			inner.Via = "npx"
			inner.FindsPackages = true
			switch {
			case parsed.Verb == "exec":
				f.run(inner)
			case f.runScripts(inner, manager) || several || slices.Contains(flags, "--if-present"):
			case manager == "npm" || (manager == "pnpm" && parsed.Verb != ""):
				f.refuse("there is no script %s", rest[0])
			default:
				f.run(inner)
			}
		}
	}
}

func (f *follower) runBunCommand(c shell.Call) {
	if c.Args[1] != "test" {
		f.refuse("bun %s is not known to be safe", c.Args[1])
		return
	}
	f.builtIn(c, "bun test", 2)
}

// runScripts follows the script that c names, or those that pnpm's /pattern/ does. It reports whether there was any.
func (f *follower) runScripts(c shell.Call, manager string) (found bool) {
	name := c.Args[0]
	if manager != "pnpm" || len(name) < 3 || name[0] != '/' || name[len(name)-1] != '/' {
		return f.runScript(c, name, c.Args[1:])
	}
	pattern, err := regexp.Compile(name[1 : len(name)-1])
	if err != nil {
		return false
	}
	for _, script := range slices.Sorted(maps.Keys(f.PackageAt(c.Dir).Scripts)) {
		if pattern.MatchString(script) {
			found = f.runScript(c, script, c.Args[1:])
		}
	}
	return found
}

// runScript follows a script with its pre and post scripts, and reports whether the package has it.
func (f *follower) runScript(c shell.Call, name string, arguments []string) bool {
	manifest := f.PackageAt(c.Dir)
	if manifest.Scripts[name] == nil {
		return false
	}
	c.Args = nil
	c.Via = ""
	c.FindsPackages = true
	f.shell(c, strings.Join(manifest.Scripts["pre"+name], " "))
	f.shell(c, strings.Join(manifest.Scripts[name], " ")+f.Spell(argv.WithoutDashes(arguments)))
	f.shell(c, strings.Join(manifest.Scripts["post"+name], " "))
	if manifest.HasDependencies() && f.Nearest(c.Dir, "node_modules") == "" && !f.UsesPlugAndPlay(c.Dir) {
		f.require("the dependencies are not installed: run `" + f.PackageManager(c.Dir) + " install`")
	}
	return true
}

func followNpx(f *follower, c shell.Call) {
	f.useManager(c)
	flags, rest := argv.CutFlags(c.Args[1:], "")
	f.onlyFlags(c.Args[0], flags, "--no-install --no --offline --bun")
	c.Via = "npx"
	c.FindsPackages = true
	f.runInstalled(c.With(rest))
}

// runInstalled takes the installed tool in place of a version that would be downloaded, as for npx eslint@9.
func (f *follower) runInstalled(c shell.Call) {
	if len(c.Args) > 0 && strings.Index(c.Args[0], "@") > 0 {
		name, _, _ := strings.Cut(c.Args[0], "@")
		c.Args = append([]string{name}, c.Args[1:]...)
		f.trace.IsRespelt = true
	}
	f.run(c)
}

// selectedPackages returns the folders in which a runner's flags make it run, and whether they chose among several.
func (f *follower) selectedPackages(c shell.Call, flags []string) (dirs []string, several bool) {
	root := f.WorkspaceRoot(c.Dir)
	filterFlags := "-F --filter --scope --workspace"
	if c.Args[0] == "npm" {
		filterFlags += " -w"
	}
	var filters []string
	for i := range flags {
		if argv.Find(flags[i:i+1], filterFlags) != "" {
			filters = append(filters, argv.Value(flags[i:], filterFlags))
		}
	}
	switch {
	case len(filters) > 0 || list.HasAny(flags, "-r --recursive --workspaces -ws"):
		dirs = slices.DeleteFunc(slices.Clone(f.WorkspaceMembers(root)), func(member string) bool {
			return !f.isSelected(c.Dir, member, filters)
		})
		if slices.Contains(flags, "--include-workspace-root") {
			dirs = append(dirs, root)
		}
		return dirs, true
	case list.HasAny(flags, "-w --workspace-root"):
		return []string{root}, false
	}
	return []string{c.Dir}, false
}

// isSelected errs towards yes: a filter that follows dependencies is taken to select every package.
func (f *follower) isSelected(dir, member string, filters []string) bool {
	name := f.PackageAt(member).Name
	selected := !slices.ContainsFunc(filters, func(filter string) bool { return !strings.HasPrefix(filter, "!") })
	for _, filter := range filters {
		if strings.Contains(filter, "[") {
			f.refuse("the filter %s selects only what has changed", filter)
		}
		glob, excludes := strings.CutPrefix(filter, "!")
		path, _ := filepath.Rel(dir, member)
		matches := glob == "*" || list.MatchesGlob(glob, name) || list.MatchesGlob(glob, filepath.Base(name)) ||
			list.MatchesGlob(filepath.Clean(strings.Trim(glob, "{}")), path)
		if excludes && matches {
			return false
		}
		selected = selected || (!excludes && (matches || strings.Contains(glob, "...")))
	}
	return selected
}
