package finding

// A build that other checks read is a check that they need.

import (
	"slices"

	"marker-watch-mcp/watcher/discover/internal/judge"
	"marker-watch-mcp/watcher/discover/internal/list"
	"marker-watch-mcp/watcher/discover/internal/read"
	"marker-watch-mcp/watcher/discover/internal/tree"
	"marker-watch-mcp/watcher/disk"
)

// providesBuild reports whether a check is there to write what others read.
func (c *candidate) providesBuild() bool {
	isBuilt := func(w judge.Work) bool { return w.Emits && w.Tool.Ecosystem() == tree.JavaScript }
	return c.InCI && !c.does(judge.Test) && slices.ContainsFunc(c.Works, isBuilt)
}

// isBuild tells a build from a check of types that happens to emit.
func (c *candidate) isBuild() bool {
	return c.providesBuild() && (c.does(judge.Build) || list.HasAny(list.WordsOf(c.Name), "build compile"))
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
	isForPackages := c.Works[0].Tool.Ecosystem() == earlier.Works[0].Tool.Ecosystem()
	return isForPackages && disk.Contains(earlier.dir, c.dir) && c.ExportsBuild(earlier.dir)
}
