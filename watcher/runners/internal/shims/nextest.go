package shims

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/pelletier/go-toml/v2"

	"marker-watch-mcp/watcher/runners/internal/wire"
)

// nextestNoTests is the exit code of nextest when no test matches.
const nextestNoTests = 4

// steerNextest runs "cargo nextest run" and reads its text. Its libtest-json holds a binary's events back until the
// binary has ended, and leaves out ignored tests.
func steerNextest(c *call, command cargoCommand) (int, error) {
	isRun := len(command.options) > 0 && (command.options[0] == "run" || command.options[0] == "r")
	if !isRun || hasOption(command.options, "--no-run", "--help", "-h", "--archive-file") {
		return 0, errPlain
	}
	workspace, err := readCargoWorkspace(c, command.toolchain, command.options)
	if err != nil {
		return 0, errPlain
	}
	reader := newNextestReader(c.plan, workspace, c.send, os.Stderr)
	reader.level = nextestLevel(c, command, workspace)
	_, options := takeOption(command.options, "--max-fail", "--status-level")
	options = withoutFlags(options, "--fail-fast", "--ff", "--no-fail-fast", "--nff")
	options = append(options, "--no-fail-fast", "--status-level=skip")

	c.begin("nextest")
	filter := nextestFilter(c.plan, workspace)
	switch {
	case c.plan.IsSubset() && filter == "":
		return 0, nil
	case c.plan.IsSubset() && len(filter) > maxArgument:
		c.send(wire.Event{Kind: wire.Unselected})
	case c.plan.IsSubset():
		options = withNextestFilter(options, filter)
	case filter != "":
		options = append(options, nextestPriority(c.folder, filter)...)
	}
	command.options = options
	lines := newPausingLines(reader.takeLine, reader.flush)
	code, err := c.run(command.args(), os.Stdout, lines)
	lines.Close()
	reader.end()
	if code == nextestNoTests && c.plan.IsSubset() {
		code = 0
	}
	return code, err
}

// nextestLevel returns the project's own status level, which says which lines it would print.
func nextestLevel(c *call, command cargoCommand, workspace *cargoWorkspace) string {
	lastOption := func(names ...string) string {
		values, _ := takeOption(command.options, names...)
		if len(values) == 0 {
			return ""
		}
		return values[len(values)-1]
	}
	var config struct {
		Profile map[string]struct {
			Level string `toml:"status-level"`
		}
	}
	text, _ := os.ReadFile(cmp.Or(lastOption("--config-file"), filepath.Join(workspace.Root, ".config/nextest.toml")))
	_ = toml.Unmarshal(text, &config) // nextest will say what is wrong
	profile := cmp.Or(lastOption("-P", "--profile"), c.env.Get("NEXTEST_PROFILE"))
	return cmp.Or(
		lastOption("--status-level"),
		c.env.Get("NEXTEST_STATUS_LEVEL"),
		config.Profile[profile].Level,
		config.Profile["default"].Level,
		"pass",
	)
}

// nextestFilter returns the filterset of the wanted and the related tests, or "" if there can be none.
func nextestFilter(plan wire.Plan, workspace *cargoWorkspace) string {
	wanted := wire.NewSet(plan.Wanted)
	related := workspace.related(plan)
	var sets []string
	for _, target := range workspace.targets() {
		if target.kind() == "custom-build" {
			continue
		}
		crate := "binary_id(/^" + quoteForRust(target.binaryID()) + "$/)"
		patterns := nextestPatterns(plan, target)
		switch {
		case related[target] || wanted.Selects(filepath.Dir(target.file), ""):
			sets = append(sets, "("+crate+")")
		case len(patterns) > 0:
			sets = append(sets, fmt.Sprintf("(%s & test(/%s/))", crate, strings.Join(patterns, "|")))
		}
	}
	return strings.Join(sets, " | ")
}

// binaryID returns nextest's name for a crate.
func (t *cargoTarget) binaryID() string {
	switch t.kind() {
	case "lib":
		return t.owner.Name
	case "test":
		return t.owner.Name + "::" + t.Name
	}
	return t.owner.Name + "::" + t.kind() + "/" + t.Name
}

// nextestPatterns matches the wanted tests of a crate. A file's pattern takes in the files of its modules.
func nextestPatterns(plan wire.Plan, target *cargoTarget) []string {
	var patterns []string
	for _, value := range plan.Wanted {
		file, name := wire.Split(value)
		prefix, isInCrate := target.modulePrefix(file)
		if !isInCrate {
			continue
		}
		pattern := "^" + quoteForRust(prefix)
		if name != "" {
			pattern += `(\w+::)*` + quoteForRust(strings.ReplaceAll(name, wire.AfterSuite, "::")) + "($|::)"
		}
		patterns = append(patterns, pattern)
	}
	return patterns
}

// quoteForRust writes all but letters by their numbers, so that no text can end a pattern or the filterset around it.
func quoteForRust(text string) string {
	var quoted strings.Builder
	for _, r := range text {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || r == '_' || r == ':' {
			quoted.WriteRune(r)
		} else {
			fmt.Fprintf(&quoted, `\x{%x}`, r)
		}
	}
	return quoted.String()
}

// withNextestFilter narrows the project's own filtersets, since nextest runs what matches any of several.
func withNextestFilter(options []string, filter string) []string {
	own, options := takeOption(options, "-E", "--filterset", "--filter-expr")
	options = slices.DeleteFunc(options, func(option string) bool {
		joined, isJoined := strings.CutPrefix(option, "-E")
		if isJoined {
			own = append(own, joined)
		}
		return isJoined
	})
	if len(own) > 0 {
		filter = "((" + strings.Join(own, ") | (") + ")) & (" + filter + ")"
	}
	return append(options, "-E", filter)
}

// nextestPriority returns the options that make some tests go first, or none if their file cannot be written.
func nextestPriority(folder, filter string) []string {
	type override struct {
		Filter   string `toml:"filter"`
		Priority int    `toml:"priority"`
	}
	var config struct {
		Overrides []override `toml:"overrides"`
	}
	config.Overrides = []override{{Filter: filter, Priority: 100}}
	text, err := toml.Marshal(config)
	if err != nil {
		return nil
	}
	file := filepath.Join(folder, fmt.Sprintf("nextest-%d.toml", os.Getpid()))
	profile := strings.Replace(string(text), "[[overrides]]", "[[profile.default.overrides]]", 1)
	err = os.WriteFile(file, []byte(profile), 0o600)
	if err != nil {
		return nil
	}
	return []string{"--tool-config-file", "marker-watch:" + file}
}
