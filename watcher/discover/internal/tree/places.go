package tree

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

	"marker-watch-mcp/watcher/discover/internal/list"
	"marker-watch-mcp/watcher/discover/internal/shell"
	"marker-watch-mcp/watcher/disk"
	"marker-watch-mcp/watcher/environ"
)

const (
	// maxLinks bounds the symbolic links in one path, as the system does.
	maxLinks = 40
	// maxMatches bounds the places that one glob names.
	maxMatches = 2000

	// ToolProducts are names and endings that only tools give to files and folders.
	ToolProducts = `dist build target _build coverage htmlcov .coverage .nyc_output .next .nuxt .output .astro .svelte-kit
		.react-router .turbo .tap .task .gradle .cache __pycache__ .pytest_cache .mypy_cache next-env.d.ts
		.o .a .d .so .pyc .out .tsbuildinfo`
)

// A Fault says why a place must not be written. The zero value is no fault.
type Fault struct {
	// Problem follows the name of the place, as in "docs, which holds tracked files".
	Problem string
	// Remedy is set where the user has a better one than to name the command in the project file.
	Remedy string
}

var (
	Unreadable = Fault{Problem: "cannot be worked out"}
	outside    = Fault{Problem: "is outside the project"}
	NotIgnored = Fault{Problem: "git does not ignore", Remedy: "add that to .gitignore"}
)

// MayWrite reports whether the rule allows a write at a path, which may be a glob, from dir.
func (p *Project) MayWrite(dir, path string) bool { return p.FaultOf(dir, path) == Fault{} }

// FaultOf applies the rule to a path, which may be a glob, from dir.
func (p *Project) FaultOf(dir, path string) Fault {
	switch {
	case path == "" || strings.Contains(path, computed):
		return Unreadable
	case list.Has("/dev/null /dev/stdout /dev/stderr", path) || p.IsTemporary(path):
		return Fault{}
	case strings.ContainsAny(path, shell.GlobLetters):
		return p.faultOfGlob(dir, path)
	}
	return p.FaultOfName(dir, path)
}

// FaultOfName applies the rule to a path that is no glob.
func (p *Project) FaultOfName(dir, name string) Fault {
	if !filepath.IsAbs(name) {
		// Join would take a .. before the link to its left is followed.
		name = dir + "/" + name
	}
	return Remember(p, "fault of "+name, func() Fault {
		path := FollowLinks(name)
		p.Track(func(environ.Env) bool { return FollowLinks(name) != path })
		// Several checkouts may share their packages through a link, and with them that cache.
		if p.IsCache(name) && !disk.Contains(p.Top, path) && strings.Contains(path, "/node_modules/.") {
			return Fault{}
		}
		return p.faultOfRealPath(path)
	})
}

func (p *Project) faultOfRealPath(path string) Fault {
	switch {
	case path == "":
		return Unreadable
	case !disk.Contains(p.Top, path):
		return outside
	case path == p.Top:
		return Fault{Problem: "holds the sources"}
	}
	for at := range p.Upwards(path) {
		if filepath.Base(at) == ".git" || (at != p.Top && p.Exists(at, ".git")) {
			return Fault{Problem: "belongs to a git repository"}
		}
	}
	isTracked, err := p.holdsTracked(path)
	switch {
	case err != nil:
		return Fault{Problem: "may hold tracked files, since git cannot list them", Remedy: "see what `git status` says"}
	case isTracked && p.IsFolder(path):
		return Fault{Problem: "holds tracked files"}
	case isTracked:
		return Fault{Problem: "git tracks"}
	case p.IsCache(path) || p.isWhollyIgnored(path):
		return Fault{}
	case !p.InCheckout && p.IsNamedAsOneOf(ToolProducts, path):
		return Fault{}
	}
	return NotIgnored
}

// faultOfGlob judges all that a glob names now, and a name that it could come to match.
func (p *Project) faultOfGlob(dir, glob string) Fault {
	at := strings.LastIndexByte(glob[:strings.IndexAny(glob, shell.GlobLetters)], '/') + 1
	base := cmp.Or(glob[:at], ".")
	rest := glob[at:]
	if strings.Contains(rest, "..") || (strings.Contains(rest, "{") && strings.Contains(rest, "/")) {
		return Unreadable
	}
	if baseFault := p.FaultOfName(dir, base); baseFault != (Fault{}) {
		if strings.Contains(rest, "**") || strings.ContainsAny(rest, "[{") {
			return baseFault
		}
		sample := strings.NewReplacer("*", "any", "?", "x").Replace(glob)
		// A glob for folders, as in packages/*/dist, names only those that there are.
		if found := p.FaultOfName(dir, sample); found != (Fault{}) && !strings.Contains(rest, "/") {
			return found
		}
	}
	matches := []string{shell.Resolve(dir, base)}
	for part := range strings.SplitSeq(strings.TrimSuffix(rest, "/"), "/") {
		if part == "**" {
			break
		}
		matches = p.matchesIn(matches, part)
		if len(matches) > maxMatches {
			return Unreadable
		}
	}
	for _, match := range matches {
		if found := p.FaultOfName(dir, match); found != (Fault{}) {
			return found
		}
	}
	return Fault{}
}

// matchesIn returns what one part of a glob names in some folders.
func (p *Project) matchesIn(folders []string, part string) (matches []string) {
	for _, folder := range folders {
		for _, name := range p.List(folder) {
			name = strings.TrimSuffix(name, "/")
			if name == part || list.MatchesGlob(part, name) {
				matches = append(matches, filepath.Join(folder, name))
			}
		}
	}
	return matches
}

// FollowLinks returns the place that the system would reach by an absolute path, even where
// that does not exist yet. It returns "" for a loop.
func FollowLinks(path string) string {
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

// IsTemporary reports whether a path is spelt as one in the temporary folder, and lies apart
// from the project and the home folder, which may be there too.
func (p *Project) IsTemporary(path string) bool {
	for _, folder := range []string{"/tmp", filepath.Clean(p.Getenv("TMPDIR"))} {
		name, isBelow := strings.CutPrefix(path, folder+"/")
		isPlain := !strings.ContainsAny(name, shell.GlobLetters) && !strings.Contains(name, "..")
		if !isBelow || !filepath.IsAbs(folder) || !isPlain {
			continue
		}
		first, _, _ := strings.Cut(strings.TrimLeft(name, "/"), "/")
		own := filepath.Join(FollowLinks(folder), first)
		isApart := !disk.Contains(own, p.Top) && !disk.Contains(p.Top, own) && !disk.Contains(own, p.Home)
		if isApart && disk.Contains(own, FollowLinks(path)) {
			return true
		}
	}
	return false
}

// IsCache reports whether a path lies in our own folder, which ignores itself, or among the caches in node_modules.
func (p *Project) IsCache(path string) bool {
	path = filepath.Clean(path)
	for _, folder := range []string{"/node_modules/.cache/", "/node_modules/.tmp/"} {
		if above, _, found := strings.Cut(path, folder); found && p.IsFolder(above, "node_modules") {
			return true
		}
	}
	return strings.Contains(strings.TrimPrefix(path, p.Top), "/"+scratchName+"/")
}

// isWhollyIgnored also looks inside a folder, since a rule such as dist/* may have exceptions.
func (p *Project) isWhollyIgnored(path string) bool {
	if !p.IsIgnored(path) {
		return false
	}
	if !p.IsFolder(path) || p.matchesIgnoreRule(path, true) {
		return true
	}
	return !slices.ContainsFunc(p.List(path), func(name string) bool {
		return !p.matchesIgnoreRule(filepath.Join(path, name), strings.HasSuffix(name, "/"))
	})
}

// IsNamedAsOneOf reports whether a path, or a folder above it in the project, has one of the listed names or endings.
func (p *Project) IsNamedAsOneOf(names, path string) bool {
	parts := strings.Split(strings.TrimPrefix(path, p.Top), "/")
	return list.HasAny(parts, names) || list.Has(names, filepath.Ext(path))
}
