package finding

import (
	"slices"
	"strings"

	"marker-watch-mcp/watcher/disk"
)

// isUnitTest reports whether the project itself says that these tests stand alone.
func (c *candidate) isUnitTest() bool {
	return slices.Contains(wordsOf(c.name), "unit") ||
		slices.ContainsFunc(c.works, func(w work) bool { return findFlag(w.args, "-short") != "" })
}

// usesService reports whether the candidate's tests, by their manifest or the project's CI, need more than the files.
func (c *candidate) usesService() bool {
	return slices.ContainsFunc(c.works, func(w work) bool {
		e := w.tool.ecosystem
		isServed := slices.ContainsFunc(c.servedTests, func(s servedTests) bool {
			return s.ecosystem.runsTasks && disk.Contains(s.dir, w.dir) || s.ecosystem == e && s.dir == w.dir
		})
		needsOne := e.needsService != nil && e.needsService(c.finder, w.dir)
		mayNeedOne := e.mayNeedService != nil && e.mayNeedService(c.finder, w.dir)
		return w.kind == test && (isServed || needsOne || mayNeedOne)
	})
}

// servedTests names a test entry that needs a service. Another way to run the same tests would need it too.
type servedTests struct {
	dir       string
	ecosystem *ecosystem
}

// mentions reports whether the text holds one of the listed words.
func mentions(text, words string) bool {
	return slices.ContainsFunc(strings.Fields(words), func(word string) bool { return strings.Contains(text, word) })
}

// hasComposeFile reports whether the project describes containers to run beside it.
func (f *finder) hasComposeFile(dir string) bool {
	return f.nearest(dir, "compose.yaml", "compose.yml", "docker-compose.yaml", "docker-compose.yml") != ""
}
