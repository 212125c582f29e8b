package runners

import (
	"path/filepath"
	"slices"
	"strings"

	"marker-watch-mcp/watcher/disk"
	"marker-watch-mcp/watcher/environ"
	"marker-watch-mcp/watcher/runners/internal/wire"
)

// A Request is a command that may run tests, and which of them to run. With neither Only nor Quick, all of them run:
// first those in Failed, then those related to Changed, then the rest. Tests that share a process keep their order;
// see Report.Preview.
type Request struct {
	// Root is the project's, and Dir is where the command runs. Both are absolute.
	Root, Dir string
	Argv      []string
	Env       environ.Env
	// Programs are those that the command is known to start, by name or by path. It may be incomplete.
	Programs []string

	// Only holds the files, folders, ids and FILE::NAME to run. Paths are from Root, or absolute.
	Only []string
	// Quick runs only the tests in Failed and those related to Changed. Only wins over it.
	Quick bool
	// Failed holds the ids or files that last failed, and Changed the paths of changed files from Root.
	Failed, Changed []string

	// Scratch, if set, is told how the path of the session's folder will begin, and may add to that.
	Scratch func(stem string) (string, error)
}

func (r Request) plan() (wire.Plan, error) {
	root, err := filepath.EvalSymlinks(r.Root)
	if err != nil {
		return wire.Plan{}, err
	}
	plan := wire.Plan{Root: root, Mode: wire.All, Wanted: []string{}, Changed: []string{}}
	wanted := r.Failed
	switch {
	case len(r.Only) > 0:
		plan.Mode = wire.Only
		wanted = r.Only
	case r.Quick:
		plan.Mode = wire.Quick
	}
	for _, value := range wanted {
		plan.Wanted = append(plan.Wanted, normalize(value, r.Root, root))
	}
	if plan.Mode != wire.Only {
		plan.Changed = append(plan.Changed, r.Changed...)
	}
	return plan, nil
}

// normalize spells a value of Only as ids are spelled. It also takes a name as the language's own runner writes it.
func normalize(value string, roots ...string) string {
	file, name := wire.Split(value)
	file = filepath.Clean(strings.TrimSuffix(file, "/...")) // as go names a folder
	for _, root := range roots {
		if filepath.IsAbs(file) && disk.Contains(root, file) {
			file, _ = filepath.Rel(root, file)
		}
	}
	separator := languageOf(file).separator
	// pytest's parameters, in square brackets, may hold either separator.
	end := strings.IndexByte(name+"[", '[')
	switch {
	case separator == "/" && !strings.Contains(name, wire.AfterSuite):
		// go writes a subtest's spaces as underscores.
		name = strings.NewReplacer(" ", "_", "/", wire.AfterSuite).Replace(name)
	case separator == "::":
		name = strings.ReplaceAll(name[:end], separator, wire.AfterSuite) + name[end:]
	}
	return wire.ID(file, name)
}

// CouldRun reports whether a value of Only could name tests of the request's command. It judges by the folder and by
// the kind of file, and says yes when in doubt. It uses Root, Dir, Argv and Programs.
func (r Request) CouldRun(value string) bool {
	file, _ := wire.Split(normalize(value, r.Root))
	if !filepath.IsLocal(file) {
		return false
	}
	place := filepath.Join(r.Root, file)
	if !disk.Contains(r.Dir, place) && !disk.Contains(place, r.Dir) {
		return false
	}
	wanted := languageOf(file)
	if wanted.name == "" {
		return true
	}
	var started []string
	for _, program := range r.knownPrograms() {
		for _, language := range languages {
			if slices.Contains(language.programs, program) {
				started = append(started, language.name)
			}
		}
	}
	return len(started) == 0 || slices.Contains(started, wanted.name) || r.startsScripts()
}

// knownPrograms returns the base names of Programs and of the words of the command, one of which may be a program.
func (r Request) knownPrograms() []string {
	var names []string
	for _, program := range r.Programs {
		names = append(names, filepath.Base(program))
	}
	for word := range strings.FieldsSeq(strings.Join(r.Argv, " ")) {
		names = append(names, filepath.Base(word))
	}
	return names
}

// startsScripts reports whether the command goes through a program that can start a runner of any language.
func (r Request) startsScripts() bool {
	return slices.ContainsFunc(r.knownPrograms(), func(name string) bool {
		return slices.Contains([]string{"make", "gmake", "just", "task", "turbo", "nx"}, name)
	})
}
