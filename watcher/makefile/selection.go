package makefile

import (
	"fmt"
	"log/slog"
	"slices"
	"strings"
)

// maxNamesListed bounds the list of targets in a message.
const maxNamesListed = 100

// A Selection says which targets are offered. The zero value offers the documented ones.
type Selection struct {
	// Allowed, if not empty, are the only targets offered, documented or not.
	Allowed, Exclude []string
	// All offers undocumented targets too.
	All bool
	// Watched are the goals of the command being supervised, which never end.
	Watched []string
}

// Exposed returns the targets on offer, in the file's order. A rule for an absolute path
// follows them only if Allowed names it, though Lookup finds it as it does any other.
func (s Selection) Exposed(file *File) []Target {
	var exposed []Target
	for _, target := range file.Targets {
		if s.objection(target) == "" {
			exposed = append(exposed, target)
		}
	}
	for _, target := range file.absolute {
		if len(s.Allowed) > 0 && s.objection(target) == "" {
			exposed = append(exposed, target)
		}
	}
	return exposed
}

// objection says why a target is not offered, or "" if it is.
func (s Selection) objection(target Target) string {
	allowed := slices.Contains(s.Allowed, target.Name)
	switch {
	case target.Hidden:
		return "the Makefile marks it @internal or @skip, and no flag overrides that"
	case !isGoal(target.Name):
		return notAGoal
	case slices.Contains(s.Watched, target.Name):
		return "it is the watcher, which this server already runs; call check_build for its result"
	case slices.Contains(s.Exclude, target.Name):
		return "--exclude names it"
	case len(s.Allowed) > 0 && !allowed:
		return "--allowed-targets does not name it"
	case !target.Documented && !allowed && !s.All:
		return "it is undocumented; add `## text` to its rule, or start the server with --all-targets or --allowed-targets"
	}
	return ""
}

// Lookup returns a target that is on offer. Its error wraps ErrRefused and says why it is not.
func (s Selection) Lookup(file *File, name string) (Target, error) {
	target, found := file.target(name)
	if !found {
		return Target{}, refusef("there is no target %.200q. Available: %s", name, listNames(s.Exposed(file)))
	}
	if objection := s.objection(target); objection != "" {
		return Target{}, refusef("target %q is not exposed: %s", name, objection)
	}
	return target, nil
}

// Check returns an error if an allowed target does not exist. Other names that have no
// effect are logged.
func (s Selection) Check(file *File) error {
	var missing []Target
	for _, name := range s.Allowed {
		if target, found := file.target(name); !found {
			missing = append(missing, Target{Name: name})
		} else if objection := s.objection(target); objection != "" {
			slog.Warn("an allowed target is not exposed", "target", name, "reason", objection)
		}
	}
	for _, name := range s.Exclude {
		if _, found := file.target(name); !found {
			slog.Warn("--exclude names no target", "name", name)
		}
	}
	if len(missing) > 0 {
		return fmt.Errorf("--allowed-targets: not found in %s: %s. Its targets are: %s",
			file.Path, listNames(missing), listNames(Selection{All: true}.Exposed(file)))
	}
	return nil
}

func (f *File) target(name string) (Target, bool) {
	for _, targets := range [][]Target{f.Targets, f.absolute} {
		if at := slices.IndexFunc(targets, func(target Target) bool { return target.Name == name }); at >= 0 {
			return targets[at], true
		}
	}
	return Target{}, false
}

func listNames(targets []Target) string {
	if len(targets) == 0 {
		return "none"
	}
	var names []string
	for _, target := range targets[:min(len(targets), maxNamesListed)] {
		names = append(names, target.Name)
	}
	if more := len(targets) - len(names); more > 0 {
		names = append(names, fmt.Sprintf("and %d more", more))
	}
	return strings.Join(names, ", ")
}
