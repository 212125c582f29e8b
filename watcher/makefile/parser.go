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
	strict    *strictReading // nil in an ordinary reading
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
	defines       int        // how many define blocks are open
	defined       assignment // the outermost of them
	definedLines  []string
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
			r.readDefinition(line)
		} else {
			r.line = number
			if r.strict != nil && r.strict.openEvals == 0 {
				r.strict.place = r.placeOf(line)
			}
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

func (r *fileReader) readDefinition(line string) {
	code, _, _ := strings.Cut(line, "#")
	switch word, _ := firstWord(code); {
	case line != "" && line[0] == r.recipePrefix:
	case word == "define":
		r.defines++
	case word == "endef":
		r.defines--
	}
	switch {
	case r.defines == 0 && r.strict != nil:
		r.defined.value = strings.Join(r.definedLines, "\n")
		r.assign(r.defined)
	case r.strict != nil:
		r.definedLines = append(r.definedLines, line)
	}
}

// openDefinition reads the line that begins a define. An ordinary reading leaves its value unknown.
func (r *fileReader) openDefinition(code, header string) {
	name := trim(strings.TrimRight(header, ":+?!="))
	r.defines = 1
	r.noteModifiers(code, name)
	if r.strict == nil {
		r.variables.assign(assignment{name, "=", unknown}, r.untaken())
		return
	}
	r.definedLines = nil
	r.defined = assignment{name: name, operator: "="}
	if a, hasOperator := parseAssignment(header); hasOperator {
		r.defined = a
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
	code = trim(code)
	if code == "" {
		if comment != "" {
			r.readComment(comment, above)
		}
		return
	}
	r.keepQueries(code)
	a, isAssignment := parseAssignment(code)
	if !isAssignment && r.conditional(firstWord(code)) {
		return
	}
	// A line that make passes over does not end a recipe.
	r.inRule = r.inRule && r.strict != nil && r.untaken() != nil
	if isAssignment {
		r.noteModifiers(code, a.name)
		r.assign(a)
		return
	}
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
		r.openDefinition(code, rest)
	case "undefine":
		r.variables.assign(assignment{rest, "=", ""}, r.untaken())
	case "include", "-include", "sinclude":
		for _, written := range bareWords(rest) {
			r.include(written, word != "include")
		}
	case "vpath":
		if r.strict != nil {
			_, folders := firstWord(rest)
			r.strict.addSearchPath(folders)
		}
	case "load", "-load":
		if r.strict != nil {
			r.strict.object("make runs the code of what it loads even then")
		}
	default:
		word, rest = firstWord(code)
		exports := word == "export" || word == "unexport"
		if exports && r.book != nil {
			r.noteModifiers(code, fields(r.expand(rest))...)
		}
		return exports
	}
	return true
}

func (r *fileReader) include(written string, optional bool) {
	for _, pattern := range fileNames(r.sources.mask(r.expand(written))) {
		names := []string{r.sources.expandHome(pattern)}
		known := !strings.Contains(pattern, unknown)
		if known && hasWildcard(pattern) {
			names, known = r.sources.glob(names[0])
		}
		if !known && r.strict != nil {
			r.strict.object("only running make could tell which file this includes")
		} else if !known {
			r.variables.incomplete = true
			r.warn("include %.200s is skipped: only running make could tell which file it names", written)
		}
		for i := 0; known && i < len(names); i++ {
			name := r.sources.unmask(names[i])
			if r.strict != nil {
				r.strict.include(name, r.readFile)
				continue
			}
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
