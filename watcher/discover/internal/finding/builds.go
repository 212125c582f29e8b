package finding

// A build that other checks read is a check that they need.

import (
	"slices"

	"marker-watch-mcp/watcher/discover/internal/judge"
	"marker-watch-mcp/watcher/discover/internal/list"
	"marker-watch-mcp/watcher/discover/internal/read"
	"marker-watch-mcp/watcher/discover/internal/shell"
	"marker-watch-mcp/watcher/discover/internal/tree"
	"marker-watch-mcp/watcher/disk"
)

// providesBuild reports whether a check is there to write what others read.
func (c *candidate) providesBuild() bool {
	isBuilt := func(w judge.Work) bool {
		return w.Emits && w.Tool.Ecosystem() == tree.JavaScript && !w.Tool.IsFinal()
	}
	return c.InCI && !c.isOwnBuild && !c.does(judge.Test) && slices.ContainsFunc(c.Works, isBuilt)
}

// isBuild tells a build from a check of types that happens to emit.
func (c *candidate) isBuild() bool {
	isNamedSo := list.HasAny(list.WordsOf(c.Name), "build compile")
	return c.isLastBuild() || (c.providesBuild() && (c.does(judge.Build) || isNamedSo))
}

// chooseWorkspaceBuild takes the build of a workspace whose packages read each other's, if CI has given none.
func (f *finder) chooseWorkspaceBuild() {
	if slices.ContainsFunc(f.chosen, (*candidate).providesBuild) || f.reader.CI.IsWhole || !f.ExportsBuild(f.Root) {
		return
	}
	offered := append(f.reader.Own(tree.JavaScript, f.Root), f.reader.WorkspaceScript(f.Root, "build")...)
	at := slices.IndexFunc(offered, func(e read.Entry) bool { return e.Name == "build" })
	if at < 0 {
		return
	}
	// The build is taken as CI's would be.
	offered[at].InCI = true
	c := f.followInCI(f.Root, offered[at])
	c.from = tree.JavaScript
	f.traced = append(f.traced, c)
	if c.IsSafe() && c.providesBuild() {
		f.chosen = append(f.chosen, c)
	}
}

// chooseOwnBuilds takes each script named build that is safe, if it bundles what no check does.
func (f *finder) chooseOwnBuilds() {
	isLeft := func(s judge.Step) bool {
		return s.Tool != nil && s.Tool.Bundles() && !f.isRunElsewhere(s) && !f.hasChosen(s.IsLike)
	}
	for _, own := range f.traced {
		isSafeBuild := own.Name == "build" && own.from == tree.JavaScript && own.IsSafe() && own.Missing == ""
		if !isSafeBuild || own.does(judge.Test) || !slices.ContainsFunc(own.Steps, isLeft) {
			continue
		}
		// The build is taken as CI's would be.
		offered := own.Entry
		offered.InCI = true
		c := f.followInCI(own.dir, offered)
		c.isOwnBuild = true
		own.isCovered = true
		f.chosen = append(f.chosen, c)
	}
}

// isLastBuild reports whether a check is a build that no other reads. It runs after those whose files it may replace.
func (c *candidate) isLastBuild() bool {
	return c.does(judge.Build) && !c.does(judge.Test) && !c.providesBuild()
}

// waitsFor reports whether a build may replace files that an earlier check reads.
func (c *candidate) waitsFor(earlier *candidate) bool {
	isNear := disk.Contains(c.dir, earlier.dir) || disk.Contains(earlier.dir, c.dir)
	mayRead := earlier.kind() != judge.Lint && earlier.Works[0].Tool.Ecosystem() == tree.JavaScript
	return c.isLastBuild() && isNear && mayRead && earlier.Missing == ""
}

var readsMissingBuild = shell.Cause{Text: "it reads a build that no check makes"}

// readBuilds returns the packages whose exports a check looks at, where those are not among the sources.
func (c *candidate) readBuilds() (dirs []string) {
	for _, w := range c.Works {
		isBuilt := func(path string) bool { return c.IsIgnored(shell.Resolve(w.Dir, path)) }
		if w.Tool.ReadsBuild() && slices.ContainsFunc(c.ExportsOf(w.Dir), isBuilt) {
			dirs = append(dirs, w.Dir)
		}
	}
	return dirs
}

func (c *candidate) buildsIn(dir string) bool {
	return slices.ContainsFunc(c.Steps, func(s judge.Step) bool { return s.Emits && s.Dir == dir })
}

// lacksBuild reports whether a check would read a build that neither it nor an earlier one makes.
func (c *candidate) lacksBuild() bool {
	return slices.ContainsFunc(c.readBuilds(), func(dir string) bool {
		provides := func(other *candidate) bool { return other.providesBuild() && other.buildsIn(dir) }
		return !c.buildsIn(dir) && !slices.ContainsFunc(c.chosen, provides)
	})
}

// needsBuild reports whether a check reads what an earlier one builds.
func (c *candidate) needsBuild(earlier *candidate) bool {
	if !earlier.providesBuild() || earlier.Missing != "" || c.onlyFormats() {
		return false
	}
	for _, read := range c.reads {
		for read.replacedBy != nil {
			read = read.replacedBy
		}
		if read == earlier {
			return true
		}
	}
	if slices.ContainsFunc(c.readBuilds(), earlier.buildsIn) {
		return true
	}
	isForPackages := c.Works[0].Tool.Ecosystem() == earlier.Works[0].Tool.Ecosystem()
	return isForPackages && disk.Contains(earlier.dir, c.dir) && c.ExportsBuild(earlier.dir)
}
