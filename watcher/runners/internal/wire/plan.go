// Package wire holds what a session and its reporters agree on: the files of the session's folder, the plan that
// goes out, and the events that come back. The reporters in JavaScript and Python each have a copy of these rules.
package wire

import (
	"encoding/json"
	"os"
	"path"
	"path/filepath"
	"strings"
)

// The names in a session's folder.
const (
	// FolderPrefix begins the name of the folder itself.
	FolderPrefix = "marker-watch-tests-"
	PlanFile     = "plan.json"
	// EventsFile takes one Event on each line, appended in one write.
	EventsFile = "events"
	// BellFile is a named pipe. A byte in it says that there are events worth reading now.
	BellFile = "bell"
)

// The separators of a test's id, FILE::suite > name.
const (
	AfterFile  = "::"
	AfterSuite = " > "
)

// A Mode says which tests run.
type Mode string

// The modes.
const (
	// All runs every test, the wanted and the related ones first.
	All Mode = "all"
	// Only runs the wanted tests.
	Only Mode = "only"
	// Quick runs the wanted and the related tests.
	Quick Mode = "quick"
)

// A Plan tells reporters what to run. Its paths are from Root.
type Plan struct {
	// Root has no symbolic link in it.
	Root string `json:"root"`
	Mode Mode   `json:"mode"`
	// Wanted holds files, folders and ids, each spelled as NamesOf spells it.
	Wanted []string `json:"wanted"`
	// Changed holds the files that make a test related.
	Changed []string `json:"changed"`
}

// ReadPlan reads the plan in a session's folder.
func ReadPlan(folder string) (Plan, error) {
	var plan Plan
	text, err := os.ReadFile(filepath.Join(folder, PlanFile))
	if err != nil {
		return plan, err
	}
	err = json.Unmarshal(text, &plan)
	return plan, err
}

// IsSubset reports whether the plan leaves tests out.
func (p Plan) IsSubset() bool { return p.Mode != All }

// FromRoot returns an absolute path as it is written in ids.
func (p Plan) FromRoot(file string) string {
	resolved, err := filepath.EvalSymlinks(filepath.Dir(file))
	if err == nil {
		file = filepath.Join(resolved, filepath.Base(file))
	}
	relative, err := filepath.Rel(p.Root, file)
	if err != nil {
		return file
	}
	return relative
}

// ID returns the id of a test, or the file if there is no name.
func ID(file, name string) string {
	if name == "" {
		return file
	}
	return file + AfterFile + name
}

// Split takes an id apart. The name of a file or a folder is empty.
func Split(id string) (file, name string) {
	file, name, _ = strings.Cut(id, AfterFile)
	return file, name
}

// NamesOf returns every value that selects a test: its file, the folders above that, and after the file its full
// name, its suites, and its own name. A name also counts without the parameters in its square brackets.
func NamesOf(file, name string) []string {
	names := []string{"."}
	for place := file; place != "." && place != "/"; place = path.Dir(place) {
		names = append(names, place)
	}
	if name == "" {
		return names
	}
	spellings := []string{name}
	plain, _, hasParameters := strings.Cut(name, "[")
	if hasParameters && plain != "" {
		spellings = append(spellings, plain)
	}
	for _, spelling := range spellings {
		names = append(names, ID(file, spelling))
		rest := spelling
		for range maxDepth {
			_, after, found := strings.Cut(rest, AfterSuite)
			if !found {
				break
			}
			rest = after
			suite := spelling[:len(spelling)-len(rest)-len(AfterSuite)]
			names = append(names, ID(file, suite), ID(file, rest))
		}
	}
	return names
}

// maxDepth is how many suites of a test can be named. It keeps NamesOf linear in a name made of separators.
const maxDepth = 32

// A Set holds values that select tests.
type Set map[string]bool

// NewSet returns the set of some values.
func NewSet(values []string) Set {
	set := make(Set, len(values))
	for _, value := range values {
		set[value] = true
	}
	return set
}

// Selects reports whether a value names the test. With no name, it reports whether one names the whole file.
func (s Set) Selects(file, name string) bool {
	for _, value := range NamesOf(file, name) {
		if s[value] {
			return true
		}
	}
	return false
}
