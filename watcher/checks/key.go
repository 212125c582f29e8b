package checks

import (
	"cmp"
	"fmt"
	"hash/maphash"
	"slices"
	"strings"

	"marker-watch-mcp/watcher/environ"
	"marker-watch-mcp/watcher/inputs"
)

// A key stands for all that a run's result depends on. A pass is remembered under its key.
type key struct {
	files fileSums
	// tools stands for the programs, and for packages outside the project.
	tools uint64
	env   uint64
	// definition stands for the check's own, and needs for the keys of the checks that it needs.
	definition uint64
	needs      uint64
	// selection stands for the tests that were asked for, and is 0 for all.
	selection uint64
}

// fileSums add up the Deltas of a check's changes. So going back to an earlier state gives the earlier sums.
type fileSums struct {
	sources  uint64
	ignored  uint64
	packages uint64
}

var seed = maphash.MakeSeed()

// withoutIgnored is the part of the key that has to hold still while an asker waits.
func (k key) withoutIgnored() key {
	k.files.ignored = 0
	return k
}

func (k key) ofAllTests() key {
	k.selection = 0
	return k
}

func keyOf(c *check, d definition, q *inquiry, others map[string]key) key {
	k := key{
		files:      c.files,
		tools:      q.progress[c.name].tools.Sum(),
		env:        q.envKey,
		definition: maphash.String(seed, d.text),
		selection:  d.selectionSum(),
	}
	for _, name := range d.spec.Needs {
		k.needs += maphash.Comparable(seed, others[name].withoutIgnored().ofAllTests())
	}
	return k
}

// whyAgain says in a few words why a pass of the same sources does not answer, or returns "".
func (c *check) whyAgain(now key, env environ.Env, tools inputs.Tools) string {
	for _, r := range slices.Backward(c.valid) {
		switch {
		case r.key.files.sources != now.files.sources || !r.isWholePass() || now.selection != 0:
			continue
		case r.key.env != now.env:
			return "the environment differs in " + listSome(environ.Differences(r.env, env))
		case r.key.definition != now.definition:
			return "the check changed"
		case r.key.tools != now.tools:
			return cmp.Or(tools.Changed(r.tools), "a program") + " changed"
		case r.key.files.packages != now.files.packages:
			return c.lastPackages + " changed"
		case r.key.files.ignored != now.files.ignored:
			return c.lastIgnored + " changed"
		}
		return ""
	}
	return ""
}

func listSome(names []string) string {
	const most = 4
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}

// mayUseCaches reports whether a tool's own cache of results can be believed: only plain edits have come since a pass.
func (c *check) mayUseCaches(now key) bool {
	for _, r := range slices.Backward(c.valid) {
		same := r.key.ofAllTests()
		same.files = now.files
		same.needs = now.needs
		if same != now || !r.start.After(c.otherChangeAt) {
			return false
		}
		if r.isWholePass() {
			return true
		}
	}
	return false
}
