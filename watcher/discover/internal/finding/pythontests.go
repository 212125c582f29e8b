package finding

// Python's own test runner, and Django's.

import (
	"path/filepath"
	"slices"
	"strings"
)

// djangoCommands are those of manage.py that check. The last opens the database to read its migrations.
var djangoCommands = map[string]tool{
	"test":  {kind: test, refuses: "--pdb --screenshots --selenium", inspect: setPythonPath},
	"check": {kind: lint, refuses: "--database"},
	"makemigrations": {
		kind: lint, needs: "--dry-run", refuses: "--merge --update", isSlow: true,
		writes: always("db.sqlite3"), inspect: inspectMakeMigrations,
	},
}

// followDjango takes a call whose first words, so many, stand for manage.py.
func (t *trace) followDjango(c call, words int) {
	if len(c.args) <= words || djangoCommands[c.args[words]].kind == "" {
		t.refuseFor(notKnown)
		return
	}
	command := djangoCommands[c.args[words]]
	t.use(t.pythonCommand(command, "django "+c.args[words], c.args[:words+1]), c)
}

func followDjangoAdmin(t *trace, c call) { t.followDjango(c, 1) }

func (t *trace) pythonCommand(command tool, same string, words []string) *tool {
	command.same = same
	command.words = append([]string{filepath.Base(words[0])}, words[1:]...)
	command.ecosystem = t.toolFor([]string{"python"}).ecosystem
	return &command
}

func inspectMakeMigrations(t *trace, w *work) {
	if !slices.Contains(w.args, "--check") {
		t.refuse("it passes whatever it finds")
	}
	if t.mayUseDatabase(w.dir) || t.Env().Database() != "" {
		t.refuseFor(needsService)
	}
}

// setPythonPath has tests import the sources. They would else find no copy of the project, or one installed earlier.
func setPythonPath(t *trace, w *work) {
	_, isGiven := w.env.Lookup("PYTHONPATH")
	isSet := isGiven || strings.Contains(settingsOf(t.configFiles(w)), "pythonpath") || t.Getenv("PYTHONPATH") != ""
	switch {
	case isSet || w.via == "uv" || w.via == "poetry":
	case t.IsFolder(w.dir, "src"):
		t.setEnv("PYTHONPATH=src:.")
	default:
		t.setEnv("PYTHONPATH=.")
	}
}

// mayUseDatabase reports whether a project has the driver of a database's server, and a way to use it in tests.
func (f *finder) mayUseDatabase(dir string) bool {
	requirements := f.pythonRequirements(dir) + f.textOfParts(dir, "pyproject.toml")
	hasDriver := mentions(requirements, "psycopg asyncpg mysqlclient pymysql pymongo")
	if !f.Exists(dir, "manage.py") {
		return hasDriver && f.hasComposeFile(dir)
	}
	settings := f.textOfParts(dir, "settings.py", "settings/base.py")
	// A driver beside settings for SQLite alone is for production.
	usesSQLite := mentions(settings, "backends.sqlite3")
	return (hasDriver && !usesSQLite) || mentions(settings, "backends.postg backends.mysql backends.oracle")
}

// usualPythonTests returns Django's runner or unittest where the project has no pytest, and whether it has none.
func (f *finder) usualPythonTests(dir string) (entries []entry, lacksPytest bool) {
	if mentions(f.pythonRequirements(dir), "pytest") || f.first(dir, pytestFiles...) != "" ||
		f.Exists(dir, "conftest.py") {
		return nil, false
	}
	python := locatePythonTool(f, call{dir: dir, args: []string{"python"}}).command
	isTest := func(path string) bool {
		name := filepath.Base(path)
		return strings.HasPrefix(name, "test") && strings.HasSuffix(name, ".py")
	}
	if f.Exists(dir, "manage.py") {
		if f.holds(dir, isTest) {
			entries = []entry{{line: python + " manage.py test", source: "manage.py"}}
		}
		return entries, true
	}
	usesUnittest := func(text string) bool { return mentions(text, "TestCase") }
	needsPytest := func(text string) bool { return mentions(text, "pytest") || strings.Contains("\n"+text, "\ndef test") }
	hasPytest := locatePythonTool(f, call{dir: dir, args: []string{"pytest"}, via: "venv"}).missing == ""
	if hasPytest || !f.holdsText(dir, isTest, usesUnittest) || f.holdsText(dir, isTest, needsPytest) {
		return nil, false
	}
	line := python + " -m unittest discover"
	// unittest looks only in packages, unless it starts in the folder.
	if folder := f.first(dir, "tests", "test"); f.IsFolder(dir, folder) && folder != "" &&
		!f.Exists(dir, folder, "__init__.py") {
		line += " -s " + folder
	}
	return []entry{{line: line, source: f.first(dir, pythonManifests...)}}, true
}
