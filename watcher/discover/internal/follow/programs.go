package follow

import (
	"path/filepath"
	"slices"
	"strings"

	"marker-watch-mcp/watcher/discover/internal/list"
	"marker-watch-mcp/watcher/discover/internal/shell"
)

// shellBuiltIns start no program.
const shellBuiltIns = `: . source cd set unset export exit return shift trap eval exec command test [ echo printf pwd
	true false read wait umask local time`

// starts notes the program of a call.
func (f *follower) starts(c shell.Call) {
	program := f.programOf(c)
	isKnown := !list.Has(shellBuiltIns, program) && !strings.Contains(program, computed)
	if isKnown && program != "" && !slices.Contains(f.trace.Programs, program) {
		f.trace.Programs = append(f.trace.Programs, program)
	}
}

// programOf returns a full path where the call does not find its program on the asker's PATH.
func (f *follower) programOf(c shell.Call) string {
	program := c.Args[0]
	if strings.Contains(program, "/") {
		return shell.Resolve(c.Dir, program)
	}
	if c.Via == "uv" || c.Via == "poetry" {
		if folder := f.VirtualenvWith(c.Dir, program); folder != "" {
			return filepath.Join(folder, "bin", program)
		}
	}
	own, _ := c.Env.Lookup("PATH")
	for _, folder := range append([]string{c.Activated}, filepath.SplitList(own)...) {
		if path := filepath.Join(shell.Resolve(c.Dir, folder), program); folder != "" && f.IsProgram(path) {
			return path
		}
	}
	if c.FindsPackages {
		if at := f.Nearest(c.Dir, "node_modules/.bin/"+program); at != "" {
			return filepath.Join(at, "node_modules/.bin", program)
		}
	}
	return program
}
