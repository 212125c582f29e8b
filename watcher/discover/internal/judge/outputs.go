package judge

import (
	"path/filepath"
	"slices"
	"strings"

	"marker-watch-mcp/watcher/discover/internal/argv"
	"marker-watch-mcp/watcher/discover/internal/list"
	"marker-watch-mcp/watcher/discover/internal/shell"
	"marker-watch-mcp/watcher/discover/internal/tree"
)

// An output is something that a tool writes, and says where its place is named. Flags go before the
// variable, that before the keys, and those before the usual places. Lists are words separated by spaces.
type output struct {
	flags, variable string
	// after is what comes before the place in a flag's value, such as the colon in html:report.
	after string
	// keys are those of the tool's configuration. A hyphen in one stands for any way to join words.
	keys  string
	usual string
	// when lists flags, and whenSet settings, of which one must be there. A flag may have its value, as in --report=html.
	when, whenSet string
	// off lists flags with which nothing is written.
	off string
	// instead holds the flags that are added to mend a command whose place is not allowed. With
	// none, a check's own flag for the place is removed.
	instead string
	// onlyDeletes marks a usual place that the tool clears and never makes.
	onlyDeletes bool
}

// commonOutput serves every tool.
var commonOutput = output{flags: `--output-file --out-file --out-dir --output-dir --report-file --reporter-file
	--reporter-outfile --junit-xml --log-file`}

// always returns the outputs of a tool whose places are fixed.
func always(places string) []output { return []output{{usual: places}} }

// A place is a path, and the folder from which it counts.
type place struct{ dir, path string }

// judgeOutputs applies the rule of safety to all that a call of a tool writes.
func (j *judging) judgeOutputs(w *Work) {
	for _, out := range append([]output{commonOutput}, w.Tool.writes...) {
		places := j.placesOf(w, out)
		isAllowed := !slices.ContainsFunc(places, func(p place) bool { return !j.MayWrite(p.dir, p.path) })
		if !isAllowed && w.Kind != "" && !w.Tool.builds {
			j.mendOutput(w, out)
			places = j.placesOf(w, out)
		}
		for _, p := range places {
			c := w.Call
			c.Dir = p.dir
			j.writes(c, p.path)
		}
	}
}

func (j *judging) mendOutput(w *Work, out output) {
	for i := len(w.Args) - 1; i > 0; i-- {
		name, _, isJoined := strings.Cut(w.Args[i], "=")
		if !argv.IsIn(out.flags, name) {
			continue
		}
		end := i + 1
		if !isJoined && end < len(w.Args) {
			end++
		}
		w.Args = slices.Delete(w.Args, i, end)
		j.mended = true
	}
	if out.instead != "" {
		j.add(w, strings.Fields(out.instead)...)
	}
}

func (j *judging) placesOf(w *Work, out output) (places []place) {
	args := slices.Concat(w.Args, j.configuredArgs(w))
	files := j.configFiles(w)
	if list.HasAny(args, out.off) || !out.isOn(args, files) {
		return nil
	}
	paths := out.namedBy(args)
	if value := j.variable(w.Call, out.variable); len(paths) == 0 && value != "" {
		paths = []string{value}
	}
	bases := j.basesOf(w, files)
	if len(paths) == 0 {
		paths = j.configuredPaths(out, files, bases)
	}
	for _, path := range paths {
		for _, base := range bases {
			if base == computed {
				path = computed
			}
			places = append(places, place{dir: base, path: path})
		}
	}
	return places
}

func (out output) isOn(args []string, files []tree.ConfigFile) bool {
	if out.when == "" && out.whenSet == "" {
		return true
	}
	for wanted := range strings.FieldsSeq(out.when) {
		flag, value, hasValue := strings.Cut(wanted, "=")
		if slices.Contains(argv.Values(args, flag), value) || (!hasValue && argv.Find(args, flag) != "") {
			return true
		}
	}
	return list.Mentions(tree.SettingsOf(files), strings.ToLower(out.whenSet))
}

func (out output) namedBy(args []string) (paths []string) {
	for _, value := range argv.Values(args, out.flags) {
		if out.after == "" {
			paths = append(paths, value)
			continue
		}
		for part := range strings.SplitSeq(value, ",") {
			if _, path, found := strings.Cut(part, out.after); found {
				paths = append(paths, path)
			}
		}
	}
	return slices.DeleteFunc(paths, isStream)
}

func isStream(path string) bool { return list.Has("stdout stderr - skip-covered", path) }

func (j *judging) configuredPaths(out output, files []tree.ConfigFile, bases []string) (paths []string) {
	for _, file := range files {
		paths = append(paths, j.ValuesOf(file, out.keys)...)
	}
	isPlaced := len(paths) > 0
	// A program may set a key only for some of its builds, so a usual place that exists is still at risk.
	mayVary := slices.ContainsFunc(files, tree.ConfigFile.IsProgram)
	for usual := range strings.FieldsSeq(out.usual) {
		exists := slices.ContainsFunc(bases, func(base string) bool { return j.Exists(shell.Resolve(base, usual)) })
		isAtRisk := exists && (mayVary || out.onlyDeletes)
		if isAtRisk || (!isPlaced && !out.onlyDeletes) {
			paths = append(paths, usual)
		}
	}
	return paths
}

// basesOf returns the folders from which a tool may count its places.
func (j *judging) basesOf(w *Work, files []tree.ConfigFile) (bases []string) {
	config := w.Tool.config
	named := argv.Values(w.Args, config.base)
	if w.Tool.baseOperand != nil {
		named = append(named, w.Tool.baseOperand(w)...)
	}
	for _, name := range named {
		bases = append(bases, shell.Resolve(w.Dir, name))
	}
	for _, file := range files {
		for _, name := range j.ValuesOf(file, strings.ReplaceAll(config.base, "--", "")) {
			bases = append(bases, shell.Resolve(w.Dir, name), shell.Resolve(filepath.Dir(file.Path), name))
		}
	}
	if len(bases) == 0 {
		bases = []string{w.Dir}
		for _, name := range argv.Values(w.Args, config.flags) {
			if config.base != "" {
				bases = append(bases, filepath.Dir(shell.Resolve(w.Dir, name)))
			}
		}
	}
	if slices.ContainsFunc(bases, func(base string) bool { return strings.Contains(base, computed) }) {
		return []string{computed}
	}
	return slices.Compact(bases)
}

// configuredArgs returns the arguments that a tool's configuration and variables add to its call.
func (j *judging) configuredArgs(w *Work) []string {
	if w.Tool.moreArgs == nil {
		return nil
	}
	return w.Tool.moreArgs(j, w)
}

// variable returns the value that a call has: the entry's own, or else the asker's.
func (j *judging) variable(c shell.Call, name string) string {
	if name == "" {
		return ""
	}
	if value, isSet := c.Env.Lookup(name); isSet {
		return value
	}
	return j.Getenv(name)
}
