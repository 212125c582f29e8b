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
	f.sortChosen()
	var checks []Check
	taken := map[string]bool{}
	for _, own := range f.named {
		taken[own.name] = true
	}
	lastUser := map[string]string{}
	for i, c := range f.chosen {
		check := Check{
			Name: c.namedAs(), Kind: c.kind(), Run: c.prepare + c.line, Env: c.env, Programs: c.programs, Fix: c.fix(),
			Source: c.sourceFromRoot(), Reason: cmp.Or(c.trace.missing, c.entry.missing), IsQuick: c.isQuick(f.chosen[:i]),
		}
		if check.Name == "" {
			check.Name = f.nameOf(c, taken)
		}
		for at, earlier := range f.chosen[:i] {
			if c.needsBuild(earlier) && check.Reason == "" {
				check.Needs = append(check.Needs, checks[at].Name)
				check.IsQuick = check.IsQuick && checks[at].IsQuick
			}
		}
		if c.dir != f.root {
			check.Dir = f.relative(c.dir)
		}
		if w := c.works[0]; w.watch != "" && c.calls == 1 && !c.builds && w.dir == c.dir && len(w.env)+len(check.Needs) == 0 {
			check.Watch = c.lineOf(w) + " " + w.watch
		}
		if w := c.works[0]; w.uncached != nil {
			w.args = slices.Insert(slices.Clone(w.args), len(w.tool.words), w.uncached...)
			check.Uncached = c.prepare + c.lineOf(w)
		}
		// A check that replaces build products waits for an earlier one that writes or reads them.
		if products := c.dir + " " + c.works[0].tool.ecosystem.name; check.Reason == "" {
			if earlier := lastUser[products]; earlier != "" && c.builds && !slices.Contains(check.Needs, earlier) {
				check.Needs = append(check.Needs, earlier)
			}
			if c.builds || check.Kind == types {
				lastUser[products] = check.Name
			}
		}
		checks = append(checks, check)
	}
	return checks
}

// sortChosen puts builds first, so that a check needs only earlier ones. Of a kind, the first gets the plain name.
func (f *finder) sortChosen() {
	place := func(c *candidate) int {
		at := 2 * slices.Index([]string{build, types, lint, test}, c.kind())
		if c.isMinor() || c.onlyFormats() || c.works[0].tool.isSlow || c.works[0].isPart {
			at++
		}
		return at
	}
	slices.SortStableFunc(f.chosen, func(a, b *candidate) int {
		switch {
		case a.providesBuild() && b.providesBuild():
			return 0
		case a.providesBuild():
			return -1
		case b.providesBuild():
			return 1
		}
		return cmp.Or(cmp.Compare(a.dir, b.dir), place(a)-place(b))
	})
}

// isMinor reports whether one of CI's checks is about form, or about files that are not the project's code.
func (c *candidate) isMinor() bool {
	return c.inCI && (c.onlyFormats() || c.works[0].tool.ecosystem.manifests == nil)
}

// isQuick is false for tests, builds, and the further ways in which CI calls a tool, such as with other features.
func (c *candidate) isQuick(earlier []*candidate) bool {
	isVariant := c.inCI && slices.ContainsFunc(earlier, func(other *candidate) bool {
		return other.kind() == c.kind() && other.works[0].isLike(c.works[0])
	})
	isSlow := slices.ContainsFunc(c.works, func(w work) bool { return w.tool.isSlow })
	return c.kind() != test && c.kind() != build && !isVariant && !isSlow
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
		return !c.isMinor() && !other.isMinor() &&
			other.dir == c.dir && other.kind() == name && other.works[0].tool.ecosystem != main.ecosystem &&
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
