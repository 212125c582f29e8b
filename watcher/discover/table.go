package discover

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"marker-watch-mcp/markers"
)

// maxPatterns bounds a check's patterns, each of which is tried on every line.
const maxPatterns = 32

// A table is one check as the project file has it. Keys that take values of two types are `any`, as
// the TOML library has it. The tag `is` says what a key takes, for messages.
type table struct {
	Run      any               `toml:"run,omitempty" is:"a string, or an array of strings"`
	Watch    any               `toml:"watch,omitempty" is:"a string, or an array of strings"`
	RunTests any               `toml:"run-tests,omitempty" is:"a string, or an array of strings"`
	Fix      string            `toml:"fix,omitempty" is:"a string"`
	Dir      string            `toml:"dir,omitempty" is:"a string"`
	Inputs   []string          `toml:"inputs,omitempty" is:"an array of strings"`
	Ignore   []string          `toml:"ignore,omitempty" is:"an array of strings"`
	Needs    []string          `toml:"needs,omitempty" is:"an array of strings"`
	Eager    bool              `toml:"eager,omitempty" is:"true or false"`
	Timeout  any               `toml:"timeout,omitempty" is:"a time such as \"90s\" or \"10m\""`
	Patterns []string          `toml:"patterns,omitempty" is:"an array of strings"`
	Env      map[string]string `toml:"env,inline,omitempty" is:"a table of strings"`

	Preset         string `toml:"preset,omitempty" is:"a string"`
	StartMarker    string `toml:"start-marker,omitempty" is:"a string"`
	EndMarker      string `toml:"end-marker,omitempty" is:"a string"`
	StartPattern   string `toml:"start-pattern,omitempty" is:"a string"`
	EndPattern     string `toml:"end-pattern,omitempty" is:"a string"`
	SuccessPattern string `toml:"success-pattern,omitempty" is:"a string"`
	FailurePattern string `toml:"failure-pattern,omitempty" is:"a string"`
	TriggerWindow  any    `toml:"trigger-window,omitempty" is:"a time such as \"500ms\""`
	RerunKeys      string `toml:"rerun-keys,omitempty" is:"a string"`
	NoPTY          bool   `toml:"no-pty,omitempty" is:"true or false"`
}

// keyTypes says what each key takes.
var keyTypes = sync.OnceValue(func() map[string]string {
	types := map[string]string{}
	for _, field := range reflect.VisibleFields(reflect.TypeFor[table]()) {
		key, _, _ := strings.Cut(field.Tag.Get("toml"), ",")
		types[key] = field.Tag.Get("is")
	}
	return types
})

func mustBe(key string) error { return fmt.Errorf("%s must be %s", key, keyTypes()[key]) }

// spec checks the values. Its error begins with the key.
func (t table) spec(name string) (Spec, error) {
	spec := Spec{
		Name: name, Source: FileName, Fix: t.Fix, Dir: strings.TrimPrefix(filepath.Clean(t.Dir)+"/", "./"),
		Inputs: t.Inputs, Ignore: t.Ignore, Needs: t.Needs, Eager: t.Eager, NoPTY: t.NoPTY, RerunKeys: Keys(t.RerunKeys),
		Markers: markers.Config{
			Preset: t.Preset, StartMarker: t.StartMarker, EndMarker: t.EndMarker, StartPattern: t.StartPattern,
			EndPattern: t.EndPattern, SuccessPattern: t.SuccessPattern, FailurePattern: t.FailurePattern,
		},
	}
	spec.Dir = strings.TrimSuffix(spec.Dir, "/")
	for _, err := range []error{
		setCommand(&spec.Run, "run", t.Run), setCommand(&spec.Watch, "watch", t.Watch),
		setCommand(&spec.RunTests, "run-tests", t.RunTests),
		setTime(&spec.Timeout, "timeout", t.Timeout), setTime(&spec.TriggerWindow, "trigger-window", t.TriggerWindow),
		checkGlobs("inputs", t.Inputs), checkGlobs("ignore", t.Ignore), spec.setEnv(t.Env), spec.setPatterns(t.Patterns),
	} {
		if err != nil {
			return spec, err
		}
	}
	_, err := markers.Compile(spec.Markers)
	fault, isFaulty := errors.AsType[*markers.ConfigError](err)
	switch {
	case isFaulty && fault.Rival != "":
		return spec, fmt.Errorf("%s or %s, not both", fault.Key, fault.Rival)
	case isFaulty:
		return spec, errors.New(fault.Key + fault.Problem)
	case !spec.Run.IsSet() && !spec.Watch.IsSet():
		return spec, errors.New("run is missing; give run, watch or both")
	case filepath.IsAbs(t.Dir):
		return spec, errors.New("dir must be a path from the project's root")
	case t.Inputs != nil && len(t.Inputs) == 0:
		return spec, errors.New("inputs is empty, so no edit could be seen; leave it out to have the whole project")
	}
	return spec, nil
}

func setCommand(command *Command, key string, value any) error {
	switch value := value.(type) {
	case nil:
		return nil
	case string:
		*command = Shell(strings.ReplaceAll(value, "\r\n", "\n"))
	case []any:
		var words []string
		for _, item := range value {
			word, isString := item.(string)
			if !isString {
				return mustBe(key)
			}
			words = append(words, word)
		}
		*command = Words(words)
	default:
		return mustBe(key)
	}
	if strings.Trim(command.Line, " \t\n'") == "" {
		return fmt.Errorf("%s is empty; give a command", key)
	}
	return nil
}

// setTime takes what the flags do: seconds, or a number with a unit.
func setTime(target *time.Duration, key string, value any) (err error) {
	if value == nil {
		return nil
	}
	if *target, err = ParseTime(fmt.Sprint(value)); err != nil || *target <= 0 {
		return mustBe(key)
	}
	return nil
}

// ParseTime reads a time as flags and the project file have it: seconds, or a number with a unit.
func ParseTime(text string) (time.Duration, error) {
	text = strings.TrimSpace(text)
	if _, err := strconv.ParseFloat(text, 64); err == nil {
		text += "s"
	}
	return time.ParseDuration(text)
}

// Keys reads rerun keys as flags and the project file have them, with \n and \r.
func Keys(text string) string {
	return strings.NewReplacer(`\\`, `\`, `\n`, "\n", `\r`, "\r").Replace(text)
}

func checkGlobs(key string, globs []string) error {
	for _, glob := range globs {
		if glob == "" || !doublestar.ValidatePattern(glob) {
			return fmt.Errorf("%s: %.80q is not a valid glob; mend it, or put \\ before a bracket", key, glob)
		}
	}
	return nil
}

func (s *Spec) setEnv(variables map[string]string) error {
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		if name == "" || strings.ContainsAny(name, "=\x00") {
			return fmt.Errorf("env: %.80q cannot be a variable's name; rename it", name)
		}
		s.Env = append(s.Env, name+"="+variables[name])
	}
	return nil
}

func (s *Spec) setPatterns(patterns []string) error {
	if len(patterns) > maxPatterns {
		return fmt.Errorf("patterns has over %d entries; join some", maxPatterns)
	}
	groups := []string{"", "file", "line", "column", "severity", "message"}
	for _, text := range patterns {
		pattern, err := regexp.Compile(text)
		if err != nil {
			return fmt.Errorf("patterns: %.200s; mend the regular expression", err.Error())
		}
		for _, group := range pattern.SubexpNames() {
			if !slices.Contains(groups, group) {
				return fmt.Errorf("patterns: unknown group %.80q; use %s", group, strings.Join(groups[1:], ", "))
			}
		}
		s.Patterns = append(s.Patterns, pattern)
	}
	return nil
}
