package finding

import (
	"path/filepath"
	"slices"
	"strings"
)

// shellBuiltIns start no program.
const shellBuiltIns = `: . source cd set unset export exit return shift trap eval exec command test [ echo printf pwd
	true false read wait umask local time`

// Programs returns those that a line of shell is known to start in dir, each by its name on PATH or by its full path.
func (r *Reader) Programs(dir, line string) []string {
	return r.finder.trace(dir, entry{line: line}).programs
}

// RunsTests reports whether a line of shell is known to run tests, and whether all that it does is known.
func (r *Reader) RunsTests(dir, line string) (runs, isSure bool) {
	traced := r.finder.trace(dir, entry{line: line})
	runs = slices.ContainsFunc(traced.works, func(w work) bool { return w.kind == test })
	return runs, runs || (len(traced.works) > 0 && traced.refusals == 0)
}

// starts notes the program of a call.
func (t *trace) starts(c call) {
	program := t.programOf(c)
	isKnown := !inList(shellBuiltIns, program) && !strings.Contains(program, computed)
	if isKnown && program != "" && !slices.Contains(t.programs, program) {
		t.programs = append(t.programs, program)
	}
}

// programOf returns a full path where the call does not find its program on the asker's PATH.
func (t *trace) programOf(c call) string {
	program := c.args[0]
	if strings.Contains(program, "/") {
		return resolve(c.dir, program)
	}
	if c.via == "uv" || c.via == "poetry" {
		if folder := t.virtualenvWith(c.dir, program); folder != "" {
			return filepath.Join(folder, "bin", program)
		}
	}
	own, _ := c.env.Lookup("PATH")
	for _, folder := range append([]string{c.activated}, filepath.SplitList(own)...) {
		if path := filepath.Join(resolve(c.dir, folder), program); folder != "" && t.IsProgram(path) {
			return path
		}
	}
	if c.findsPackages {
		if at := t.nearest(c.dir, "node_modules/.bin/"+program); at != "" {
			return filepath.Join(at, "node_modules/.bin", program)
		}
	}
	return program
}
