package finding

import (
	"cmp"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"marker-watch-mcp/watcher/discover/internal/judge"
)

// checks orders and names what was chosen.
func (f *finder) checks() []Check {
	f.sortChosen()
	var checks []Check
	taken := map[string]bool{}
	for _, own := range f.named {
		taken[own.Name] = true
	}
	lastUser := map[string]string{}
	for i, c := range f.chosen {
		check := Check{
			Name: c.namedAs(), Kind: c.kind(), Run: c.Prepare + c.Line, Env: c.Env, Programs: c.Programs, Fix: c.fix(),
			Source: c.sourceFromRoot(), Reason: c.Missing, IsQuick: c.isQuick(f.chosen[:i]),
		}
		if check.Name == "" {
			check.Name = f.nameOf(c, taken)
		}
		for at, earlier := range f.chosen[:i] {
			if (c.needsBuild(earlier) || c.waitsFor(earlier)) && check.Reason == "" {
				check.Needs = append(check.Needs, checks[at].Name)
				check.IsQuick = check.IsQuick && checks[at].IsQuick
			}
		}
		if c.dir != f.Root {
			check.Dir = f.Relative(c.dir)
		}
		if w := c.Works[0]; w.Watch != "" && c.Calls == 1 && !c.Builds && w.Dir == c.dir && len(w.Env)+len(check.Needs) == 0 {
			check.Watch = c.LineOf(w) + " " + w.Watch
		}
		if w := c.Works[0]; w.Uncached != nil {
			check.Uncached = c.Prepare + c.UncachedLineOf(w)
		}
		// A check that replaces build products waits for an earlier one that writes or reads them.
		if products := c.dir + " " + c.Works[0].Tool.Ecosystem().Name; check.Reason == "" {
			if earlier := lastUser[products]; earlier != "" && c.Builds && !slices.Contains(check.Needs, earlier) {
				check.Needs = append(check.Needs, earlier)
			}
			if c.Builds || check.Kind == judge.Types {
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
		at := 2 * slices.Index([]string{judge.Build, judge.Types, judge.Lint, judge.Test}, c.kind())
		if c.isMinor() || c.onlyFormats() || c.Works[0].Tool.IsSlow() || c.Works[0].IsPart {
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
		case a.isLastBuild() && !b.isLastBuild():
			return 1
		case b.isLastBuild() && !a.isLastBuild():
			return -1
		}
		return cmp.Or(cmp.Compare(a.dir, b.dir), place(a)-place(b))
	})
}

// isMinor reports whether one of CI's checks is about form, or about files that are not the project's code.
func (c *candidate) isMinor() bool {
	return c.InCI && (c.onlyFormats() || c.Works[0].Tool.Ecosystem().Manifests == nil)
}

// isQuick is false for tests, builds, and the further ways in which CI calls a tool, such as with other features.
func (c *candidate) isQuick(earlier []*candidate) bool {
	isVariant := c.InCI && slices.ContainsFunc(earlier, func(other *candidate) bool {
		return other.kind() == c.kind() && other.Works[0].IsLike(c.Works[0])
	})
	isSlow := slices.ContainsFunc(c.Works, func(w judge.Work) bool { return w.Tool.IsSlow() })
	return c.kind() != judge.Test && c.kind() != judge.Build && !isVariant && !isSlow
}

func (c *candidate) sourceFromRoot() string {
	file, place, hasPlace := strings.Cut(c.Source, ": ")
	file = c.Relative(filepath.Join(c.dir, file))
	if hasPlace {
		return file + ": " + place
	}
	return file
}

// nameOf names a check by its kind. The folder, the ecosystem and the tool are added only to tell checks apart.
func (f *finder) nameOf(c *candidate, taken map[string]bool) string {
	name := c.kind()
	main := c.Works[0].Tool
	if slices.ContainsFunc(f.chosen, func(other *candidate) bool {
		return !c.isMinor() && !other.isMinor() &&
			other.dir == c.dir && other.kind() == name && other.Works[0].Tool.Ecosystem() != main.Ecosystem() &&
			other.Works[0].Tool.Ecosystem().Manifests != nil && main.Ecosystem().Manifests != nil
	}) {
		name = main.Ecosystem().Name + ":" + name
	}
	if c.dir != f.Root {
		name = f.labelOf(c.dir) + ":" + name
	}
	name = plainName(name)
	if taken[name] {
		name += ":" + plainName(main.Job())
	}
	base := name
	for n := 2; taken[name]; n++ {
		name = base + "-" + strconv.Itoa(n)
	}
	taken[name] = true
	return name
}

// labelOf returns a folder's name, or its path from the root if another folder has the same name.
func (f *finder) labelOf(dir string) string {
	name := filepath.Base(dir)
	if slices.ContainsFunc(f.chosen, func(c *candidate) bool {
		return c.dir != dir && c.dir != f.Root && filepath.Base(c.dir) == name
	}) {
		return f.Relative(dir)
	}
	return name
}

// plainName keeps to what a name in a project file may hold, and never begins as a flag does.
func plainName(name string) string {
	name = strings.Map(func(r rune) rune {
		isAlphanumeric := r <= unicode.MaxASCII && (unicode.IsLetter(r) || unicode.IsDigit(r))
		if isAlphanumeric || strings.ContainsRune("_.:/-", r) {
			return r
		}
		return '-'
	}, name)
	return strings.TrimLeft(name, "-:")
}
