package finding

import (
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"marker-watch-mcp/watcher/disk"
)

// maxWorkflows bounds the CI files that are read.
const maxWorkflows = 50

// isUnitTest reports whether the project itself says that these tests stand alone.
func (c *candidate) isUnitTest() bool {
	return slices.Contains(wordsOf(c.name), "unit") ||
		slices.ContainsFunc(c.works, func(w work) bool { return findFlag(w.args, "-short") != "" })
}

// usesService reports whether the candidate's tests, by their manifest or the project's CI, need more than the files.
func (c *candidate) usesService() bool {
	return c.ciTestsNeedService() || slices.ContainsFunc(c.works, func(w work) bool {
		e := w.tool.ecosystem
		isServed := slices.ContainsFunc(c.servedTests, func(s servedTests) bool {
			return s.ecosystem.runsTasks && disk.Contains(s.dir, w.dir) || s.ecosystem == e && s.dir == w.dir
		})
		return w.kind == test && (isServed || e.needsService != nil && e.needsService(c.finder, w.dir))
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

type workflow struct {
	Jobs map[string]struct {
		Services yaml.Node
		Steps    []struct{ Run string }
	}
}

// ciTestsNeedService reports whether every GitHub Actions job that runs tests starts a service for them.
func (f *finder) ciTestsNeedService() bool {
	return remember(f, "services in CI", func() bool {
		dir := filepath.Join(f.top, ".github/workflows")
		names := f.List(dir)
		names = names[:min(len(names), maxWorkflows)]
		if !strings.Contains(f.text(dir, names...), "services:") {
			return false
		}
		with, without := false, false
		for _, name := range names {
			var parsed workflow
			// A workflow is only a hint, so one that cannot be read is no problem.
			_ = yaml.Unmarshal([]byte(f.text(dir, name)), &parsed)
			for _, job := range parsed.Jobs {
				if slices.ContainsFunc(job.Steps, func(step struct{ Run string }) bool { return runsTests(step.Run) }) {
					with, without = with || !job.Services.IsZero(), without || job.Services.IsZero()
				}
			}
		}
		return with && !without
	})
}

func runsTests(script string) bool {
	return hasAny(wordsOf(strings.Join(strings.Fields(script), " ")), "test pytest phpunit jest vitest ctest tox")
}
