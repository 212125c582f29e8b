package tasks

import (
	"slices"
	"strings"
)

// OnCopies names a shell function, which OnCopiesDefinition defines. It takes git's patterns for some files and a
// command, and runs that on temporary copies of them. Many of pre-commit's own hooks have no form that only checks.
const (
	OnCopies           = "on_copies"
	OnCopiesDefinition = OnCopies + `() (set -f; d=$(mktemp -d) || exit; trap 'rm -rf "$d"' EXIT; ` +
		`git grep -Ilz --untracked '' -- $1 | tar -cf - --null -T - | tar -xf - -C "$d" && ` +
		`find "$d" -type f -exec $2 {} +); `
)

// stockHooks are those of the package pre-commit-hooks that read nothing but their files.
var stockHooks = map[string]publishedHook{
	"trailing-whitespace":       {entry: "trailing-whitespace-fixer", types: "text"},
	"end-of-file-fixer":         {entry: "end-of-file-fixer", types: "text"},
	"mixed-line-ending":         {entry: "mixed-line-ending", types: "text"},
	"fix-byte-order-marker":     {entry: "fix-byte-order-marker", types: "text"},
	"check-merge-conflict":      {entry: "check-merge-conflict", types: "text"},
	"check-yaml":                {entry: "check-yaml", types: "yaml"},
	"check-json":                {entry: "check-json", types: "json"},
	"check-toml":                {entry: "check-toml", types: "toml"},
	"check-xml":                 {entry: "check-xml", types: "xml"},
	"pretty-format-json":        {entry: "pretty-format-json", types: "json"},
	"check-ast":                 {entry: "check-ast", types: "python"},
	"check-builtin-literals":    {entry: "check-builtin-literals", types: "python"},
	"check-docstring-first":     {entry: "check-docstring-first", types: "python"},
	"debug-statements":          {entry: "debug-statement-hook", types: "python"},
	"double-quote-string-fixer": {entry: "double-quote-string-fixer", types: "python"},
}

// StockProgram returns the program of a hook of the package pre-commit-hooks, or "" for any other.
func (h Hook) StockProgram() string {
	if h.Entry != "" {
		return ""
	}
	return stockHooks[h.ID].entry
}

// StockLine is Line for a hook that has a StockProgram, which lies at a path.
func (p *PreCommit) StockLine(hook Hook, path string, files []string) (line string, isKnown bool) {
	published := stockHooks[hook.ID]
	published.skipsIgnored = true
	operands, isKnown := p.operands(hook, published, files)
	if len(operands) == 0 {
		return "", isKnown
	}
	var patterns []string
	for _, name := range operands {
		if published.types == "text" || slices.Contains(files, name) {
			patterns = append(patterns, name)
			continue
		}
		for ending := range strings.FieldsSeq(endings[published.types]) {
			patterns = append(patterns, strings.TrimPrefix(name+"/*"+ending, "./"))
		}
	}
	command := append([]string{path}, hook.Args...)
	// The function splits its two arguments at blanks.
	hasBlanks := strings.ContainsAny(strings.Join(slices.Concat(patterns, command), ""), " \t\n")
	// An argument that names a file would have the hook change the file itself.
	namesFile := slices.ContainsFunc(hook.Args, func(arg string) bool {
		return !strings.HasPrefix(arg, "-") && (strings.ContainsAny(arg, "./") || slices.Contains(files, arg))
	})
	line = OnCopies + quoteAll([]string{strings.Join(patterns, " "), strings.Join(command, " ")})
	return line, len(operands) <= maxOperands && !hasBlanks && !namesFile
}
