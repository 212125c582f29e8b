package finding

// A tool's configuration may be JSON, YAML, TOML, INI or a program. All are searched in one way, for
// a key and a plain value after it, and none is run. A value that is anything else is `computed`.

import (
	"encoding/json"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// maxConfigFiles bounds a configuration and the files that it imports.
const maxConfigFiles = 30

// A configuration says where a tool's settings are. Lists are words separated by spaces.
type configuration struct {
	// files lists how their names begin. The nearest folder that has one counts.
	files string
	// flags name a file in their place.
	flags string
	// sections are the tool's parts of the files that tools share, such as package.json and pyproject.toml.
	sections string
	// base lists the keys and flags that name the folder from which the tool's places count.
	base string
}

// A configFile is the text of one file of settings, without comments.
type configFile struct {
	path, text string
}

func (c configFile) isProgram() bool {
	return inList(".js .mjs .cjs .ts .mts .cts", filepath.Ext(c.path))
}

func lazyPattern(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

const stringLiteral = `"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|` + "`[^`]*`"

var (
	stringOrComment = lazyPattern(stringLiteral + `|//.*|/\*(?s:.*?)\*/`)
	commentLine     = lazyPattern(`(?m)^\s*[#;].*`)
	importedName    = lazyPattern(`\b(?:from|import|require)\s*\(?\s*["']([^"'\n]+)["']`)
	presetName      = lazyPattern(`\bpreset["']?\s*:\s*["']([^"'\n]+)["']`)
	leadingString   = lazyPattern(`^\s*(` + stringLiteral + `)`)
	// pathCall matches the usual ways to name a path from a program's own folder, up to the first literal.
	pathCall = lazyPattern(`^(?:\w+\.)?(?:resolve|join)\(\s*(__dirname\s*,|import\.meta\.dirname\s*,)?`)
	valueEnd = lazyPattern(`^[ \t]*(?:$|[,;})\]#>]|/>|\w+=|\n\s*(?:$|[^\s+.?|&]))`)
)

// configFiles returns the settings that a call of a tool reads.
func (t *trace) configFiles(w *work) []configFile {
	config := w.tool.config
	if config == (configuration{}) {
		return nil
	}
	named := flagValues(w.args, config.flags)
	key := strings.Join(append([]string{w.dir, config.files, config.sections}, named...), "\x00")
	return remember(t.finder, key, func() []configFile { return slices.Clip(t.readConfigFiles(w, named)) })
}

func (t *trace) readConfigFiles(w *work, named []string) (files []configFile) {
	config := w.tool.config
	var paths []string
	for _, name := range named {
		if name != "" && !strings.HasPrefix(name, "-") {
			paths = append(paths, resolve(w.dir, name))
		}
	}
	for dir := range t.upwards(w.dir) {
		if len(paths) > 0 || config.files == "" {
			break
		}
		for _, name := range t.List(dir) {
			if hasPrefixIn(config.files, name) && !strings.HasSuffix(name, "/") {
				paths = append(paths, filepath.Join(dir, name))
			}
		}
	}
	for i := 0; i < len(paths) && i < maxConfigFiles; i++ {
		file := t.configFileAt(paths[i])
		files = append(files, file)
		for _, name := range file.imports() {
			path := t.moduleAt(resolve(filepath.Dir(file.path), name))
			isOwn := strings.HasPrefix(name, ".") && filepath.Base(path) != "package.json"
			if isOwn && !slices.Contains(paths, path) {
				paths = append(paths, path)
			}
		}
	}
	if len(paths) > maxConfigFiles {
		files = append(files, configFile{text: computed})
	}
	return append(files, t.sharedSections(w.dir, config.sections)...)
}

// configFileAt gives `computed` as the text of a file that cannot be read.
func (f *finder) configFileAt(path string) configFile {
	return remember(f, "settings in "+path, func() configFile {
		text, err := f.Read(path)
		if err != nil {
			text = computed
		}
		return newConfigFile(path, text)
	})
}

func newConfigFile(path, text string) configFile {
	// A CR alone ends a line too, and so a comment.
	text = strings.ReplaceAll(text, "\r", "\n")
	file := configFile{path: path}
	if !file.isProgram() {
		file.text = commentLine().ReplaceAllString(text, "")
		return file
	}
	file.text = stringOrComment().ReplaceAllStringFunc(text, func(found string) string {
		if found[0] == '/' {
			return " "
		}
		return found
	})
	return file
}

func (c configFile) imports() (names []string) {
	for _, match := range presetName().FindAllStringSubmatch(c.text, -1) {
		names = append(names, match[1])
	}
	if c.isProgram() {
		for _, match := range importedName().FindAllStringSubmatch(c.text, -1) {
			names = append(names, match[1])
		}
	}
	return names
}

// moduleAt returns the file that an import of a path reads.
func (f *finder) moduleAt(path string) string {
	for _, stem := range []string{path, strings.TrimSuffix(path, filepath.Ext(path)), path + "/index"} {
		for _, ending := range []string{"", ".ts", ".js", ".mts", ".mjs", ".cts", ".cjs", ".json"} {
			if f.Exists(stem+ending) && !f.IsFolder(stem+ending) {
				return stem + ending
			}
		}
	}
	return path
}

// sharedSections returns the listed parts of the manifests in and above dir.
func (f *finder) sharedSections(dir, sections string) (files []configFile) {
	if sections == "" {
		return nil
	}
	for at := range f.upwards(dir) {
		path := filepath.Join(at, "package.json")
		if parts := parse(f, path, fromJSON[map[string]json.RawMessage]); parts != nil {
			for name := range strings.FieldsSeq(sections) {
				files = append(files, configFile{path: path, text: string((*parts)[name])})
			}
		}
		for _, name := range []string{"pyproject.toml", "setup.cfg", "tox.ini"} {
			files = append(files, newConfigFile(filepath.Join(at, name), sectionsOf(f.text(at, name), sections)))
		}
	}
	return slices.DeleteFunc(files, func(file configFile) bool { return file.text == "" })
}

// sectionsOf returns the parts of a TOML or INI file whose headers have one of the listed words.
func sectionsOf(text, sections string) string {
	var kept strings.Builder
	isWanted := false
	for line := range strings.Lines(text) {
		if strings.HasPrefix(line, "[") {
			isWanted = hasAny(wordsOf(strings.Trim(line, "[] \n")), sections)
		}
		if isWanted {
			kept.WriteString(line)
		}
	}
	return kept.String()
}

// valuesOf returns the paths that a file gives to any of the listed keys.
func (f *finder) valuesOf(file configFile, keys string) (values []string) {
	if keys == "" {
		return nil
	}
	if file.text == computed {
		return []string{computed}
	}
	key := remember(f, "pattern for "+keys, func() *regexp.Regexp {
		names := strings.NewReplacer("-", "[-_]?").Replace(strings.Join(strings.Fields(keys), "|"))
		return regexp.MustCompile(`(?i)(?:^|[^\w$-])(?:` + names + `)["'\]]*[ \t]*[:=]\s*|[{,]\s*(?:` + names + `)\s*[,}]`)
	})
	for _, at := range key.FindAllStringIndex(file.text, -1) {
		if last := file.text[at[1]-1]; last != ',' && last != '}' {
			values = append(values, file.valueAt(file.text[at[1]:])...)
		} else if file.isProgram() {
			// In { outDir }, the value is a variable's.
			values = append(values, computed)
		}
	}
	return values
}

// valueAt reads the value at the start of text. A switch, such as true, names no path.
func (c configFile) valueAt(text string) []string {
	line, _, _ := strings.Cut(text, "\n")
	if hasPrefixIn("true false null undefined", line) {
		return nil
	}
	if rest, isList := strings.CutPrefix(text, "["); isList {
		values, rest := leadingStrings(rest)
		if !strings.HasPrefix(strings.TrimSpace(rest), "]") {
			return []string{computed}
		}
		return values
	}
	if match := pathCall().FindStringSubmatch(text); match != nil && c.isProgram() {
		parts, rest := leadingStrings(text[len(match[0]):])
		rest, isClosed := strings.CutPrefix(strings.TrimSpace(rest), ")")
		isAbsolute := slices.ContainsFunc(parts, filepath.IsAbs)
		if !isClosed || !valueEnd().MatchString(rest) || isAbsolute || match[1] == "" {
			return []string{computed}
		}
		return []string{filepath.Dir(c.path) + "/" + strings.Join(parts, "/")}
	}
	if match := leadingString().FindString(text); match != "" && valueEnd().MatchString(text[len(match):]) {
		return []string{unquote(match)}
	}
	if c.isProgram() || strings.ContainsAny(line, "\"'{$%") {
		return []string{computed}
	}
	line, _, _ = strings.Cut(line, " #")
	return []string{strings.TrimSpace(line)}
}

// leadingStrings reads literals, separated by commas.
func leadingStrings(text string) (values []string, rest string) {
	for {
		match := leadingString().FindString(text)
		if match == "" {
			return values, text
		}
		values = append(values, unquote(match))
		text = strings.TrimPrefix(strings.TrimSpace(text[len(match):]), ",")
	}
}

func unquote(literal string) string {
	literal = strings.TrimSpace(literal)
	if strings.ContainsAny(literal, `\$`) || strings.HasPrefix(literal[1:], "~") {
		return computed
	}
	return strings.Replace(literal[1:len(literal)-1], "<rootDir>", ".", 1)
}

var tight = strings.NewReplacer(" ", "", "\t", "", "\n", "", `"`, "", "'", "", "=", ":")

// settingsOf returns the text of some files in lower case and without blanks or quotes, as in watch:true.
func settingsOf(files []configFile) string {
	var joined strings.Builder
	for _, file := range files {
		joined.WriteString(file.text + ",")
	}
	return strings.ToLower(tight.Replace(joined.String()))
}

// hasPrefixIn reports whether the text begins with one of the listed words.
func hasPrefixIn(list, text string) bool {
	return slices.ContainsFunc(strings.Fields(list), func(prefix string) bool { return strings.HasPrefix(text, prefix) })
}
