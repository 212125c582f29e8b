package shims

import (
	"bytes"
	"encoding/json"
	"go/scanner"
	"go/token"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"marker-watch-mcp/results/lazy"
	"marker-watch-mcp/watcher/runners/internal/wire"
)

// A goPackage is what "go list" says of a package.
type goPackage struct {
	ImportPath, Dir           string
	TestGoFiles, XTestGoFiles []string
	Imports                   []string
	TestImports, XTestImports []string
	// DepOnly says that the command does not name the package.
	DepOnly, Standard bool

	// folder is Dir from the root.
	folder string
	// files holds the file of each test function, from the root. Use tests.
	files map[string]string
}

// listGoPackages returns the command's packages in its order and, if files have changed, all that they import.
func listGoPackages(c *call, command goTest) ([]*goPackage, error) {
	fields := "-json=ImportPath,Dir,TestGoFiles,XTestGoFiles"
	args := command.listArgs("-e", "-find", fields)
	if len(c.plan.Changed) > 0 {
		args = command.listArgs("-e", "-deps", fields+",Imports,TestImports,XTestImports,DepOnly,Standard")
	}
	printed, err := c.ask(args...)
	if err != nil {
		return nil, err
	}
	var packages []*goPackage
	decoder := json.NewDecoder(bytes.NewReader(printed))
	for decoder.More() {
		listed := &goPackage{}
		err = decoder.Decode(listed)
		if err != nil {
			return nil, err
		}
		if listed.Dir == "" && !listed.DepOnly {
			return nil, errPlain // go test will say what is wrong with the pattern
		}
		if !listed.Standard && listed.Dir != "" {
			listed.folder = path.Dir(c.plan.FromRoot(filepath.Join(listed.Dir, "file")))
			packages = append(packages, listed)
		}
	}
	return packages, nil
}

// tests returns the file of each test function, which go's own report does not name.
func (p *goPackage) tests() map[string]string {
	if p.files != nil {
		return p.files
	}
	p.files = map[string]string{}
	for _, name := range slices.Concat(p.TestGoFiles, p.XTestGoFiles) {
		source, _ := os.ReadFile(filepath.Join(p.Dir, name))
		for _, function := range goTestFunctions(source) {
			p.files[function] = path.Join(p.folder, name)
		}
	}
	return p.files
}

// goTestFunctions reads tokens, since a comment or a string may hold a test of another file.
func goTestFunctions(source []byte) []string {
	var tokens scanner.Scanner
	tokens.Init(token.NewFileSet().AddFile("", -1, len(source)), source, nil, 0)
	var names []string
	for previous := token.ILLEGAL; previous != token.EOF; {
		_, current, text := tokens.Scan()
		if previous == token.FUNC && current == token.IDENT && goFunctionName().MatchString(text) {
			names = append(names, text)
		}
		previous = current
	}
	return names
}

// A goBatch is one run of go test. A pattern applies to all packages of a run, so each pattern takes its own.
type goBatch struct {
	packages []string
	// pattern is for -run. If it is empty, the command's own stands.
	pattern string
}

func goBatches(c *call, command goTest, packages []*goPackage) []goBatch {
	distances := goDistances(c.plan, packages)
	named := slices.DeleteFunc(slices.Clone(packages), func(p *goPackage) bool { return p.DepOnly })
	// A list of files makes a package that cannot be named.
	isFileList := named[0].ImportPath == "command-line-arguments"
	if !c.plan.IsSubset() {
		if isFileList {
			return []goBatch{{packages: command.packages}}
		}
		// go runs packages in the order of their first mention.
		return []goBatch{{packages: append(goFirst(c.plan, named, distances), command.packages...)}}
	}
	selection := newGoSelection(c.plan, command)
	var batches []goBatch
	for _, p := range named {
		pattern, isChosen := selection.patternFor(p)
		_, isRelated := distances[p]
		if isRelated {
			pattern = ""
		}
		if !isChosen && !isRelated {
			continue
		}
		if isFileList {
			return []goBatch{{packages: command.packages, pattern: pattern}}
		}
		i := slices.IndexFunc(batches, func(batch goBatch) bool { return batch.pattern == pattern })
		if i < 0 {
			i = len(batches)
			batches = append(batches, goBatch{pattern: pattern})
		}
		batches[i].packages = append(batches[i].packages, p.ImportPath)
	}
	if selection.wasWidened {
		c.send(wire.Event{Kind: wire.Unselected})
	}
	return batches
}

// goFirst returns the packages that last failed, and then the related ones, nearest to a change first.
func goFirst(plan wire.Plan, packages []*goPackage, distances map[*goPackage]int) []string {
	failed := map[string]bool{}
	for _, value := range plan.Wanted {
		file, _ := wire.Split(value)
		if strings.HasSuffix(file, ".go") {
			file = path.Dir(file)
		}
		failed[file] = true
	}
	ranks := maps.Clone(distances)
	var first []*goPackage
	for _, p := range packages {
		if failed[p.folder] {
			ranks[p] = -1
		}
		_, isRanked := ranks[p]
		if isRanked {
			first = append(first, p)
		}
	}
	slices.SortStableFunc(first, func(a, b *goPackage) int { return ranks[a] - ranks[b] })
	var names []string
	for _, p := range first {
		names = append(names, p.ImportPath)
	}
	return names
}

// goDistances returns the packages whose tests are related to a change, each with the number of imports between.
func goDistances(plan wire.Plan, packages []*goPackage) map[*goPackage]int {
	byFolder := map[string]*goPackage{}
	importers := map[string][]*goPackage{}
	for _, p := range packages {
		byFolder[p.folder] = p
		for _, imported := range p.Imports {
			importers[imported] = append(importers[imported], p)
		}
	}
	distances := map[*goPackage]int{}
	// changedCode is like distances, but only for changes that importers see.
	changedCode := map[string]int{}
	var queue []*goPackage
	reach := func(p *goPackage, distance int) {
		_, isKnown := changedCode[p.ImportPath]
		if !isKnown {
			changedCode[p.ImportPath] = distance
			queue = append(queue, p)
		}
	}
	for _, file := range plan.Changed {
		if slices.Contains([]string{"go.mod", "go.sum", "go.work"}, path.Base(file)) {
			for _, p := range packages {
				reach(p, 1)
			}
			continue
		}
		owner := goOwner(file, byFolder)
		if owner == nil {
			continue
		}
		distances[owner] = 0
		if !strings.HasSuffix(file, "_test.go") && !strings.Contains("/"+file, "/testdata/") {
			reach(owner, 0)
		}
	}
	for i := 0; i < len(queue); i++ {
		for _, importer := range importers[queue[i].ImportPath] {
			reach(importer, changedCode[queue[i].ImportPath]+1)
		}
	}
	for _, p := range packages {
		for _, used := range slices.Concat([]string{p.ImportPath}, p.TestImports, p.XTestImports) {
			distance, isChanged := changedCode[used]
			_, isKnown := distances[p]
			if isChanged && !isKnown {
				distances[p] = distance + 1
			}
		}
	}
	return distances
}

// goOwner returns the package of a Go file, or the nearest package above any other file, which may embed or read it.
func goOwner(file string, byFolder map[string]*goPackage) *goPackage {
	isSource := strings.HasSuffix(file, ".go") && !strings.Contains("/"+file, "/testdata/")
	folder := path.Dir(file)
	for byFolder[folder] == nil && !isSource && folder != path.Dir(folder) {
		folder = path.Dir(folder)
	}
	return byFolder[folder]
}

// A goSelection turns wanted values into patterns for -run.
type goSelection struct {
	wanted wire.Set
	// names holds the wanted names by file.
	names map[string][]string
	// own is the command's own -run, which still leaves out what it left out.
	own *regexp.Regexp
	// canNarrow is false if our pattern cannot take the place of the command's.
	canNarrow, wasWidened bool
}

func newGoSelection(plan wire.Plan, command goTest) *goSelection {
	s := &goSelection{wanted: wire.NewSet(plan.Wanted), names: map[string][]string{}}
	for _, value := range plan.Wanted {
		file, name := wire.Split(value)
		if goFunctionName().MatchString(name) || (name != "" && mentionsSubtest(filepath.Join(plan.Root, file), name)) {
			s.names[file] = append(s.names[file], name)
		}
	}
	own, err := regexp.Compile(command.values["run"])
	s.own = own
	s.canNarrow = err == nil && !strings.Contains(command.values["run"], "/") &&
		!hasOption(command.binaryArgs, "-run", "--run", "-test.run", "--test.run")
	return s
}

// patternFor reports whether a package has wanted tests, and gives their pattern unless all are wanted.
func (s *goSelection) patternFor(p *goPackage) (string, bool) {
	if s.wanted.Selects(p.folder, "") {
		return "", true
	}
	isConcerned := slices.ContainsFunc(slices.Concat(p.TestGoFiles, p.XTestGoFiles), func(name string) bool {
		file := path.Join(p.folder, name)
		return s.wanted[file] || len(s.names[file]) > 0
	})
	if !isConcerned {
		return "", false
	}
	var alternatives []string
	for function, file := range p.tests() {
		if !s.canNarrow || s.own.MatchString(function) {
			alternatives = append(alternatives, s.patternsFor(function, file)...)
		}
	}
	slices.Sort(alternatives)
	pattern := strings.Join(alternatives, "|")
	if pattern != "" && (!s.canNarrow || len(pattern) > maxArgument) {
		s.wasWidened = true
		return "", true
	}
	return pattern, pattern != ""
}

var goFunctionName = lazy.Regexp(`^(Test|Example|Fuzz)`)

// mentionsSubtest reports whether a file may have a subtest of some name. Looking for it runs all of the file's
// functions, which a mistyped name is not worth.
func mentionsSubtest(file, name string) bool {
	if !strings.HasSuffix(file, "_test.go") {
		return false
	}
	source, _ := os.ReadFile(file)
	first, _, _ := strings.Cut(name, wire.AfterSuite)
	return strings.Contains(strings.ReplaceAll(string(source), " ", "_"), first)
}

func (s *goSelection) patternsFor(function, file string) []string {
	if s.wanted[file] || s.wanted[wire.ID(file, function)] {
		return []string{"^" + function + "$"}
	}
	var patterns []string
	for _, name := range s.names[file] {
		// A subtest's own name may be under any function of the file.
		if !goFunctionName().MatchString(name) {
			name = function + wire.AfterSuite + name
		}
		parts := strings.Split(name, wire.AfterSuite)
		if parts[0] != function {
			continue
		}
		for i, part := range parts {
			parts[i] = "^" + regexp.QuoteMeta(part) + "$"
		}
		patterns = append(patterns, strings.Join(parts, "/"))
	}
	return patterns
}
