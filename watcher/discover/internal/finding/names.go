package finding

import (
	"cmp"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// checks orders and names what was chosen.
func (f *finder) checks() []Check {
	order := []string{types, lint, test}
	slices.SortStableFunc(f.chosen, func(a, b *candidate) int {
		return cmp.Or(cmp.Compare(a.dir, b.dir), slices.Index(order, a.kind())-slices.Index(order, b.kind()))
	})
	var checks []Check
	taken := map[string]bool{}
	lastUser := map[string]string{}
	for _, c := range f.chosen {
		check := Check{
			Name: f.nameOf(c, taken), Kind: c.kind(), Run: c.prepare + c.line, Env: c.env, Programs: c.programs,
			Source: c.sourceFromRoot(), Reason: cmp.Or(c.trace.missing, c.entry.missing),
		}
		if c.dir != f.root {
			check.Dir = f.relative(c.dir)
		}
		if w := c.works[0]; w.watch != "" && c.calls == 1 && !c.builds && w.dir == c.dir && len(w.env) == 0 {
			check.Watch = c.lineOf(w) + " " + w.watch
		}
		if w := c.works[0]; w.uncached != nil {
			w.args = slices.Insert(slices.Clone(w.args), len(w.tool.words), w.uncached...)
			check.Uncached = c.prepare + c.lineOf(w)
		}
		// A check that replaces build products waits for an earlier one that writes or reads them.
		if products := c.dir + " " + c.works[0].tool.ecosystem.name; check.Reason == "" {
			if earlier := lastUser[products]; earlier != "" && c.builds {
				check.Needs = []string{earlier}
			}
			if c.builds || check.Kind == types {
				lastUser[products] = check.Name
			}
		}
		checks = append(checks, check)
	}
	return checks
}

func (c *candidate) sourceFromRoot() string {
	file, place, hasPlace := strings.Cut(c.source, ": ")
	if file = c.relative(filepath.Join(c.dir, file)); hasPlace {
		return file + ": " + place
	}
	return file
}

// nameOf names a check by its kind. The folder, the ecosystem and the tool are added only to tell checks apart.
func (f *finder) nameOf(c *candidate, taken map[string]bool) string {
	name := c.kind()
	main := c.works[0].tool
	if slices.ContainsFunc(f.chosen, func(other *candidate) bool {
		return other.dir == c.dir && other.kind() == name && other.works[0].tool.ecosystem != main.ecosystem &&
			other.works[0].tool.ecosystem.manifests != nil && main.ecosystem.manifests != nil
	}) {
		name = main.ecosystem.name + ":" + name
	}
	if c.dir != f.root {
		name = f.labelOf(c.dir) + ":" + name
	}
	if name = plainName(name); taken[name] {
		name += ":" + plainName(main.same)
	}
	for base, n := name, 2; taken[name]; n++ {
		name = base + "-" + strconv.Itoa(n)
	}
	taken[name] = true
	return name
}

// labelOf returns a folder's name, or its path from the root if another folder has the same name.
func (f *finder) labelOf(dir string) string {
	name := filepath.Base(dir)
	if slices.ContainsFunc(f.chosen, func(c *candidate) bool {
		return c.dir != dir && c.dir != f.root && filepath.Base(c.dir) == name
	}) {
		return f.relative(dir)
	}
	return name
}

// plainName keeps to what a name in a project file may hold, and never begins as a flag does.
func plainName(name string) string {
	name = strings.Map(func(r rune) rune {
		if 'a' <= r|0x20 && r|0x20 <= 'z' || '0' <= r && r <= '9' || strings.ContainsRune("_.:/-", r) {
			return r
		}
		return '-'
	}, name)
	return strings.TrimLeft(name, "-:")
}
