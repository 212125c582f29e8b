package sourcetree

import (
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
)

// maxEntries bounds the files and folders of one walk. It goes level by level, so the deepest are left out.
const maxEntries = 100_000

// endingIn returns the files whose path ends in suffix.
func (t *Tree) endingIn(suffix string) (files []string) {
	if t.byBase == nil {
		t.byBase = walk(t.root, maxEntries)
	}
	for _, folder := range t.byBase[path.Base(suffix)] {
		if file := path.Join(folder, path.Base(suffix)); strings.HasSuffix(file, "/"+suffix) {
			files = append(files, file)
		}
	}
	return files
}

// walk returns, for the name of each file, the folders that hold one. It follows no link.
func walk(root string, limit int) map[string][]string {
	byBase := map[string][]string{}
	for queue := []string{root}; len(queue) > 0 && limit > 0; queue = queue[1:] {
		folder := queue[0]
		entries := list(folder, limit)
		limit -= len(entries)
		if folder != root && slices.ContainsFunc(entries, marksCopies) {
			continue
		}
		for _, entry := range entries {
			switch name := entry.Name(); {
			case !entry.IsDir():
				byBase[name] = append(byBase[name], folder)
			case name != "node_modules" && name[0] != '.':
				queue = append(queue, path.Join(folder, name))
			}
		}
	}
	return byBase
}

// list returns nothing for a folder that cannot be read.
func list(folder string, limit int) []fs.DirEntry {
	opened, err := os.Open(folder)
	if err != nil {
		return nil
	}
	defer opened.Close()
	entries, _ := opened.ReadDir(limit)
	return entries
}

// marksCopies reports whether an entry shows its folder to be a build cache or a Python environment.
func marksCopies(entry fs.DirEntry) bool {
	return entry.Name() == "CACHEDIR.TAG" || entry.Name() == "pyvenv.cfg"
}
