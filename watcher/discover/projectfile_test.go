package discover

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"time"

	"marker-watch-mcp/markers"
	"marker-watch-mcp/watcher/environ"
)

func TestTheFirstFormat(t *testing.T) {
	text, err := os.ReadFile("testdata/version-1.toml")
	if err != nil {
		t.Fatal(err)
	}
	want := []Spec{{
		Name: "types", Run: Shell("npx tsc --noEmit"), Watch: Words([]string{"npx", "tsc", "--noEmit", "--watch"}),
		Markers: markers.Config{Preset: "tsc"}, Eager: true,
	}, {
		Name: "api:test", Run: Command{[]string{"go", "test", "./..."}, "go test ./..."}, Dir: "api", Needs: []string{"types"},
		Inputs: []string{"api", "*.proto"}, Ignore: []string{"*.md"}, Timeout: 90 * time.Second,
		Env:      []string{"GOFLAGS=-mod=readonly", "TZ=UTC"},
		Patterns: []*regexp.Regexp{regexp.MustCompile(`^(?P<severity>\w+) (?P<file>\S+)@(?P<line>\d+),(?P<column>\d+) (?P<message>.*)`)},
	}, {
		Name: "assets", Watch: Shell("./watch.sh"), TriggerWindow: 2500 * time.Millisecond, RerunKeys: "r\n", NoPTY: true,
		Markers: markers.Config{StartMarker: "Building", EndPattern: `^Done in \d+`, SuccessPattern: "no errors", FailurePattern: "^FAIL"},
	}, {
		Name: "docs", Watch: Shell("./docs.sh"), Markers: markers.Config{StartPattern: "^go", EndMarker: "over"}, Timeout: 30 * time.Second,
	}}
	for i := range want {
		want[i].Source = FileName
	}
	for _, saved := range []string{string(text), "\uFEFF" + strings.ReplaceAll(string(text), "\n", "\r\n")} {
		read, _, _ := readFile(writeFiles(t, FileName, saved))
		if got, err := parseFile([]byte(read)); err != nil || !reflect.DeepEqual(got.checks, want) {
			t.Errorf("%v\n got %+v\nwant %+v", err, got, want)
		}
	}
}

func TestAFaultNamesTheLineOrKeyAndTheRemedy(t *testing.T) {
	const a = "[checks.a]\nrun = 'x'\n"
	for text, want := range map[string]string{
		"":                           "has no checks; add",
		a + "found = true":           "line 3: unknown key checks.a.found; move it to the top",
		"skip = 'x'\n" + a:           "line 1: skip must be an array of strings",
		"[check.a]\nrun = 'x'":       "line 1: unknown key check.a; put each check in a table",
		a + "input = []":             "line 3: unknown key checks.a.input; a check takes dir, eager,",
		a + "eager = 'yes'":          "line 3: checks.a.eager must be true or false",
		a + "needs = 'b'":            "line 3: checks.a.needs must be an array of strings",
		a + "env = { A = 1 }":        "must be a table of strings",
		a + "timeout = 'soon'":       "checks.a.timeout must be a time such as",
		a + "run = 'y'":              "run is already defined",
		"[checks.a]\nrun = 'x":       "line 2: ",
		"[checks.a]\nrun = ['x', 1]": "checks.a.run must be a string, or an array of strings",
		"[checks.a]\nrun = []":       "checks.a.run is empty",
		"[checks.a]\ndir = 'x'":      "checks.a.run is missing; give run, watch or both",
		"[checks]\na = 'x'":          "line 2: checks.a must be a table",
		a + "needs = ['b']":          `checks.a.needs: there is no check "b"; name one of a`,
		a + "needs = ['b']\n[checks.b]\nrun = 'x'\nneeds = ['a']": "a cycle, a -> b -> a; remove",
		a + "inputs = ['[']":             "checks.a.inputs: \"[\" is not a valid glob",
		a + "patterns = ['(?P<path>.)']": `checks.a.patterns: unknown group "path"; use file, line`,
		a + "preset = 'none'":            `checks.a.preset "none" is unknown; choose from tsc`,
		a + "dir = '/etc'":               "checks.a.dir must be a path from",
		"[checks.'a,b']\nrun = 'x'":      "rename it",
		"\xff\xfe[\x00c\x00":             "is not UTF-8",
	} {
		if _, err := parseFile([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func FuzzParseFile(f *testing.F) {
	text, _ := os.ReadFile("testdata/version-1.toml")
	f.Add(text)
	f.Fuzz(func(t *testing.T, text []byte) {
		file, err := parseFile(text)
		if err != nil {
			return
		}
		for _, spec := range file.checks {
			if !spec.Run.IsSet() && !spec.Watch.IsSet() {
				t.Errorf("%s has no command", spec.Name)
			}
		}
	})
}

func TestWhatIsSavedIsReadBackAndNeverOverwritten(t *testing.T) {
	root := t.TempDir()
	saved := []Spec{
		{Name: "z/é:types", Run: Shell("tsc -p 'a \"b\"'\n"), Watch: Shell(`tsc -w \x`), Dir: "a b", Programs: []string{"tsc"}, Eager: true, Env: []string{"A=$x=1"}, Source: "x\n[y]"},
		{Name: "a", Run: Shell("true"), Needs: []string{"z/é:types"}, Reason: "not installed"},
	}
	if _, err := Save(root, &Listing{Checks: saved, NotChecked: []NotChecked{{What: "a\n[checks.b]\x1b\xff", Why: "\rrun = 1"}}}); err != nil {
		t.Fatal(err)
	}
	if _, err := Save(root, &Listing{Checks: saved[:1]}); err == nil {
		t.Error("a second save was not refused")
	}
	saved[0].Source, saved[1].Source, saved[1].Reason = FileName, FileName, ""
	if listing, err := (&Project{Root: root}).List(environ.Current()); err != nil || !reflect.DeepEqual(listing.Checks, saved) {
		t.Errorf("%v: %+v", err, listing)
	}
}

func writeFiles(t *testing.T, files ...string) string {
	dir := t.TempDir()
	for i := 0; i < len(files); i += 2 {
		path := filepath.Join(dir, files[i])
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(files[i+1]), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestRoot(t *testing.T) {
	dir := writeFiles(t, FileName, "", "repo/.git/HEAD", "", "repo/api/"+FileName, "", "repo/api/x/a", "", "repo/web/a", "", "plain/deep/a", "")
	for from, want := range map[string]string{"repo/api/x": "repo/api", "repo/web": "repo", "plain/deep": "."} {
		if got := Root(filepath.Join(dir, from), environ.Current()); got != filepath.Join(dir, want) {
			t.Errorf("from %s: %s", from, got)
		}
	}
}

func TestARunIsDerivedOnlyFromAPlainWatcher(t *testing.T) {
	dir := writeFiles(t, "package.json", "\uFEFF"+`{"scripts": {"test": "cross-env TZ=UTC jest --watch 'a b'", "unit": "vitest", "dev": "vite",
		"both": "tsc -w & vitest", "glob": "node --test --watch *.js", "late": "vitest", "prelate": "gen", "check": "tsc --noEmit"}}`)
	for watch, c := range map[string]struct {
		run    string
		nature Nature
	}{
		"npx vitest":             {"npx vitest run", Unclear},
		"npm test":               {"jest 'a b'", Unclear},
		"pnpm unit src":          {"vitest run src", Unclear},
		"npm run -s unit -- src": {"vitest run src", Unclear},
		"npm run unit -w api":    {"", Unclear},
		"npm run both":           {"", Unclear},
		"npm run glob":           {"", Unclear},
		"npm run late":           {"", Unclear},
		"yarn dev":               {"", Serves},
		"npx vite --port 3000":   {"", Serves},
		"npx vite build --watch": {"", Unclear},
		"npm run check":          {"", Ends},
		"go test ./...":          {"", Ends},
		"watchexec -- go test":   {"", Unclear},
		"cargo watch -x check":   {"", Unclear},
	} {
		run, _ := DeriveRun(strings.Fields(watch), dir, nil)
		if nature := NatureOf(strings.Fields(watch), dir); run.Line != c.run || nature != c.nature {
			t.Errorf("%s: got %q and %d, want %+v", watch, run.Line, nature, c)
		}
	}
}

func TestAFileJustPastALimitIsRefused(t *testing.T) {
	checks := func(count int) (text string) {
		for n := range count {
			text += fmt.Sprintf("[checks.c%d]\nrun = 'x'\n", n)
		}
		return text
	}
	patterns := func(count int) string {
		return checks(1) + "patterns = [" + strings.Repeat("'(?P<file>.+)',", count) + "]"
	}
	for limit, write := range map[int]func(int) string{maxChecks: checks, maxPatterns: patterns} {
		if _, err := parseFile([]byte(write(limit))); err != nil {
			t.Errorf("at %d: %v", limit, err)
		}
		if _, err := parseFile([]byte(write(limit + 1))); err == nil || !strings.Contains(err.Error(), fmt.Sprint(limit)) {
			t.Errorf("past %d: %v", limit, err)
		}
	}
}

func TestASkipWithNoEffectIsAWarning(t *testing.T) {
	for text, want := range map[string]string{
		"found = true\nskip = ['playwright test']":     "",
		"found = true\nskip = ['playwright']":          `no step that is left out is "playwright"`,
		"skip = ['playwright test']\nchecks.a.run='x'": "without found = true",
	} {
		root := writeFiles(t, FileName, text, "package.json", `{"scripts": {"test": "playwright test"}}`)
		listing, err := (&Project{Root: root}).List(nil)
		if err != nil {
			t.Fatal(err)
		}
		got := strings.Join(listing.Warnings, "\n")
		if !strings.Contains(got, want) || (got == "") != (want == "") || len(listing.Problems) > 0 {
			t.Errorf("%q: got %q and the problems %q, want %q", text, got, listing.Problems, want)
		}
	}
}
