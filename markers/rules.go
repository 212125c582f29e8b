package markers

import (
	"bytes"
	"fmt"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"marker-watch-mcp/results/lazy"
	"marker-watch-mcp/results/literals"
)

// maxMarker keeps a literal marker within the overlap of a very long line's pieces.
const maxMarker = lineOverlap / 2

// Config says how to find builds. The zero value recognises the tool from its output.
type Config struct {
	Preset                         string
	StartMarker, EndMarker         string // literal text
	StartPattern, EndPattern       string // regular expressions
	SuccessPattern, FailurePattern string
}

// Explicit reports whether the user gave the start or end of a build.
func (c Config) Explicit() bool {
	return c.StartMarker+c.EndMarker+c.StartPattern+c.EndPattern != ""
}

// Rules are a checked Config, ready for any number of Cutters.
type Rules struct {
	tools   []*tool
	initial *tool // nil when the output has to show it
}

// A tool is a preset with the user's overrides applied.
type tool struct {
	*Preset
	rules         []*rule
	outcomeFilter func() *filter
	// userDefinesSuccess is set by Config.SuccessPattern. Nothing else then counts as success.
	userDefinesSuccess bool
}

// A rule is a linePattern that is parsed and compiled on first use.
type rule struct {
	linePattern
	needs  func() []literals.Choice
	regexp func() *regexp.Regexp
	shown  string // as the user would recognise it
}

// A ConfigError is a fault in one setting. Its text names the flag.
type ConfigError struct {
	// Key is the flag without its hyphens. Problem follows it, unless the fault is that Rival is given too.
	Key, Problem, Rival string
}

func (e *ConfigError) Error() string {
	if e.Rival != "" {
		return fmt.Sprintf("give --%s or --%s, not both", e.Key, e.Rival)
	}
	return "--" + e.Key + e.Problem
}

// Compile checks the configuration. Its error is a *ConfigError.
func Compile(config Config) (*Rules, error) {
	own, err := userRules(config)
	if err != nil {
		return nil, err
	}
	chosen := presets
	switch {
	case config.Preset != "":
		isOther := func(p *Preset) bool { return !strings.EqualFold(p.Name, config.Preset) }
		chosen = slices.DeleteFunc(slices.Clone(presets), isOther)
		if len(chosen) == 0 {
			problem := fmt.Sprintf(" %q is unknown; choose from %s", config.Preset, strings.Join(PresetNames(), ", "))
			return nil, &ConfigError{Key: "preset", Problem: problem}
		}
	case config.Explicit():
		custom := *markersPreset
		if config.StartMarker+config.StartPattern == "" {
			custom.startLines = notReliably
		}
		chosen = []*Preset{&custom}
	}
	rules := &Rules{}
	for _, preset := range chosen {
		rules.tools = append(rules.tools, newTool(preset, own))
	}
	if len(chosen) < len(presets) {
		rules.initial = rules.tools[0]
	}
	return rules, nil
}

func userRules(config Config) ([]*rule, error) {
	var rules []*rule
	for _, given := range []struct {
		flag, marker, pattern string
		role                  role
	}{
		{"start", config.StartMarker, config.StartPattern, starts},
		{"end", config.EndMarker, config.EndPattern, ends},
		{"success", "", config.SuccessPattern, passes},
		{"failure", "", config.FailurePattern, fails},
	} {
		pattern := given.pattern
		switch {
		case given.marker != "" && pattern != "":
			return nil, &ConfigError{Key: given.flag + "-marker", Rival: given.flag + "-pattern"}
		case len(given.marker) > maxMarker || strings.ContainsAny(given.marker, "\r\n\x1b"):
			problem := fmt.Sprintf(" must be one line of at most %d bytes, without escapes", maxMarker)
			return nil, &ConfigError{Key: given.flag + "-marker", Problem: problem}
		case given.marker != "":
			pattern = regexp.QuoteMeta(given.marker)
		case pattern == "":
			continue
		}
		if _, err := regexp.Compile(pattern); err != nil {
			return nil, &ConfigError{Key: given.flag + "-pattern", Problem: ": " + err.Error()}
		}
		r := newRule(linePattern{given.role, pattern})
		r.shown = given.marker + given.pattern
		rules = append(rules, r)
	}
	return rules, nil
}

// newRule parses nothing yet, as most of the table never sees a candidate line.
func newRule(l linePattern) *rule {
	return &rule{
		linePattern: l,
		needs: sync.OnceValue(func() []literals.Choice {
			parsed, _ := syntax.Parse(l.pattern, syntax.Perl) // checked by userRules, or by a test of the table
			return slices.DeleteFunc(literals.Required(parsed), foldsBeyondASCII)
		}),
		regexp: lazy.Regexp(l.pattern),
		shown:  l.pattern,
	}
}

// foldsBeyondASCII reports whether a choice has a literal such as (?i)é, whose other cases a filter cannot find.
func foldsBeyondASCII(choice literals.Choice) bool {
	return slices.ContainsFunc(choice, func(l literals.Literal) bool {
		return l.AnyCase && utf8.RuneCount(l.Text) != len(l.Text)
	})
}

func newTool(preset *Preset, own []*rule) *tool {
	var replaced role
	for _, r := range own {
		// A failure pattern adds to the preset's: losing one could mean a wrong pass.
		replaced |= r.role &^ fails
	}
	t := &tool{Preset: preset, rules: slices.Clone(own), userDefinesSuccess: replaced&passes != 0}
	for _, l := range preset.lines {
		if l.role&replaced&ends != 0 {
			l.role &^= outputFollows | blankContinues
		}
		l.role &^= replaced
		t.rules = append(t.rules, newRule(l))
	}
	if preset.runsOtherTools {
		t.rules = append(t.rules, newRule(markFailed))
	}
	t.outcomeFilter = sync.OnceValue(func() *filter {
		return newFilter(slices.DeleteFunc(slices.Clone(t.rules), func(r *rule) bool { return !r.tellsOutcome() }))
	})
	return t
}

// tellsOutcome reports whether the rule bears on a build's outcome from any line, and not only from the end line.
func (r *rule) tellsOutcome() bool {
	return r.role&(partial|complete) != 0 || (r.role&(passes|fails) != 0 && r.role&(ends|endsResumed) == 0)
}

// A match is where a rule matched, in the stripped line.
type match struct {
	*rule
	from, to int
}

// find returns the first rule with one of the wanted roles that matches the line.
func (t *tool) find(wanted role, text, raw []byte) *match {
	for _, r := range t.rules {
		if r.role&wanted == 0 {
			continue
		}
		if r.role&coloured != 0 {
			if r.locate(withoutBreak(raw)) != nil {
				return &match{r, 0, len(text)}
			}
		} else if at := r.locate(text); at != nil {
			return &match{r, at[0], at[1]}
		}
	}
	return nil
}

func (r *rule) locate(text []byte) []int {
	if !r.mayBeIn(text) {
		return nil
	}
	return r.regexp().FindIndex(text)
}

// mayBeIn is false only if text lacks a literal that the rule's pattern requires.
func (r *rule) mayBeIn(text []byte) bool {
	mayBeInText := func(l literals.Literal) bool { return l.AnyCase || bytes.Contains(text, l.Text) }
	for _, choice := range r.needs() {
		if !slices.ContainsFunc(choice, mayBeInText) {
			return false
		}
	}
	return true
}

// group returns what a named group of the pattern matched, if it has one.
func (r *rule) group(name string, text []byte) string {
	if index := r.regexp().SubexpIndex(name); index >= 0 {
		if groups := r.regexp().FindSubmatch(text); groups != nil {
			return string(groups[index])
		}
	}
	return ""
}

// describe shows the patterns of a role to a person.
func (t *tool) describe(wanted role) string {
	var shown []string
	for _, r := range t.rules {
		if r.role&wanted != 0 {
			shown = append(shown, r.shown)
		}
	}
	return strings.Join(shown, " or ")
}
