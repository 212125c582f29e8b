package tree

import (
	"iter"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"marker-watch-mcp/watcher/discover/internal/list"
	"marker-watch-mcp/watcher/disk"
	"marker-watch-mcp/watcher/environ"
)

const (
	// maxSearched bounds the folders that one search for a file lists.
	maxSearched = 300
	// maxSearchedFiles and maxSearchedBytes bound the files whose text one search reads, and the size of each.
	maxSearchedFiles = 500
	maxSearchedBytes = 4 << 20
)

// First returns the first of the names that exists in dir, or "".
func (p *Project) First(dir string, names ...string) string {
	for _, name := range names {
		if p.Exists(dir, name) {
			return name
		}
	}
	return ""
}

// Starting returns the first name in dir that begins with one of the prefixes, or "".
func (p *Project) Starting(dir string, prefixes ...string) string {
	for _, name := range p.List(dir) {
		if slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) }) {
			return name
		}
	}
	return ""
}

// Text joins the text of those files in dir that can be read.
func (p *Project) Text(dir string, names ...string) (joined string) {
	for _, name := range names {
		if text, err := p.Read(dir, name); err == nil {
			joined += text + "\n"
		}
	}
	return joined
}

// WithParts returns dir and the folders, two levels deep, in which the parts of a build usually lie.
func (p *Project) WithParts(dir string) []string {
	dirs := []string{dir}
	for i := 0; i < len(dirs) && i < maxSearched && strings.Count(dirs[i][len(dir):], "/") < 2; i++ {
		dirs = append(dirs, slices.DeleteFunc(p.Subfolders(dirs[i]), func(sub string) bool {
			return IsSideFolder(filepath.Base(sub)) || p.IsIgnored(sub)
		})...)
	}
	return dirs
}

// TextOfParts joins the text of the named files in a project and its parts.
func (p *Project) TextOfParts(dir string, names ...string) string {
	var joined strings.Builder
	for _, part := range p.WithParts(dir) {
		joined.WriteString(p.Text(part, names...))
	}
	return joined.String()
}

// Upwards yields dir and the folders above it, as far as the top of the checkout.
func (p *Project) Upwards(dir string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for at := dir; yield(at) && at != p.Top && disk.Contains(p.Top, at); {
			at = filepath.Dir(at)
		}
	}
}

// Nearest returns the closest folder, at or above dir, that holds one of the names, or "".
func (p *Project) Nearest(dir string, names ...string) string {
	return Remember(p, "nearest\x00"+dir+"\x00"+strings.Join(names, "\x00"), func() string {
		for at := range p.Upwards(dir) {
			if p.First(at, names...) != "" {
				return at
			}
		}
		return ""
	})
}

// Subfolders lists the folders in dir, hidden ones and node_modules aside.
func (p *Project) Subfolders(dir string) (paths []string) {
	for _, name := range p.List(dir) {
		if strings.HasSuffix(name, "/") && name[0] != '.' && name != "node_modules/" {
			paths = append(paths, filepath.Join(dir, name))
		}
	}
	return paths
}

// Holds reports whether a file at or below dir has a name that matches. Past the limit, one is assumed to.
func (p *Project) Holds(dir string, matches func(name string) bool) bool {
	queue := []string{dir}
	for i := 0; i < len(queue); i++ {
		if i == maxSearched || slices.ContainsFunc(p.List(queue[i]), matches) {
			return true
		}
		queue = append(queue, slices.DeleteFunc(p.Subfolders(queue[i]), p.IsIgnored)...)
	}
	return false
}

// HoldsText is holds for files whose text must match too. It keeps no text, and an edit makes
// the search out of date only if it changes the answer for that file.
func (p *Project) HoldsText(dir string, isWanted, matches func(string) bool) bool {
	queue := []string{dir}
	count := 0
	for i := 0; i < len(queue); i++ {
		for _, name := range p.List(queue[i]) {
			path := filepath.Join(queue[i], name)
			if strings.HasSuffix(name, "/") || !isWanted(strings.TrimPrefix(path, dir)) {
				continue
			}
			count++
			if count > maxSearchedFiles || p.fileMatches(path, matches) {
				return true
			}
		}
		queue = append(queue, slices.DeleteFunc(p.Subfolders(queue[i]), p.IsIgnored)...)
		if i == maxSearched {
			return true
		}
	}
	return false
}

func (p *Project) fileMatches(path string, matches func(text string) bool) bool {
	var stamp disk.Stamp
	isSettled := false
	read := func() bool {
		stamp, _ = disk.StampOf(path)
		isSettled = stamp.IsSettled(time.Now())
		text, err := disk.ReadText(path, maxSearchedBytes)
		return err != nil || matches(text)
	}
	answer := read()
	p.Track(func(environ.Env) bool {
		if now, _ := disk.StampOf(path); now == stamp && isSettled {
			return false
		}
		differs := read() != answer
		isSettled = isSettled && !differs
		return differs
	})
	return answer
}

// IsBeside reports whether a folder is, or lies in, a side folder.
func (p *Project) IsBeside(dir string) bool {
	return Remember(p, "beside "+dir, func() bool {
		return dir != p.Root && slices.ContainsFunc(strings.Split(p.Relative(dir), "/"), IsSideFolder)
	})
}

// IsSideFolder reports whether a folder's name says that it holds something other than the product.
func IsSideFolder(name string) bool {
	const side = `example examples sample samples demo demos playground playgrounds sandbox fixture fixtures
		tutorial tutorials starter starters
		testdata test tests e2e integration bench benches benchmark benchmarks fuzz doc docs documentation website
		vendor vendored third_party third-party thirdparty 3rdparty external extern deps node_modules
		bower_components venv template templates scripts tools hack contrib dist target tmp archive`
	return name == "" || name[0] == '.' || name[0] == '_' || list.Has(side, strings.ToLower(name))
}
