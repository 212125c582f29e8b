package tree

// A tool's configuration may be JSON, YAML, TOML, INI or a program. All are searched in one way, for
// a key and a plain value after it, and none is run. A value that is anything else is `computed`.

import (
	"encoding/json"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"marker-watch-mcp/results/lazy"
	"marker-watch-mcp/watcher/discover/internal/list"
)

// MaxConfigFiles bounds a configuration and the files that it imports.
const MaxConfigFiles = 30

// A ConfigFile is the text of one file of settings, without comments.
type ConfigFile struct {
	Path, Text string
}

// IsProgram reports whether the settings are JavaScript or TypeScript.
func (c ConfigFile) IsProgram() bool {
	return list.Has(".js .mjs .cjs .ts .mts .cts", filepath.Ext(c.Path))
}

const stringLiteral = `"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|` + "`[^`]*`"

var (
	stringOrComment = lazy.Regexp(stringLiteral + `|//.*|/\*(?s:.*?)\*/`)
	commentLine     = lazy.Regexp(`(?m)^\s*[#;].*`)
	importedName    = lazy.Regexp(`\b(?:from|import|require)\s*\(?\s*["']([^"'\n]+)["']`)
	presetName      = lazy.Regexp(`\bpreset["']?\s*:\s*["']([^"'\n]+)["']`)
	leadingString   = lazy.Regexp(`^\s*(` + stringLiteral + `)`)
	// pathCall matches the usual ways to name a path from a program's own folder, up to the first literal.
	pathCall = lazy.Regexp(`^(?:\w+\.)?(?:resolve|join)\(\s*(__dirname\s*,|import\.meta\.dirname\s*,)?`)
	valueEnd = lazy.Regexp(`^[ \t]*(?:$|[,;})\]#>]|/>|\w+=|\n\s*(?:$|[^\s+.?|&]))`)
)

// ConfigFileAt gives `computed` as the text of a file that cannot be read.
func (p *Project) ConfigFileAt(path string) ConfigFile {
	return Remember(p, "settings in "+path, func() ConfigFile {
		text, err := p.Read(path)
		if err != nil {
			text = computed
		}
		return NewConfigFile(path, text)
	})
}

// NewConfigFile takes the comments out of a text.
func NewConfigFile(path, text string) ConfigFile {
	// A CR alone ends a line too, and so a comment.
	text = strings.ReplaceAll(text, "\r", "\n")
	file := ConfigFile{Path: path}
	if !file.IsProgram() {
		file.Text = commentLine().ReplaceAllString(text, "")
		return file
	}
	file.Text = stringOrComment().ReplaceAllStringFunc(text, func(found string) string {
		if found[0] == '/' {
			return " "
		}
		return found
	})
	return file
}

// Imports returns the modules and presets that the file uses.
func (c ConfigFile) Imports() (names []string) {
	for _, match := range presetName().FindAllStringSubmatch(c.Text, -1) {
		names = append(names, match[1])
	}
	if c.IsProgram() {
		for _, match := range importedName().FindAllStringSubmatch(c.Text, -1) {
			names = append(names, match[1])
		}
	}
	return names
}

// ModuleAt returns the file that an import of a path reads.
func (p *Project) ModuleAt(path string) string {
	for _, stem := range []string{path, strings.TrimSuffix(path, filepath.Ext(path)), path + "/index"} {
		for _, ending := range []string{"", ".ts", ".js", ".mts", ".mjs", ".cts", ".cjs", ".json"} {
			if p.Exists(stem+ending) && !p.IsFolder(stem+ending) {
				return stem + ending
			}
		}
	}
	return path
}

// SharedSections returns the listed parts of the manifests in and above dir.
func (p *Project) SharedSections(dir, sections string) (files []ConfigFile) {
	if sections == "" {
		return nil
	}
	for at := range p.Upwards(dir) {
		path := filepath.Join(at, "package.json")
		if parts := Parse(p, path, fromJSON[map[string]json.RawMessage]); parts != nil {
			for name := range strings.FieldsSeq(sections) {
				files = append(files, ConfigFile{Path: path, Text: string((*parts)[name])})
			}
		}
		for _, name := range []string{"pyproject.toml", "setup.cfg", "tox.ini"} {
			files = append(files, NewConfigFile(filepath.Join(at, name), sectionsOf(p.Text(at, name), sections)))
		}
	}
	return slices.DeleteFunc(files, func(file ConfigFile) bool { return file.Text == "" })
}

// sectionsOf returns the parts of a TOML or INI file whose headers have one of the listed words.
func sectionsOf(text, sections string) string {
	var kept strings.Builder
	isWanted := false
	for line := range strings.Lines(text) {
		if strings.HasPrefix(line, "[") {
			isWanted = list.HasAny(list.WordsOf(strings.Trim(line, "[] \n")), sections)
		}
		if isWanted {
			kept.WriteString(line)
		}
	}
	return kept.String()
}

// ValuesOf returns the paths that a file gives to any of the listed keys.
func (p *Project) ValuesOf(file ConfigFile, keys string) []string {
	if keys == "" {
		return nil
	}
	name := strings.Join([]string{"values", keys, file.Path, file.Text}, "\x00")
	return slices.Clone(Remember(p, name, func() []string { return p.searchValues(file, keys) }))
}

var joiners = strings.NewReplacer("-", "", "_", "")

func (p *Project) searchValues(file ConfigFile, keys string) (values []string) {
	if file.Text == computed {
		return []string{computed}
	}
	// Most files have none of the keys, and this tells so much sooner than the pattern.
	if !list.Mentions(strings.ToLower(joiners.Replace(file.Text)), strings.ToLower(joiners.Replace(keys))) {
		return nil
	}
	key := Remember(p, "pattern for "+keys, func() *regexp.Regexp {
		names := strings.NewReplacer("-", "[-_]?").Replace(strings.Join(strings.Fields(keys), "|"))
		return regexp.MustCompile(`(?i)(?:^|[^\w$-])(?:` + names + `)["'\]]*[ \t]*[:=]\s*|[{,]\s*(?:` + names + `)\s*[,}]`)
	})
	for _, at := range key.FindAllStringIndex(file.Text, -1) {
		if last := file.Text[at[1]-1]; last != ',' && last != '}' {
			values = append(values, file.valueAt(file.Text[at[1]:])...)
		} else if file.IsProgram() {
			// In { outDir }, the value is a variable's.
			values = append(values, computed)
		}
	}
	return values
}

// valueAt reads the value at the start of text. A switch, such as true, names no path.
func (c ConfigFile) valueAt(text string) []string {
	line, _, _ := strings.Cut(text, "\n")
	if list.HasPrefixOf("true false null undefined", line) {
		return nil
	}
	if rest, isList := strings.CutPrefix(text, "["); isList {
		values, rest := leadingStrings(rest)
		if !strings.HasPrefix(strings.TrimSpace(rest), "]") {
			return []string{computed}
		}
		return values
	}
	if match := pathCall().FindStringSubmatch(text); match != nil && c.IsProgram() {
		parts, rest := leadingStrings(text[len(match[0]):])
		rest, isClosed := strings.CutPrefix(strings.TrimSpace(rest), ")")
		isAbsolute := slices.ContainsFunc(parts, filepath.IsAbs)
		if !isClosed || !valueEnd().MatchString(rest) || isAbsolute || match[1] == "" {
			return []string{computed}
		}
		return []string{filepath.Dir(c.Path) + "/" + strings.Join(parts, "/")}
	}
	if match := leadingString().FindString(text); match != "" && valueEnd().MatchString(text[len(match):]) {
		return []string{unquote(match)}
	}
	if c.IsProgram() || strings.ContainsAny(line, "\"'{$%") {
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

// SettingsOf returns the text of some files in lower case and without blanks or quotes, as in watch:true.
func SettingsOf(files []ConfigFile) string {
	var joined strings.Builder
	for _, file := range files {
		joined.WriteString(file.Text + ",")
	}
	return strings.ToLower(tight.Replace(joined.String()))
}
