package makefile

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"marker-watch-mcp/watcher/disk"
	"marker-watch-mcp/watcher/environ"
)

const (
	maxWarnings     = 20
	maxIncludeDepth = 64
)

// A parser holds what a Makefile and its includes share.
type parser struct {
	sources   *sources
	variables *variables
	catalog   *catalog
	book      *recipeBook
	warnings  []string
	fatal     []string

	reading      []disk.Stamp
	branches     []*branch
	recipePrefix byte
	suffixes     map[string]bool
	firstGoal    string
}

// A fileReader holds what ends with one file.
type fileReader struct {
	*parser
	name          string
	line          int
	outerBranches int
	defines       int // how many define blocks are open
	inRule        bool
	category      string
	above         comments
}

func newParser(dir string, env environ.Env) *parser {
	files := newSources(dir, env.ForRun())
	p := &parser{
		sources: files, variables: &variables{sources: files, history: map[string][]definition{}},
		catalog: &catalog{entries: map[string]*entry{}}, recipePrefix: '\t', suffixes: map[string]bool{},
	}
	p.variables.assign(assignment{"CURDIR", ":=", literal(dir)}, nil)
	p.variables.assign(assignment{"PWD", ":=", literal(dir)}, nil)
	p.variables.assign(assignment{"MAKEFILE_LIST", ":=", ""}, nil)
	p.addSuffixes(fields(defaultSuffixes))
	return p
}

func (p *parser) expand(text string) string { return p.variables.expand(text, p.variables.now) }

func (p *parser) readFile(name string) error {
	if len(p.reading) >= maxIncludeDepth {
		return fmt.Errorf("includes are nested more than %d deep", maxIncludeDepth)
	}
	text, id, err := p.sources.read(name)
	if err != nil {
		return err
	}
	if slices.Contains(p.reading, id) {
		return errors.New("it includes itself")
	}
	p.reading = append(p.reading, id)
	p.variables.assign(assignment{"MAKEFILE_LIST", "+=", literal(name)}, p.untaken())
	p.readText(name, text)
	p.reading = p.reading[:len(p.reading)-1]
	return nil
}

func (p *parser) readText(name, text string) {
	r := &fileReader{parser: p, name: name, outerBranches: len(p.branches)}
	for number, line := range logicalLines(text) {
		if r.defines > 0 {
			r.skipDefinition(line)
		} else {
			r.line = number
			r.readLine(line)
		}
	}
	if r.defines > 0 {
		r.warn("this define has no endef, so the rest of the file is skipped")
	}
	for len(p.branches) > r.outerBranches {
		p.closeBranch()
	}
}

func (r *fileReader) warn(format string, arguments ...any) {
	switch {
	case r.untaken() != nil || len(r.warnings) > maxWarnings:
	case len(r.warnings) == maxWarnings:
		r.warnings = append(r.warnings, "further warnings are left out")
	default:
		r.warnings = append(r.warnings, fmt.Sprintf("%s:%d: ", r.name, r.line)+fmt.Sprintf(format, arguments...))
	}
}

func (r *fileReader) skipDefinition(line string) {
	if line != "" && line[0] == r.recipePrefix {
		return
	}
	code, _, _ := strings.Cut(line, "#")
	switch word, _ := firstWord(code); word {
	case "define":
		r.defines++
	case "endef":
		r.defines--
	}
}

func (r *fileReader) readLine(line string) {
	above := r.above
	r.above = comments{}
	indented := line != "" && line[0] == r.recipePrefix
	if indented && r.inRule {
		r.keepRecipeLine(line[1:])
		return
	}
	code, comment := cutBare(line, "#")
	if code = trim(code); code == "" {
		if comment != "" {
			r.readComment(comment, above)
		}
		return
	}
	r.keepQueries(code)
	if a, found := parseAssignment(code); found {
		r.inRule = false
		r.assign(a)
		return
	}
	if r.conditional(firstWord(code)) {
		return
	}
	r.inRule = false
	if !r.directive(code) && !indented {
		r.readRule(line, above)
	}
}

func (r *fileReader) assign(a assignment) {
	a.name = r.expand(a.name)
	r.variables.assign(a, r.untakenFor(a))
	if a.name == ".RECIPEPREFIX" && r.untaken() == nil {
		r.recipePrefix = (r.expand(a.value) + "\t")[0]
	}
}

// directive handles the line if it is a directive other than a conditional.
func (r *fileReader) directive(code string) bool {
	switch word, rest := firstWord(withoutModifiers(code)); word {
	case "define":
		r.defines = 1
		r.variables.assign(assignment{trim(strings.TrimRight(rest, ":+?!=")), "=", unknown}, r.untaken())
	case "undefine":
		r.variables.assign(assignment{rest, "=", ""}, r.untaken())
	case "include", "-include", "sinclude":
		for _, written := range bareWords(rest) {
			r.include(written, word != "include")
		}
	case "vpath", "load", "-load":
	default:
		word, _ = firstWord(code)
		return word == "export" || word == "unexport"
	}
	return true
}

func (r *fileReader) include(written string, optional bool) {
	for _, pattern := range fileNames(r.sources.mask(r.expand(written))) {
		names, known := []string{r.sources.expandHome(pattern)}, !strings.Contains(pattern, unknown)
		if known && hasWildcard(pattern) {
			names, known = r.sources.glob(names[0])
		}
		if !known {
			r.variables.incomplete = true
			r.warn("include %.200s is skipped: only running make could tell which file it names", written)
		}
		for i := 0; known && i < len(names); i++ {
			name := r.sources.unmask(names[i])
			if r.keeps() {
				r.book.included = append(r.book.included, name)
			}
			if err := r.readFile(name); err != nil && (!optional || !errors.Is(err, fs.ErrNotExist)) {
				r.variables.incomplete = r.variables.incomplete || r.untaken() == nil
				r.warn("include %.200s is skipped: %v", name, err)
			}
		}
	}
}

func (p *parser) defaultGoal() string {
	if p.variables.isSet(".DEFAULT_GOAL") {
		if names := fileNames(p.expand("$(.DEFAULT_GOAL)")); len(names) > 0 {
			p.firstGoal = names[0]
		}
	}
	if strings.Contains(p.firstGoal, unknown) {
		return ""
	}
	return p.firstGoal
}
