package judge

// A build of documentation is taken only if its plug-ins are known to write nothing but its output.

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"marker-watch-mcp/results/lazy"
	"marker-watch-mcp/watcher/discover/internal/argv"
	"marker-watch-mcp/watcher/discover/internal/list"
	"marker-watch-mcp/watcher/discover/internal/shell"
	"marker-watch-mcp/watcher/discover/internal/tree"
)

const (
	sphinxValued = `-b --builder -d --doctree-dir -j --jobs -c --conf-dir -D --define -A --html-define -t --tag -w
		--warning-file`
	sphinxBuilders = "html dirhtml singlehtml dummy text man epub latex doctest"
	// plainExtensions begin the names of Sphinx's. Others, such as autosummary, may write beside the sources.
	plainExtensions = `sphinx.ext.autodoc sphinx.ext.autosectionlabel sphinx.ext.coverage sphinx.ext.doctest
		sphinx.ext.duration sphinx.ext.extlinks sphinx.ext.githubpages sphinx.ext.graphviz sphinx.ext.ifconfig
		sphinx.ext.intersphinx sphinx.ext.linkcode sphinx.ext.mathjax sphinx.ext.napoleon sphinx.ext.todo
		sphinx.ext.viewcode myst_parser recommonmark sphinx_copybutton sphinx_design sphinx_inline_tabs sphinx_tabs
		sphinx_issues sphinx_click sphinx_rtd_theme sphinx_autodoc_typehints sphinxcontrib.log_cabinet
		pallets_sphinx_themes notfound.extension sphinxext.opengraph alabaster`
	// pythonFileChanges are the calls by which a conf.py changes files itself, or hands that to others.
	pythonFileChanges = `subprocess os.system shutil apidoc .write( write_text( write_bytes( .unlink( os.remove
		os.rename makedirs( mkdir( symlink setup_extension( ,w) ,w, mode:w`
	plainMkDocsPlugins = "search autorefs mkdocstrings section-index literate-nav redirects minify include-markdown tags"
)

func sphinx() Tool {
	return Tool{
		name: "sphinx-build", kind: Lint, isSlow: true, refuses: "-P --pdb", inspect: inspectSphinx,
		// With a saved environment, Sphinx does not repeat the warnings of files that are unchanged.
		needs:  "-E --fresh-env",
		writes: []output{{flags: "-d --doctree-dir"}, {flags: "-w --warning-file"}},
	}
}

func inspectSphinx(j *judging, w *Work) {
	at := slices.Index(w.Args, "-M")
	if at >= 0 && at+3 < len(w.Args) {
		// -M must come first, and only adds the builder's name to the output's folder.
		w.Args[at] = "-b"
		w.Args[at+3] += "/" + w.Args[at+1]
		j.mended = true
	}
	builder := cmp.Or(argv.Value(w.Args, "-b --builder"), "html")
	folders := argv.Operands(w.Args[1:], sphinxValued)
	if !list.Has(sphinxBuilders, builder) || len(folders) < 2 {
		j.refuseFor(shell.NotKnown)
		return
	}
	if strings.Contains(folders[1], computed) {
		// The place is one of tox's or nox's own, so the usual one stands for it.
		usual := filepath.Join(folders[0], "_build", builder)
		w.Args[slices.Index(w.Args, folders[1])] = usual
		folders[1] = usual
		j.mended = true
	}
	j.writes(w.Call, folders[1])
	setPythonPath(j, w)
	if list.HasPrefixOf("extensions", argv.Value(w.Args, "-D --define")) {
		j.refuseFor(shell.NotKnown)
	}
	dir := shell.Resolve(w.Dir, cmp.Or(argv.Value(w.Args, "-c --conf-dir"), folders[0]))
	j.judgeSphinxSettings(j.ConfigFileAt(filepath.Join(dir, "conf.py")))
}

var (
	extensionUse  = lazy.Regexp(`(?m)^\s*extensions\b(?:\s*(?::[^=\n]*|\+)?=\s*\[([^\]]*)\]\s*$)?`)
	trailingNotes = lazy.Regexp(`#.*`)
)

func (j *judging) judgeSphinxSettings(config tree.ConfigFile) {
	if config.Text == computed || list.Mentions(tree.SettingsOf([]tree.ConfigFile{config}), pythonFileChanges) {
		j.refuse("its conf.py cannot be read, or may change files")
	}
	for _, match := range extensionUse().FindAllStringSubmatch(trailingNotes().ReplaceAllString(config.Text, ""), -1) {
		if !strings.Contains(match[0], "[") {
			j.refuse("its extensions cannot be worked out")
		}
		for _, name := range strings.Fields(strings.NewReplacer(",", " ", `"`, "", "'", "").Replace(match[1])) {
			if !list.HasPrefixOf(plainExtensions, name) {
				j.refuse("it has the extension %s, and where that writes cannot be worked out", name)
			}
		}
	}
}

func mkdocs() Tool {
	return Tool{name: "mkdocs build", kind: Lint, isSlow: true, drops: "--dirty", inspect: inspectMkDocs}
}

func inspectMkDocs(j *judging, w *Work) {
	name := cmp.Or(argv.Value(w.Args, "-f --config-file"), j.First(w.Dir, "mkdocs.yml", "mkdocs.yaml"), "mkdocs.yml")
	path := shell.Resolve(w.Dir, name)
	config := j.MkDocsAt(path)
	if config == nil || config.HasOwnCode() {
		j.refuse("its settings cannot be read, or have hooks")
		return
	}
	for _, plugin := range config.PluginNames() {
		if !list.Has(plainMkDocsPlugins, plugin) {
			j.refuse("it has the plug-in %s, and where that writes cannot be worked out", plugin)
		}
	}
	// MkDocs empties the folder, and counts it from its settings.
	c := w.Call
	c.Dir = filepath.Dir(path)
	j.writes(c, cmp.Or(append(argv.Values(w.Args, "-d --site-dir"), config.Site())...))
}
