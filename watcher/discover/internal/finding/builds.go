package finding

// A build that other checks read is a check that they need.

import (
	"slices"
	"strings"

	"marker-watch-mcp/watcher/disk"
)

// providesBuild reports whether a check is there to write what others read.
func (c *candidate) providesBuild() bool {
	isBuilt := func(w work) bool { return w.emits && w.tool.ecosystem.name == "js" }
	return c.inCI && !c.does(test) && slices.ContainsFunc(c.works, isBuilt)
}

// isBuild tells a build from a check of types that happens to emit.
func (c *candidate) isBuild() bool {
	return c.providesBuild() && (c.does(build) || hasAny(wordsOf(c.name), "build compile"))
}

// exportsBuild reports whether a package of the workspace at dir uses another that offers ignored files, such as dist.
func (f *finder) exportsBuild(dir string) bool {
	return remember(f, "builds exported in "+dir, func() bool {
		members := f.workspaceMembers(dir)
		return slices.ContainsFunc(members, func(member string) bool {
			name := f.packageAt(member).Name
			isUsed := f.packageAt(dir).uses(name) ||
				slices.ContainsFunc(members, func(other string) bool { return f.packageAt(other).uses(name) })
			return isUsed && slices.ContainsFunc(f.exportsOf(member), func(path string) bool {
				return !strings.Contains(path, computed) && f.isIgnored(resolve(member, path))
			})
		})
	})
}

// chooseWorkspaceBuild takes the build of a workspace whose packages read each other's, if CI has given none.
func (f *finder) chooseWorkspaceBuild() {
	if slices.ContainsFunc(f.chosen, (*candidate).providesBuild) || f.ci.isWhole || !f.exportsBuild(f.root) {
		return
	}
	offered := append(packageScripts(f, f.root), f.workspaceScript(f.root, "build")...)
	at := slices.IndexFunc(offered, func(e entry) bool { return e.name == "build" })
	if at < 0 {
		return
	}
	// The build is taken as CI's would be.
	offered[at].inCI = true
	c := f.followInCI(f.root, offered[at])
	c.from = f.toolFor([]string{"npm"}).ecosystem
	f.traced = append(f.traced, c)
	if c.isSafe() && c.providesBuild() {
		f.chosen = append(f.chosen, c)
	}
}

// needsBuild reports whether a check reads what an earlier one builds.
func (c *candidate) needsBuild(earlier *candidate) bool {
	if !earlier.providesBuild() || earlier.trace.missing != "" || c.onlyFormats() {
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
	isForPackages := c.works[0].tool.ecosystem == earlier.works[0].tool.ecosystem
	return isForPackages && disk.Contains(earlier.dir, c.dir) && c.exportsBuild(earlier.dir)
}
