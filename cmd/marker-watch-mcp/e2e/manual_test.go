package e2e

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func page(name string) string { return string(must(os.ReadFile(filepath.Join(checkout, name)))) }

// captures returns what the pattern's group matches, each once and in order.
func captures(pattern, text string) (found []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		found = append(found, match[1])
	}
	return slices.Compact(slices.Sorted(slices.Values(found)))
}

func TestTheReferenceHasEveryCommandAndFlag(t *testing.T) {
	t.Parallel()
	p, reference := newProject(t), page("docs/reference.md")
	help := p.run("--help").stdout
	_, list, _ := strings.Cut(help, "COMMANDS:\n")
	list, _, _ = strings.Cut(list, "\n\n")
	commands := captures(`(?m)^ +(\w+)`, list)
	equal(t, "the help lists check", slices.Contains(commands, "check"), true)
	for _, command := range commands {
		if help += p.run(command, "--help").stdout; !regexp.MustCompile("`\\[?" + command + `\b`).MatchString(reference) {
			t.Errorf("docs/reference.md lacks the command %s", command)
		}
	}
	rows := strings.Join(captures("(?m)^\\| (`--[^|]*)", reference), " ")
	equal(t, "flags", strings.Join(captures(`--([a-z-]+)`, rows), " "), strings.Join(captures(`(?m)(?:^ +|; also )--([a-z-]+)`, help), " "))
}

func TestTheReferenceHasEveryToolAndArgument(t *testing.T) {
	t.Parallel()
	a := newProject(t, "Makefile", "undocumented:\n").connect("Makefile", "--allow-restart", "--", "cat")
	reference := page("docs/reference.md")
	equal(t, "make tools are listed", slices.Contains(a.toolNames(), "run_target"), true)
	for _, tool := range must(a.ListTools(t.Context(), nil)).Tools {
		schema := decode[struct{ Properties map[string]json.RawMessage }](t, string(must(json.Marshal(tool.InputSchema))))
		for _, name := range append(slices.Collect(maps.Keys(schema.Properties)), tool.Name) {
			if !strings.Contains(reference, "`"+name+"`") {
				t.Errorf("docs/reference.md lacks %s, of %s", name, tool.Name)
			}
		}
	}
}

func TestLinksInTheManualLeadSomewhere(t *testing.T) {
	t.Parallel()
	pages := append(must(filepath.Glob(checkout+"/docs/*.md")), checkout+"/README.md")
	for _, from := range append(pages, must(filepath.Glob(checkout+"/examples/*/README.md"))...) {
		for _, link := range captures(`\]\(([^):]+)\)`, string(must(os.ReadFile(from)))) {
			file, heading, _ := strings.Cut(link, "#")
			target := from
			if file != "" {
				target = filepath.Join(filepath.Dir(from), file)
			}
			if _, err := os.Stat(target); err != nil || heading != "" && !slices.Contains(anchorsOf(target), heading) {
				t.Errorf("%s: %s leads nowhere", from, link)
			}
		}
	}
}

func anchorsOf(path string) (anchors []string) {
	for _, heading := range captures(`(?m)^#+ (.*)`, string(must(os.ReadFile(path)))) {
		anchors = append(anchors, strings.ReplaceAll(regexp.MustCompile(`[^\w -]`).ReplaceAllString(strings.ToLower(heading), ""), " ", "-"))
	}
	return anchors
}
