package finding

// The rule of safety. A step is taken only if each place that it writes or deletes
//
//   - can be worked out,
//   - lies inside the checkout, once links and .. are followed, and in no other checkout,
//   - holds no file that git tracks, and
//   - is ignored by git, with all that it holds.
//
// A temporary folder and a tool's cache need not be ignored. Outside a checkout git cannot say
// what is a product, so only a name that tools alone use, such as dist, counts as ignored.

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"marker-watch-mcp/watcher/disk"
	"marker-watch-mcp/watcher/environ"
)

const (
	// maxLinks bounds the symbolic links in one path, as the system does.
	maxLinks = 40
	// maxMatches bounds the places that one glob names.
	maxMatches = 2000

	// toolProducts are names and endings that only tools give to files and folders.
	toolProducts = `dist build target _build coverage htmlcov .coverage .nyc_output .next .nuxt .output .astro .svelte-kit
		.react-router .turbo .tap .task .gradle .cache __pycache__ .pytest_cache .mypy_cache next-env.d.ts
		.o .a .d .so .pyc .out .tsbuildinfo`
	globLetters = "*?[{"
)

// A fault says why a place must not be written. The zero value is no fault.
type fault struct {
	// problem follows the name of the place, as in "docs, which holds tracked files".
	problem string
	// remedy is set where the user has a better one than to name the command in the project file.
	remedy string
}

var (
	unreadable = fault{problem: "cannot be worked out"}
	outside    = fault{problem: "is outside the project"}
	notIgnored = fault{problem: "git does not ignore", remedy: "add that to .gitignore"}
)

// mayWrite reports whether the rule allows a write at a path, which may be a glob, from dir.
func (f *finder) mayWrite(dir, path string) bool { return f.faultOf(dir, path) == fault{} }

// faultOf applies the rule to a path, which may be a glob, from dir.
func (f *finder) faultOf(dir, path string) fault {
	switch {
	case path == "" || strings.Contains(path, computed):
		return unreadable
	case inList("/dev/null /dev/stdout /dev/stderr", path) || f.isTemporary(path):
		return fault{}
	case strings.ContainsAny(path, globLetters):
		return f.faultOfGlob(dir, path)
	}
	return f.faultOfName(dir, path)
}

func (f *finder) faultOfName(dir, name string) fault {
	if !filepath.IsAbs(name) {
		// Join would take a .. before the link to its left is followed.
		name = dir + "/" + name
	}
	return remember(f, "fault of "+name, func() fault {
		path := followLinks(name)
		f.Track(func(environ.Env) bool { return followLinks(name) != path })
		// Several checkouts may share their packages through a link, and with them that cache.
		if f.isCache(name) && !disk.Contains(f.top, path) && strings.Contains(path, "/node_modules/.") {
			return fault{}
		}
		return f.faultOfRealPath(path)
	})
}

func (f *finder) faultOfRealPath(path string) fault {
	switch {
	case path == "":
		return unreadable
	case !disk.Contains(f.top, path):
		return outside
	case path == f.top:
		return fault{problem: "holds the sources"}
	}
	for at := range f.upwards(path) {
		if filepath.Base(at) == ".git" || (at != f.top && f.Exists(at, ".git")) {
			return fault{problem: "belongs to a git repository"}
		}
	}
	isTracked, err := f.holdsTracked(path)
	switch {
	case err != nil:
		return fault{problem: "may hold tracked files, since git cannot list them", remedy: "see what `git status` says"}
	case isTracked && f.IsFolder(path):
		return fault{problem: "holds tracked files"}
	case isTracked:
		return fault{problem: "git tracks"}
	case f.isCache(path) || f.isWhollyIgnored(path):
		return fault{}
	case !f.inCheckout && f.isNamedAsOneOf(toolProducts, path):
		return fault{}
	}
	return notIgnored
}

// faultOfGlob judges all that a glob names now, and a name that it could come to match.
func (f *finder) faultOfGlob(dir, glob string) fault {
	at := strings.LastIndexByte(glob[:strings.IndexAny(glob, globLetters)], '/') + 1
	base := cmp.Or(glob[:at], ".")
	rest := glob[at:]
	if strings.Contains(rest, "..") || (strings.Contains(rest, "{") && strings.Contains(rest, "/")) {
		return unreadable
	}
	if baseFault := f.faultOfName(dir, base); baseFault != (fault{}) {
		if strings.Contains(rest, "**") || strings.ContainsAny(rest, "[{") {
			return baseFault
		}
		sample := strings.NewReplacer("*", "any", "?", "x").Replace(glob)
		// A glob for folders, as in packages/*/dist, names only those that there are.
		if found := f.faultOfName(dir, sample); found != (fault{}) && !strings.Contains(rest, "/") {
			return found
		}
	}
	matches := []string{resolve(dir, base)}
	for part := range strings.SplitSeq(strings.TrimSuffix(rest, "/"), "/") {
		if part == "**" {
			break
		}
		matches = f.matchesIn(matches, part)
		if len(matches) > maxMatches {
			return unreadable
		}
	}
	for _, match := range matches {
		if found := f.faultOfName(dir, match); found != (fault{}) {
			return found
		}
	}
	return fault{}
}

// matchesIn returns what one part of a glob names in some folders.
func (f *finder) matchesIn(folders []string, part string) (matches []string) {
	for _, folder := range folders {
		for _, name := range f.List(folder) {
			name = strings.TrimSuffix(name, "/")
			if name == part || matchesGlob(part, name) {
				matches = append(matches, filepath.Join(folder, name))
			}
		}
	}
	return matches
}

// followLinks returns the place that the system would reach by an absolute path, even where
// that does not exist yet. It returns "" for a loop.
func followLinks(path string) string {
	reached := "/"
	parts := strings.Split(path, "/")
	for links := 0; len(parts) > 0; {
		next := filepath.Join(reached, parts[0])
		parts = parts[1:]
		target, err := os.Readlink(next)
		if err != nil {
			reached = next
			continue
		}
		links++
		if links > maxLinks {
			return ""
		}
		if filepath.IsAbs(target) {
			reached = "/"
		}
		parts = append(strings.Split(target, "/"), parts...)
	}
	return reached
}

// isTemporary reports whether a path is spelt as one in the temporary folder, and lies apart
// from the project and the home folder, which may be there too.
func (f *finder) isTemporary(path string) bool {
	for _, folder := range []string{"/tmp", filepath.Clean(f.Getenv("TMPDIR"))} {
		name, isBelow := strings.CutPrefix(path, folder+"/")
		if !isBelow || !filepath.IsAbs(folder) || strings.ContainsAny(name, globLetters) || strings.Contains(name, "..") {
			continue
		}
		first, _, _ := strings.Cut(strings.TrimLeft(name, "/"), "/")
		own := filepath.Join(followLinks(folder), first)
		isApart := !disk.Contains(own, f.top) && !disk.Contains(f.top, own) && !disk.Contains(own, f.home)
		if isApart && disk.Contains(own, followLinks(path)) {
			return true
		}
	}
	return false
}

// isCache reports whether a path lies in our own folder, which ignores itself, or among the caches in node_modules.
func (f *finder) isCache(path string) bool {
	path = filepath.Clean(path)
	for _, folder := range []string{"/node_modules/.cache/", "/node_modules/.tmp/"} {
		if above, _, found := strings.Cut(path, folder); found && f.IsFolder(above, "node_modules") {
			return true
		}
	}
	return strings.Contains(strings.TrimPrefix(path, f.top), "/"+scratchName+"/")
}

// isWhollyIgnored also looks inside a folder, since a rule such as dist/* may have exceptions.
func (f *finder) isWhollyIgnored(path string) bool {
	if !f.isIgnored(path) {
		return false
	}
	if !f.IsFolder(path) || f.matchesIgnoreRule(path, true) {
		return true
	}
	return !slices.ContainsFunc(f.List(path), func(name string) bool {
		return !f.matchesIgnoreRule(filepath.Join(path, name), strings.HasSuffix(name, "/"))
	})
}

// isNamedAsOneOf reports whether a path, or a folder above it in the project, has one of the listed names or endings.
func (f *finder) isNamedAsOneOf(names, path string) bool {
	parts := strings.Split(strings.TrimPrefix(path, f.top), "/")
	return hasAny(parts, names) || inList(names, filepath.Ext(path))
}

// writes refuses the trace unless the rule allows a call to write at a path.
func (t *trace) writes(c call, path string) {
	found := t.faultOf(c.dir, path)
	if c.unset != "" && found == (fault{}) {
		found = fault{problem: "may depend on $" + c.unset}
	}
	t.reportFault(c.dir, path, found)
}

func (t *trace) reportFault(dir, path string, found fault) {
	why := t.causeOf(dir, path, found)
	switch {
	case found == fault{}:
	case t.isUsual && why.remedy != "":
		// The check stays in the list, since one line of the user's brings it back.
		t.require(why.text + ": " + why.remedy)
	default:
		t.refuseFor(why)
	}
}

func (f *finder) causeOf(dir, path string, found fault) cause {
	if found == unreadable {
		return cause{text: "where it writes cannot be worked out"}
	}
	return cause{text: "it writes " + f.nameOfPlace(dir, path) + ", which " + found.problem, remedy: found.remedy}
}

// nameOfPlace spells a place for the user, from the project's root.
func (f *finder) nameOfPlace(dir, path string) string {
	path = resolve(dir, path)
	if !disk.Contains(f.top, path) && f.home != "" && disk.Contains(f.home, path) {
		return "~" + strings.TrimPrefix(path, f.home)
	}
	if !disk.Contains(filepath.Dir(f.top), path) {
		return path
	}
	return f.relative(path)
}
