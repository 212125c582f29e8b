package makefile

import (
	"cmp"
	"slices"
	"strings"
)

const (
	// maxTargets bounds the names in rules; maxMentions how often they appear.
	maxTargets  = 100_000
	maxMentions = 1_000_000
	// maxDependencies is how many of a target's prerequisites are listed, before a "...".
	maxDependencies = 50
	// maxCommentedRules is how many of a target's rules compete to describe it.
	maxCommentedRules = 8
)

// A rank says where a description came from. The highest wins, and then the first.
type rank int

const (
	plainAbove rank = iota + 1
	plainTrailing
	onVariable // beside or above `target: NAME = value`
	byName
	onPhony
	linesAbove
	trailing
)

// A catalog gathers what is said of each name. Whether `## name: text` names a target
// is known only at the end, so descriptions are settled then.
type catalog struct {
	entries  map[string]*entry
	ruled    []*entry
	mentions int
	full     bool
}

type entry struct {
	Target
	hasRule bool
	rank    rank
	// tag is the category that the target's own comments name. It beats that of a header.
	tag string
	// commented and prerequisites are kept only from rules that have some.
	commented     []mention
	prerequisites []prerequisites
}

// A mention is one rule line, as it concerns one of its targets.
type mention struct {
	rule
	documentation, plain string
	above                comments
	category             string
	at                   int
}

type prerequisites struct {
	text string
	at   int
}

func (c *catalog) entry(name string) *entry {
	e := c.entries[name]
	if e == nil {
		e = &entry{Target: Target{Name: name}}
		c.full = c.full || len(c.entries) == maxTargets
		if !c.full {
			c.entries[name] = e
		}
	}
	return e
}

func (c *catalog) add(name string, m mention) {
	e := c.entry(name)
	c.mentions++
	if c.mentions > maxMentions {
		c.full = true
	}
	if c.full {
		return
	}
	if !e.hasRule && !m.setsVariable {
		e.hasRule = true
		e.Category = m.category
		c.ruled = append(c.ruled, e)
	}
	e.Hidden = e.Hidden || m.above.hides || isHiding(m.documentation)
	documents := m.documentation != "" || len(m.above.documentation) > 0
	describes := len(e.commented) == 0 && (m.plain != "" || len(m.above.plain) > 0)
	if (documents || describes) && len(e.commented) < maxCommentedRules {
		e.commented = append(e.commented, m)
	}
	if trim(m.prerequisites) != "" && len(e.prerequisites) <= maxDependencies {
		e.prerequisites = append(e.prerequisites, prerequisites{m.prerequisites, m.at})
	}
}

// describe offers a description, and reports whether it won. A hiding mark holds even if it lost.
func (e *entry) describe(text string, from rank) bool {
	if from >= onVariable {
		text = e.takeTag(tagInText, text)
		e.Hidden = e.Hidden || isHiding(text)
	}
	if text == "" || from <= e.rank {
		return false
	}
	e.Description = text
	e.rank = from
	e.Documented = from >= onVariable
	return true
}

func (c *catalog) targets(v *variables) []Target {
	v.offline = true
	targets := make([]Target, 0, len(c.ruled))
	for _, e := range c.ruled {
		for _, m := range e.commented {
			c.settle(e, m)
		}
		e.Dependencies = dependencies(e.prerequisites, v)
		e.Category = cmp.Or(e.tag, e.Category)
		e.Documented = e.Documented || e.Hidden || e.tag != ""
		targets = append(targets, e.Target)
	}
	return targets
}

func (c *catalog) settle(e *entry, m mention) {
	e.describe(strings.Join(m.above.plain, " "), plainAbove)
	e.describe(m.plain, plainTrailing)
	var lines []string
	for _, line := range m.above.documentation {
		name, description := namedText(line)
		if named := c.entries[name]; named == e {
			line = description
		} else if named != nil && named.hasRule && description != "" {
			continue
		}
		line = e.takeTag(tagInText, e.takeTag(tagLine, line))
		if line != "" {
			lines = append(lines, line)
		}
	}
	beside := trailing
	over := linesAbove
	if m.setsVariable {
		beside = onVariable
		over = onVariable
	}
	besideWon := e.describe(m.documentation, beside)
	if e.describe(trim(strings.Join(lines, " ")), over) || besideWon {
		e.Category = m.category
	}
}

// dependencies lists prerequisites by name, or as written where they are computed.
func dependencies(lists []prerequisites, v *variables) (names []string) {
	for _, list := range lists {
		for rest := list.text; rest != ""; {
			var written string
			written, rest = cutBare(strings.TrimLeft(rest, blanks+"|"), blanks+"|")
			v.allowWork()
			if !v.spend(len(written)) {
				return append(names, "...")
			}
			expanded := v.expand(written, list.at)
			found := []string{written}
			if !strings.ContainsAny(expanded, unknown+"$") {
				found = fileNames(expanded)
			}
			for _, name := range found {
				if len(names) == maxDependencies {
					return append(names, "...")
				}
				if name != ".WAIT" && !strings.Contains(name, "%") && !slices.Contains(names, name) {
					names = append(names, name)
				}
			}
		}
	}
	return names
}
