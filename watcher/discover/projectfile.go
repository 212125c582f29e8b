package discover

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"marker-watch-mcp/results/lazy"
	"marker-watch-mcp/watcher/disk"
)

// FileName is the project file's.
const FileName = ".marker-watch.toml"

// Sample is the shortest project file, for messages.
const Sample = "[checks.test]\nrun = \"make test\"\ntimeout = \"10m\""

const (
	maxFileSize = 1 << 20
	// maxChecks bounds the checks of one project.
	maxChecks = 100
)

var checkName = lazy.Regexp(`^[\pL\pN_][\pL\pN\pM_.:/@ -]{0,63}$`)

// A FileError is a fault in the project file. Its text names the file, the line or key, and the remedy.
type FileError struct {
	Path, Problem string
}

func (e *FileError) Error() string { return e.Path + ": " + e.Problem }

// readFile returns the project file's text, and whether there is one.
func readFile(root string) (text string, exists bool, err error) {
	if !hasFile(root) {
		return "", false, nil
	}
	path := filepath.Join(root, FileName)
	text, err = disk.ReadText(path, maxFileSize)
	if err != nil {
		return "", true, &FileError{path, fmt.Sprintf("cannot be read (%v); mend that, or remove it", err)}
	}
	return text, true, nil
}

func hasFile(dir string) bool {
	_, err := os.Lstat(filepath.Join(dir, FileName))
	return err == nil
}

// A projectFile is what the user has written down.
type projectFile struct {
	// checks are in the file's order.
	checks []Spec
	// found keeps the checks that are found beside them. skip lists the steps that are then not reported.
	found bool
	skip  []string
}

// topKeys says what the keys before the first table take.
var topKeys = map[string]string{"found": "true or false", "skip": "an array of strings"}

// parseFile reads a project file. Its error names the line or key, but not the file.
func parseFile(text []byte) (*projectFile, error) {
	if bytes.IndexByte(text, 0) >= 0 {
		return nil, errors.New("is not UTF-8; save it in that encoding")
	}
	var file struct {
		Found  bool             `toml:"found"`
		Skip   []string         `toml:"skip"`
		Checks map[string]table `toml:"checks"`
	}
	if err := toml.NewDecoder(bytes.NewReader(text)).DisallowUnknownFields().Decode(&file); err != nil {
		return nil, explain(err, text)
	}
	switch count := len(file.Checks); {
	case count == 0 && !file.Found:
		return nil, errors.New(`has no checks; add a table such as [checks.test] with run = "make test", ` +
			`or found = true, or remove the file`)
	case len(file.Skip) > maxChecks:
		return nil, fmt.Errorf("skip has %d steps, and the limit is %d; name your checks instead", len(file.Skip), maxChecks)
	case count > maxChecks:
		return nil, fmt.Errorf("has %d checks, and the limit is %d; join some", count, maxChecks)
	}
	var specs []Spec
	for _, name := range inOrder(slices.Sorted(maps.Keys(file.Checks)), text) {
		if !checkName().MatchString(name) {
			return nil, fmt.Errorf("checks.%.80q: a name has up to 64 letters, digits or _ . : / @ -; rename it", name)
		}
		spec, err := file.Checks[name].spec(name)
		if err != nil {
			return nil, fmt.Errorf("checks.%s.%w", name, err)
		}
		specs = append(specs, spec)
	}
	parsed := &projectFile{checks: specs, found: file.Found, skip: file.Skip}
	if file.Found {
		// Its checks may need ones that are not found yet.
		return parsed, nil
	}
	return parsed, checkNeeds(specs)
}

// inOrder sorts names by where their tables begin, which the decoder does not say. It affects only how they are listed.
func inOrder(names []string, text []byte) []string {
	place := map[string]int{}
	for _, name := range names {
		quoted := regexp.QuoteMeta(strings.ToValidUTF8(name, ""))
		header := regexp.MustCompile(`(?m)^\s*\[\s*checks\s*\.\s*["']?` + quoted + `["']?\s*\]`)
		if at := header.FindIndex(text); at != nil {
			place[name] = at[1]
		}
	}
	slices.SortStableFunc(names, func(a, b string) int { return place[a] - place[b] })
	return names
}

func explain(err error, text []byte) error {
	if unknown, is := errors.AsType[*toml.StrictMissingError](err); is {
		line, _ := unknown.Errors[0].Position()
		key := unknown.Errors[0].Key()
		remedy := "put each check in a table [checks.NAME]"
		switch {
		case topKeys[key[len(key)-1]] != "":
			remedy = "move it to the top of the file, before the first table"
		case len(key) > 2:
			remedy = "a check takes " + strings.Join(slices.Sorted(maps.Keys(keyTypes())), ", ")
		}
		return fmt.Errorf("line %d: unknown key %.80s; %s", line, strings.Join(key, "."), remedy)
	}
	placed, is := errors.AsType[*toml.DecodeError](err)
	if !is {
		return fmt.Errorf("%.200s; mend the TOML", strings.TrimPrefix(err.Error(), "toml: "))
	}
	line, _ := placed.Position()
	// The text is good TOML if it fits a type that takes anything, and then a value has the wrong type.
	if key := placed.Key(); toml.Unmarshal(text, &struct{}{}) == nil && len(key) > 0 {
		wanted := cmp.Or(topKeys[strings.ToLower(key[0])], "a table [checks.NAME]")
		if len(key) > 2 {
			wanted = keyTypes()[strings.ToLower(key[2])]
		}
		return fmt.Errorf("line %d: %.80s must be %s", line, strings.Join(key, "."), wanted)
	}
	return fmt.Errorf("line %d: %.200s; mend the TOML", line, strings.TrimPrefix(placed.Error(), "toml: "))
}

func checkNeeds(specs []Spec) error {
	needs := map[string][]string{}
	for _, spec := range specs {
		needs[spec.Name] = spec.Needs
	}
	done := map[string]bool{}
	var visit func(path []string) error
	visit = func(path []string) error {
		name := path[len(path)-1]
		for _, needed := range needs[name] {
			if _, known := needs[needed]; !known {
				all := strings.Join(slices.Sorted(maps.Keys(needs)), ", ")
				return fmt.Errorf("checks.%s.needs: there is no check %.80q; name one of %s", name, needed, all)
			}
			if at := slices.Index(path, needed); at >= 0 {
				cycle := strings.Join(slices.Concat(path[at:], []string{needed}), " -> ")
				return fmt.Errorf("checks.%s.needs: a cycle, %s; remove one of these needs", name, cycle)
			}
			if !done[needed] {
				if err := visit(slices.Concat(path, []string{needed})); err != nil {
					return err
				}
			}
		}
		done[name] = true
		return nil
	}
	for _, spec := range specs {
		if err := visit([]string{spec.Name}); err != nil {
			return err
		}
	}
	return nil
}
