package finding

import (
	"path/filepath"
	"slices"
	"strings"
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
func (t *trace) judgeOutputs(w *work) {
	for _, out := range append([]output{commonOutput}, w.tool.writes...) {
		places := t.placesOf(w, out)
		isAllowed := !slices.ContainsFunc(places, func(p place) bool { return !t.mayWrite(p.dir, p.path) })
		if !isAllowed && w.kind != "" && !w.tool.builds {
			t.mendOutput(w, out)
			places = t.placesOf(w, out)
		}
		for _, p := range places {
			c := w.call
			c.dir = p.dir
			t.writes(c, p.path)
		}
	}
}

func (t *trace) mendOutput(w *work, out output) {
	for i := len(w.args) - 1; i > 0; i-- {
		name, _, isJoined := strings.Cut(w.args[i], "=")
		if !isFlagIn(out.flags, name) {
			continue
		}
		end := i + 1
		if !isJoined && end < len(w.args) {
			end++
		}
		w.args = slices.Delete(w.args, i, end)
		t.mended = true
	}
	if out.instead != "" {
		t.add(w, strings.Fields(out.instead)...)
	}
}

func (t *trace) placesOf(w *work, out output) (places []place) {
	args := slices.Concat(w.args, t.configuredArgs(w))
	files := t.configFiles(w)
	if hasAny(args, out.off) || !out.isOn(args, files) {
		return nil
	}
	paths := out.namedBy(args)
	if value := t.variable(w.call, out.variable); len(paths) == 0 && value != "" {
		paths = []string{value}
	}
	bases := t.basesOf(w, files)
	if len(paths) == 0 {
		paths = t.configuredPaths(out, files, bases)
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

func (out output) isOn(args []string, files []configFile) bool {
	if out.when == "" && out.whenSet == "" {
		return true
	}
	for wanted := range strings.FieldsSeq(out.when) {
		flag, value, hasValue := strings.Cut(wanted, "=")
		if slices.Contains(flagValues(args, flag), value) || (!hasValue && findFlag(args, flag) != "") {
			return true
		}
	}
	return mentions(settingsOf(files), strings.ToLower(out.whenSet))
}

func (out output) namedBy(args []string) (paths []string) {
	for _, value := range flagValues(args, out.flags) {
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

func isStream(path string) bool { return inList("stdout stderr - skip-covered", path) }

func (t *trace) configuredPaths(out output, files []configFile, bases []string) (paths []string) {
	for _, file := range files {
		paths = append(paths, t.valuesOf(file, out.keys)...)
	}
	isPlaced := len(paths) > 0
	// A program may set a key only for some of its builds, so a usual place that exists is still at risk.
	mayVary := slices.ContainsFunc(files, configFile.isProgram)
	for usual := range strings.FieldsSeq(out.usual) {
		exists := slices.ContainsFunc(bases, func(base string) bool { return t.Exists(resolve(base, usual)) })
		isAtRisk := exists && (mayVary || out.onlyDeletes)
		if isAtRisk || (!isPlaced && !out.onlyDeletes) {
			paths = append(paths, usual)
		}
	}
	return paths
}

// basesOf returns the folders from which a tool may count its places.
func (t *trace) basesOf(w *work, files []configFile) (bases []string) {
	config := w.tool.config
	named := flagValues(w.args, config.base)
	if w.tool.baseOperand != nil {
		named = append(named, w.tool.baseOperand(w)...)
	}
	for _, name := range named {
		bases = append(bases, resolve(w.dir, name))
	}
	for _, file := range files {
		for _, name := range t.valuesOf(file, strings.ReplaceAll(config.base, "--", "")) {
			bases = append(bases, resolve(w.dir, name), resolve(filepath.Dir(file.path), name))
		}
	}
	if len(bases) == 0 {
		bases = []string{w.dir}
		for _, name := range flagValues(w.args, config.flags) {
			if config.base != "" {
				bases = append(bases, filepath.Dir(resolve(w.dir, name)))
			}
		}
	}
	if slices.ContainsFunc(bases, func(base string) bool { return strings.Contains(base, computed) }) {
		return []string{computed}
	}
	return slices.Compact(bases)
}

// configuredArgs returns the arguments that a tool's configuration and variables add to its call.
func (t *trace) configuredArgs(w *work) []string {
	if w.tool.moreArgs == nil {
		return nil
	}
	return w.tool.moreArgs(t, w)
}

// variable returns the value that a call has: the entry's own, or else the asker's.
func (t *trace) variable(c call, name string) string {
	if name == "" {
		return ""
	}
	if value, isSet := c.env.Lookup(name); isSet {
		return value
	}
	return t.Getenv(name)
}
