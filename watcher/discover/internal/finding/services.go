package finding

import (
	"slices"

	"marker-watch-mcp/watcher/discover/internal/argv"
	"marker-watch-mcp/watcher/discover/internal/judge"
	"marker-watch-mcp/watcher/discover/internal/list"
	"marker-watch-mcp/watcher/discover/internal/tree"
	"marker-watch-mcp/watcher/disk"
)

// isUnitTest reports whether the project itself says that these tests stand alone.
func (c *candidate) isUnitTest() bool {
	return slices.Contains(list.WordsOf(c.Name), "unit") ||
		slices.ContainsFunc(c.Works, func(w judge.Work) bool { return argv.Find(w.Args, "-short") != "" })
}

// usesService reports whether the candidate's tests, by their manifest or the project's CI, need more than the files.
func (c *candidate) usesService() bool {
	return slices.ContainsFunc(c.Works, func(w judge.Work) bool {
		e := w.Tool.Ecosystem()
		isServed := slices.ContainsFunc(c.servedTests, func(s servedTests) bool {
			return (s.ecosystem.RunsTasks && disk.Contains(s.dir, w.Dir)) || (s.ecosystem == e && s.dir == w.Dir)
		})
		needsOne := e.NeedsService != nil && e.NeedsService(c.Project, w.Dir)
		mayNeedOne := e.MayNeedService != nil && e.MayNeedService(c.Project, w.Dir)
		return w.Kind == judge.Test && (isServed || needsOne || mayNeedOne)
	})
}

// servedTests names a test entry that needs a service. Another way to run the same tests would need it too.
type servedTests struct {
	dir       string
	ecosystem *tree.Ecosystem
}
