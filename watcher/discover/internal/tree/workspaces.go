package tree

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"marker-watch-mcp/watcher/discover/internal/list"
	"marker-watch-mcp/watcher/discover/internal/shell"
	"marker-watch-mcp/watcher/disk"
)

// maxMemberFolders bounds the folders that one workspace glob looks at.
const maxMemberFolders = 2000

// workspaceGlobs is package.json's workspaces: a list, or an object that holds one.
type workspaceGlobs []string

func (w *workspaceGlobs) UnmarshalJSON(text []byte) error {
	var object struct{ Packages []string }
	if json.Unmarshal(text, &object) == nil {
		*w = object.Packages
		return nil
	}
	return json.Unmarshal(text, (*[]string)(w))
}

// WorkspaceMembers returns the packages of the workspace whose root is dir.
func (p *Project) WorkspaceMembers(dir string) []string {
	return Remember(p, "members of "+dir, func() []string {
		globs := p.PackageAt(dir).Workspaces
		path := filepath.Join(dir, "pnpm-workspace.yaml")
		if pnpm := Parse(p, path, fromYAML[struct{ Packages []string }]); pnpm != nil {
			globs = pnpm.Packages
		}
		return p.expandMembers(dir, globs, "package.json")
	})
}

// expandMembers returns the folders below dir that match a glob, match none that begins with !, and hold the manifest.
func (p *Project) expandMembers(dir string, globs []string, manifest string) (members []string) {
	for _, glob := range globs {
		if excluded, excludes := strings.CutPrefix(glob, "!"); excludes {
			members = slices.DeleteFunc(members, func(member string) bool {
				return list.MatchesGlob(filepath.Clean(excluded), member[len(dir)+1:])
			})
			continue
		}
		glob = filepath.Clean(glob)
		base, _ := doublestar.SplitPattern(glob)
		queue := []string{filepath.Join(dir, base)}
		for i := 0; i < len(queue) && disk.Contains(dir, queue[i]); i++ {
			if i == maxMemberFolders {
				p.Problem(filepath.Join(dir, manifest), fmt.Errorf("%s spans more than %d folders", glob, i))
				break
			}
			name, _ := filepath.Rel(dir, queue[i])
			isMember := name != "." && list.MatchesGlob(glob, name) && slices.Contains(p.List(queue[i]), manifest)
			if isMember && !slices.Contains(members, queue[i]) {
				members = append(members, queue[i])
			}
			if i == 0 || strings.Contains(glob, "**") || strings.Count(name, "/") < strings.Count(glob, "/") {
				queue = append(queue, slices.DeleteFunc(p.Subfolders(queue[i]), p.IsIgnored)...)
			}
		}
	}
	return members
}

// WorkspaceRoot returns the nearest folder, at or above dir, that has members, or else dir.
func (p *Project) WorkspaceRoot(dir string) string {
	for at := range p.Upwards(dir) {
		if len(p.WorkspaceMembers(at)) > 0 {
			return at
		}
	}
	return dir
}

// ExportsBuild reports whether a package of the workspace at dir uses another that offers ignored files, such as dist.
func (p *Project) ExportsBuild(dir string) bool {
	return Remember(p, "builds exported in "+dir, func() bool {
		members := p.WorkspaceMembers(dir)
		return slices.ContainsFunc(members, func(member string) bool {
			name := p.PackageAt(member).Name
			isUsed := p.PackageAt(dir).Uses(name) ||
				slices.ContainsFunc(members, func(other string) bool { return p.PackageAt(other).Uses(name) })
			return isUsed && slices.ContainsFunc(p.ExportsOf(member), func(path string) bool {
				return !strings.Contains(path, computed) && p.IsIgnored(shell.Resolve(member, path))
			})
		})
	})
}

// ExportsOf returns the files that the package in dir offers to others.
func (p *Project) ExportsOf(dir string) (paths []string) {
	for _, file := range p.SharedSections(dir, "exports bin main module types") {
		if file.Path != dir+"/package.json" {
			continue
		}
		for _, at := range stringOrComment().FindAllStringIndex(file.Text, -1) {
			path := unquote(file.Text[at[0]:at[1]])
			isKey := strings.HasPrefix(strings.TrimSpace(file.Text[at[1]:]), ":")
			if !isKey && path != "./package.json" {
				paths = append(paths, path)
			}
		}
	}
	return paths
}
