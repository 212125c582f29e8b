package tasks

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"marker-watch-mcp/results/lazy"
)

const (
	// maxEnvs bounds the names that a list with braces stands for.
	maxEnvs = 256
	// maxSubstitutions bounds those of one setting, and so ends a cycle. maxSetting bounds its text.
	maxSubstitutions = 200
	maxSetting       = 64 << 10
)

// A Tox is tox's settings: the text of each key of each section. Keys are in lower case, with no underscores.
type Tox map[string]map[string]string

// ParseToxINI reads tox.ini or setup.cfg.
func ParseToxINI(text string) Tox {
	config := Tox{}
	section := map[string]string{}
	key := ""
	for line := range strings.Lines(strings.ReplaceAll(text, "\r", "\n")) {
		code, _, _ := strings.Cut(strings.TrimSpace(line), " #")
		switch {
		case code == "" || code[0] == '#' || code[0] == ';':
		case line[0] == '[':
			section = map[string]string{}
			config[strings.TrimPrefix(strings.Trim(code, "[] "), "tox:")] = section
		case line[0] == ' ' || line[0] == '\t':
			if len(section[key]) < maxSetting {
				section[key] += "\n" + code
			}
		default:
			name, value, _ := strings.Cut(code, "=")
			key = keyOf(name)
			section[key] = strings.TrimSpace(value)
		}
	}
	return config
}

func keyOf(name string) string {
	return strings.ToLower(strings.ReplaceAll(strings.TrimSpace(name), "_", ""))
}

// expandNames returns the names that a list such as py{39,310}-django4, lint stands for.
func expandNames(list string) (names []string) {
	queue := []string{list}
	for round := 0; len(queue) > 0 && round < 4*maxEnvs && len(names) < maxEnvs; round++ {
		text := strings.TrimLeft(queue[0], ", \n")
		queue = queue[1:]
		name := firstName().FindString(text)
		if name == "" {
			continue
		}
		before, rest, hasChoices := strings.Cut(name, "{")
		choices, after, _ := strings.Cut(rest, "}")
		var next []string
		if hasChoices {
			for choice := range strings.SplitSeq(choices, ",") {
				next = append(next, before+strings.TrimSpace(choice)+after)
			}
		} else {
			names = append(names, strings.TrimSpace(name))
		}
		queue = slices.Concat(next[:min(len(next), maxEnvs)], []string{text[len(name):]}, queue)
	}
	return names
}

var (
	firstName    = lazy.Regexp(`^(?:[^,{\n]|\{[^{}]*\})+`)
	pythonFactor = lazy.Regexp(`^(?:py|pypy|cpython)?[\d.]*t?(?:-|$)`)
	condition    = lazy.Regexp(`^([\w{}.!,-]+(?:, *[\w{}.!,-]+)*):(?:\s+|$)`)
	substitution = lazy.Regexp(`\{([^{}]*)\}`)
)

// IsPythonEnv reports whether an environment is named for a version of Python, as py312-django5 is.
func IsPythonEnv(name string) bool { return pythonFactor().MatchString(name) }

// DefaultEnvs returns what a plain tox runs: its first Python, and the environments that have other names.
func (t Tox) DefaultEnvs() (envs []string) {
	// With these sections, a plug-in runs only the environments that they give to CI's Python.
	forCI := t["gh-actions"]["python"] + t["gh"]["python"]
	for _, name := range expandNames(t["tox"]["envlist"]) {
		isRepeated := IsPythonEnv(name) && slices.ContainsFunc(envs, IsPythonEnv)
		isLeftOut := forCI != "" && !IsPythonEnv(name) && !strings.Contains(forCI, name)
		if !isRepeated && !isLeftOut {
			envs = append(envs, name)
		}
	}
	if envs == nil {
		return []string{"py"}
	}
	return envs
}

// EnvsWith returns the listed environments that have a factor or a label.
func (t Tox) EnvsWith(word string) (envs []string) {
	for _, name := range expandNames(t["tox"]["envlist"]) {
		labels := expandNames(t.raw(name, "labels"))
		if slices.Contains(append(labels, strings.Split(name, "-")...), word) {
			envs = append(envs, name)
		}
	}
	return envs
}

func (t Tox) raw(env, key string) string {
	if text, isSet := t.own(env, key); isSet {
		return text
	}
	bases, _ := t.own(env, "base")
	for _, section := range expandNames(cmp.Or(bases, "testenv")) {
		if text, isSet := t[section][key]; isSet {
			return text
		}
	}
	return ""
}

// own returns a setting of the sections that name an environment.
func (t Tox) own(env, key string) (text string, isSet bool) {
	for _, section := range slices.Sorted(maps.Keys(t)) {
		names, isEnv := strings.CutPrefix(section, "testenv:")
		text, isSet := t[section][key]
		if isEnv && isSet && slices.Contains(expandNames(names), env) {
			return text, true
		}
	}
	return "", false
}

// lines returns a setting's lines for an environment, with their substitutions made.
func (t Tox) lines(env, key, arguments string) (lines []string) {
	text := strings.ReplaceAll(t.raw(env, key), "[]", "{posargs}")
	for range maxSubstitutions {
		text = selectLines(text, env)
		at := substitution().FindStringSubmatchIndex(text)
		if at == nil {
			return strings.FieldsFunc(text, func(r rune) bool { return r == '\n' })
		}
		text = text[:at[0]] + t.substitute(text[at[2]:at[3]], env, arguments) + text[at[1]:]
		if len(text) > maxSetting {
			break
		}
	}
	return []string{unknown}
}

// selectLines keeps the lines whose factors, as in `py39,!lint: ...`, an environment has.
func selectLines(text, env string) string {
	factors := strings.Split(env, "-")
	isLacking := func(factor string) bool {
		name, isNegated := strings.CutPrefix(factor, "!")
		return slices.Contains(factors, name) == isNegated
	}
	holds := func(choice string) bool { return !slices.ContainsFunc(strings.Split(choice, "-"), isLacking) }
	var kept []string
	for line := range strings.SplitSeq(strings.ReplaceAll(text, "\\\n", " "), "\n") {
		match := condition().FindStringSubmatch(line)
		if match == nil {
			kept = append(kept, line)
		} else if slices.ContainsFunc(expandNames(match[1]), holds) {
			kept = append(kept, line[len(match[0]):])
		}
	}
	return strings.Join(kept, "\n")
}

func (t Tox) substitute(text, env, arguments string) string {
	if reference, isReference := strings.CutPrefix(text, "["); isReference {
		section, key, _ := strings.Cut(reference, "]")
		return t[section][keyOf(key)]
	}
	name, rest, _ := strings.Cut(text, ":")
	switch strings.ReplaceAll(name, "_", "") {
	case "posargs":
		return cmp.Or(arguments, rest)
	case "env":
		_, fallback, _ := strings.Cut(rest, ":")
		return fallback
	case "tty":
		_, withoutTerminal, _ := strings.Cut(rest, ":")
		return withoutTerminal
	case "toxinidir", "toxroot":
		return "$TOX_ROOT"
	case "envpython", "basepython":
		return "python"
	case "envbindir":
		return "$TOX_BIN"
	case "envname":
		return env
	case "/":
		return "/"
	}
	return unknown
}

// Commands returns those of an environment whose failure fails it. Arguments is the shell text after tox's --.
func (t Tox) Commands(env, arguments string) (commands []Command) {
	if strings.EqualFold(t.raw(env, "ignoreoutcome"), "true") {
		return nil
	}
	dir := strings.ReplaceAll(strings.Join(t.lines(env, "changedir", ""), ""), "$TOX_ROOT", ".")
	root := "."
	if dir != "" && dir != "." {
		root = strings.TrimSuffix(strings.Repeat("../", 1+strings.Count(strings.Trim(dir, "./"), "/")), "/")
	}
	places := strings.NewReplacer("$TOX_ROOT", root, "$TOX_BIN/", "", "$TOX_BIN", unknown)
	var variables []string
	for _, line := range t.lines(env, "setenv", "") {
		name, value, isSet := strings.Cut(places.Replace(line), "=")
		if isSet {
			variables = append(variables, strings.TrimSpace(name)+"="+strings.TrimSpace(value))
		}
	}
	for _, key := range []string{"commandspre", "commands", "commandspost"} {
		for _, line := range t.lines(env, key, arguments) {
			if !strings.HasPrefix(line, "-") {
				commands = append(commands, Command{Line: places.Replace(line), Dir: dir, Env: variables})
			}
		}
	}
	return commands
}
