package tasks

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"marker-watch-mcp/results/lazy"
)

// maxOperands bounds the files and folders that one hook's command names.
const maxOperands = 60

// A PreCommit is .pre-commit-config.yaml.
type PreCommit struct {
	Files, Exclude string
	DefaultStages  []string `yaml:"default_stages"`
	// CI is set where a hosted service runs the hooks for each pull request.
	CI    *struct{ Skip []string }
	Repos []struct {
		Repo  string
		Hooks []Hook
	}
}

// A Hook is one of pre-commit's.
type Hook struct {
	ID, Entry, Language string
	Files, Exclude      string
	Args, Stages, Types []string
	TypesOr             []string `yaml:"types_or"`
	ExcludeTypes        []string `yaml:"exclude_types"`
	PassFilenames       *bool    `yaml:"pass_filenames"`
}

// A publishedHook is what a hook's own repository says of it.
type publishedHook struct {
	entry, args, types string
	// skipsIgnored marks a tool that, given a folder, leaves out what git ignores.
	skipsIgnored bool
	// alsoReads lists further types that the tool would take from a folder.
	alsoReads string
}

var publishedHooks = map[string]publishedHook{
	"ruff":          {entry: "ruff check --force-exclude", types: "python pyi jupyter", skipsIgnored: true},
	"ruff-check":    {entry: "ruff check --force-exclude", types: "python pyi jupyter", skipsIgnored: true},
	"black":         {entry: "black", types: "python pyi", skipsIgnored: true},
	"black-jupyter": {entry: "black", types: "python pyi jupyter", skipsIgnored: true},
	"isort":         {entry: "isort --filter-files", types: "python pyi"},
	"flake8":        {entry: "flake8", types: "python"},
	"pylint":        {entry: "pylint", types: "python"},
	"mypy":          {entry: "mypy", args: "--ignore-missing-imports --scripts-are-modules", types: "python pyi"},
	"pyright":       {entry: "pyright", types: "python pyi"},
	"codespell":     {entry: "codespell", types: "text"},
	"typos":         {entry: "typos", args: "--force-exclude", types: "text", skipsIgnored: true},
	"prettier":      {entry: "prettier --ignore-unknown", types: "text", skipsIgnored: true},
	"eslint":        {entry: "eslint", types: "javascript"},
	"yamllint":      {entry: "yamllint", types: "yaml"},
	"markdownlint":  {entry: "markdownlint", types: "markdown"},
	"actionlint":    {entry: "actionlint"},
	"golangci-lint": {entry: "golangci-lint run --new-from-rev HEAD"},
	"go-fmt":        {entry: "gofmt -l -w", types: "go"},
	"go-vet":        {entry: "go vet ./..."},
	"cargo-check":   {entry: "cargo check"},
	"clippy":        {entry: "cargo clippy", args: "-- -D warnings"},
	"fmt":           {entry: "cargo fmt"},

	"ruff-format": {
		entry: "ruff format --force-exclude", types: "python pyi jupyter", skipsIgnored: true, alsoReads: "markdown",
	},
	"golangci-lint-full": {entry: "golangci-lint run"},
}

// unlistedHooks check no code: they scan for secrets, or look at commits, branches, links, the names and modes of
// files, and pre-commit's own file.
const unlistedHooks = ` bandit gitleaks detect-secrets detect-private-key detect-aws-credentials zizmor commitlint
	commitizen no-commit-to-branch check-added-large-files check-hooks-apply check-useless-excludes identity
	check-case-conflict check-illegal-windows-names check-symlinks destroyed-symlinks check-vcs-permalinks
	forbid-new-submodules forbid-submodules check-executables-have-shebangs check-shebang-scripts-are-executable `

// endings gives the endings of the files of each of pre-commit's types.
var endings = map[string]string{
	"python": ".py", "pyi": ".pyi", "jupyter": ".ipynb", "javascript": ".js .mjs .cjs", "jsx": ".jsx", "tsx": ".tsx",
	"ts": ".ts .mts .cts", "json": ".json", "yaml": ".yml .yaml", "toml": ".toml", "markdown": ".md", "rst": ".rst",
	"css": ".css", "scss": ".scss", "html": ".html", "go": ".go", "rust": ".rs", "shell": ".sh .bash", "vue": ".vue",
	"xml": ".xml",
}

// Hooks returns those that `pre-commit run` would, at a stage such as "manual" or "".
func (p *PreCommit) Hooks(stage string) (hooks []Hook) {
	isWanted := func(name string) bool {
		return strings.TrimPrefix(name, "pre-") == strings.TrimPrefix(cmp.Or(stage, "commit"), "pre-")
	}
	for _, repo := range p.Repos {
		for _, hook := range repo.Hooks {
			stages := hook.Stages
			if stages == nil {
				stages = p.DefaultStages
			}
			isListed := !slices.Contains(strings.Fields(unlistedHooks), hook.ID)
			// This one does nothing outside a merge, unless it is told to.
			isListed = isListed && (hook.ID != "check-merge-conflict" || len(hook.Args) > 0)
			if isListed && (stages == nil || slices.ContainsFunc(stages, isWanted)) {
				hooks = append(hooks, hook)
			}
		}
	}
	return hooks
}

// Line returns what a hook runs for all of some files, and whether that can be worked out.
// It is "" if none is the hook's.
func (p *PreCommit) Line(hook Hook, files []string) (line string, isKnown bool) {
	published := publishedHooks[hook.ID]
	if hook.Language != "" && hook.Entry != "" {
		published = publishedHook{types: "text"}
	}
	line = cmp.Or(hook.Entry, published.entry)
	if line == "" || slices.Contains([]string{"pygrep", "fail", "docker", "docker_image"}, hook.Language) {
		return "", false
	}
	if hook.Language == "script" {
		line = "./" + line
	}
	if hook.Args == nil {
		hook.Args = strings.Fields(published.args)
	}
	line += quoteAll(hook.Args)
	if published.types == "" || (hook.PassFilenames != nil && !*hook.PassFilenames) {
		return line, true
	}
	operands, isKnown := p.operands(hook, published, files)
	if len(operands) == 0 {
		return "", isKnown
	}
	return line + quoteAll(operands), len(operands) <= maxOperands
}

func isAnyFile(name string) bool { return name == "text" || name == "file" }

func hasType(file string, types []string) bool {
	return slices.ContainsFunc(types, func(name string) bool {
		return isAnyFile(name) || slices.Contains(strings.Fields(endings[name]), path.Ext(file))
	})
}

// operands names a hook's files by the highest folders that hold no others that its tool would read.
// A new file is then checked before git tracks it.
func (p *PreCommit) operands(hook Hook, published publishedHook, files []string) (operands []string, isKnown bool) {
	var patterns []*regexp.Regexp
	for _, text := range []string{p.Files, hook.Files, cmp.Or(p.Exclude, "^$"), cmp.Or(hook.Exclude, "^$")} {
		pattern, err := compilePython(text)
		if err != nil {
			return nil, false
		}
		patterns = append(patterns, pattern)
	}
	read := strings.Fields(published.types)
	// A file must have all of Types, so one that any file has adds nothing.
	required := slices.DeleteFunc(slices.Clone(hook.Types), isAnyFile)
	types := hook.TypesOr
	if types == nil {
		types = required
	}
	if len(types) == 0 {
		types = read
	}
	isUnknown := func(name string) bool { return endings[name] == "" && !isAnyFile(name) }
	known := slices.DeleteFunc(slices.Clone(types), isUnknown)
	if slices.ContainsFunc(required, isUnknown) || len(known) == 0 {
		return nil, false
	}
	read = slices.Concat(read, strings.Fields(published.alsoReads))
	var wanted []string
	// mixed holds the folders that cannot stand for their files.
	mixed := map[string]bool{".": !published.skipsIgnored}
	for _, file := range files {
		isNamed := patterns[0].MatchString(file) && patterns[1].MatchString(file)
		isExcluded := patterns[2].MatchString(file) || patterns[3].MatchString(file) || hasType(file, hook.ExcludeTypes)
		switch {
		case isNamed && !isExcluded && hasType(file, types):
			wanted = append(wanted, file)
		case hasType(file, read) && (published.entry != "" || hasType(file, types)):
			for dir := file; dir != "." && dir != "/"; {
				dir = path.Dir(dir)
				mixed[dir] = true
			}
		}
	}
	for _, name := range wanted {
		for name != "." && !mixed[path.Dir(name)] {
			name = path.Dir(name)
		}
		if strings.HasPrefix(name, "-") {
			name = "./" + name
		}
		operands = append(operands, name)
	}
	slices.Sort(operands)
	return slices.Compact(operands), true
}

var verboseFiller = lazy.Regexp(`\s+|#.*`)

// compilePython takes Python's verbose form too, in which blanks and comments do not count.
func compilePython(text string) (*regexp.Regexp, error) {
	if rest, isVerbose := strings.CutPrefix(strings.TrimSpace(text), "(?x)"); isVerbose {
		text = verboseFiller().ReplaceAllString(rest, "")
	}
	return regexp.Compile(text)
}
