package sourcetree

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"marker-watch-mcp/markers"
	"marker-watch-mcp/results/diagnostics"
)

// newProject takes "path" for an empty file, and "path=text".
func newProject(t testing.TB, files ...string) string {
	root := t.TempDir()
	for _, file := range files {
		name, text, _ := strings.Cut(file, "=")
		name = filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return root
}

func read(tree *Tree, label, output string) *diagnostics.Finder {
	finder := diagnostics.NewFinder(tree.dir)
	takenOff, _ := markers.CutLabel(label)
	finder.Locate(func() diagnostics.Tree { return tree }, takenOff)
	for line := range strings.Lines(strings.ReplaceAll(output, "/project", tree.root)) {
		finder.Line([]byte(strings.TrimSuffix(line, "\n")))
	}
	return finder
}

// places spells each diagnostic as "file:line", with "?" if it is ambiguous.
func places(t *testing.T, root string, r diagnostics.Report) string {
	var all []string
	for _, d := range r.Diagnostics {
		place := fmt.Sprintf("%s:%d", strings.TrimPrefix(d.File, root), d.Line)
		if d.Ambiguous {
			place += "?"
		}
		all = append(all, place)
	}
	if r.Errors+r.Warnings != len(all) {
		t.Errorf("%d errors and %d warnings, but %q", r.Errors, r.Warnings, all)
	}
	return strings.Join(all, " ")
}

func sample(t *testing.T, name string) string {
	text, err := os.ReadFile("../../../results/diagnostics/testdata/" + name + ".txt")
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

const goTest = "package p\n\nfunc TestA(t *testing.T) {\n\tt.Log(\"starting\")\n\tt.Error(\"no\")\n}"

var (
	// The root has files of the same names as the packages'.
	workspace = []string{
		"pnpm-workspace.yaml", `package.json={"name":"shop"}`, "src/index.ts", "src/index.test.ts",
		"packages/api/package.json=\ufeff{\"name\":\"@shop/api\"}\r\n", "packages/api/src/index.ts",
		"packages/api/src/index.test.ts",
		`packages/web/package.json={"name":"@shop/web"}`, "packages/web/src/index.ts",
		"packages/web/src/index.test.ts",
		"packages/web/vitest.config.ts=export default {test: {name: 'browser'}}",
	}
	module = []string{
		"go.mod=module example.com/shop", "a_test.go", "bad/b.go",
		"doc/a_test.go=" + goTest, "cart/a_test.go=" + goTest,
	}
	twoMains = []string{"client/main.c", "server/main.c"}
)

func TestRecordingsPointAtRealFiles(t *testing.T) {
	const (
		bothSources = "packages/api/src/index.ts:3 packages/web/src/index.ts:3"
		bothTests   = "packages/api/src/index.test.ts:2 packages/web/src/index.test.ts:2"
		cartTest    = "src/test/java/shop/CartTest.java"
	)
	for _, c := range []struct {
		name  string
		files []string
		want  string
	}{
		{"turbo-tsc", workspace, bothSources},
		{"pnpm-tsc", workspace, bothSources},
		{"pnpm-boxed", workspace, bothSources},
		{"npm-workspaces", workspace, bothSources},
		{"pnpm-filter", workspace, "packages/api/src/index.ts:3"},
		{"turbo-vitest", workspace, bothTests},
		{"vitest-projects", workspace, bothTests},
		{"make-folders", append(twoMains, "main.c"), "client/main.c:2 server/main.c:2"},
		{"go-packages", module, "cart/a_test.go:5 :0 doc/a_test.go:5 :0"},
		{"go-json", module, "bad/b.go:2 doc/a_test.go:5 :0 cart/a_test.go:5 :0"},
		{"gofmt", module, "bad/b.go:0 cart/a_test.go:0 doc/a_test.go:0"},
		{"jest-brackets", []string{"app/(shop)/cart/page.test.js"},
			"app/[id]/my page.test.js:1 app/(shop)/cart/page.test.js:2"},
		{"gradle-test", []string{cartTest}, cartTest + ":5 " + cartTest + ":4"},
		{"maven-test", []string{cartTest, "src/test/java/other/CartTest.java"}, cartTest + ":5 " + cartTest + ":4"},
		{"unity", []string{"tests/print.c"}, "tests/print.c:3 tests/print.c:4"},
		{"cargo-doctest-merged", []string{"src/lib.rs=/// ```\n/// let a = 1;\n/// assert_eq!(f(), a);\n/// ```"},
			"src/lib.rs:3"},
		{"cargo-doctest", []string{"src/lib.rs=/// ```\n/// assert_eq!(1, 2);\n/// assert_eq!(1, 1);\n/// ```"},
			"src/lib.rs:2"},
	} {
		t.Run(c.name, func(t *testing.T) {
			root, output := newProject(t, c.files...), sample(t, c.name)
			for _, variant := range []string{output, "\ufeff" + strings.ReplaceAll(output, "\n", "\r\n")} {
				if got := places(t, root, read(New(root, root), "", variant).Report(false)); got != c.want {
					t.Errorf("got %s, want %s", got, c.want)
				}
			}
		})
	}
}

func TestPathsAreResolved(t *testing.T) {
	const (
		tsc      = "src/index.ts(3,1): error TS1: no\n"
		gcc      = "main.c:2:1: error: no\n"
		goFailed = "--- FAIL: TestA (0.00s)\n    a_test.go:4: starting\n"
	)
	enter := func(level int, folder string) string {
		return fmt.Sprintf("make[%d]: Entering directory '/project/%s'\n", level, folder)
	}
	for _, c := range []struct {
		name               string
		files              []string
		dir, label, output string
		want               string
	}{
		{name: "turbo's label alone", files: workspace, output: "@shop/web:types: " + tsc,
			want: "packages/web/src/index.ts:3"},
		{name: "the root's task", files: workspace, output: "//:types: " + tsc, want: "src/index.ts:3"},
		{name: "a label taken off", files: workspace, label: "@shop/api:dev: ", output: tsc,
			want: "packages/api/src/index.ts:3"},
		{name: "pnpm's label taken off", files: workspace, label: "packages/web dev: ", output: tsc,
			want: "packages/web/src/index.ts:3"},
		{name: "a folder cut short", files: workspace, output: ".../web dev$ tsc\n│ " + tsc,
			want: "packages/web/src/index.ts:3"},
		{name: "the folder after the errors", files: workspace, want: "packages/api/src/index.ts:3",
			output: "$ tsc\n" + tsc + "[ELIFECYCLE] Command failed with exit code 2.\n\n" +
				"  × \"pnpm recursive run\" failed in /project/packages/api\n"},
		{name: "a label that is no package", files: workspace, output: "[types] " + tsc, want: "src/index.ts:3"},
		{name: "a project's own name", files: workspace, output: " FAIL  |browser| src/index.test.ts > a\nError: no\n",
			want: "packages/web/src/index.test.ts:0"},
		{name: "one file from two packages", files: workspace,
			output: "api:types: ../../" + tsc + "web:types: ../../" + tsc, want: "src/index.ts:3"},
		{name: "a jest project", files: workspace,
			output: "FAIL api packages/api/src/index.test.ts\n  ● a\n\n    no\n" +
				"      at f (src/index.ts:1:1)\n      at g (src/index.test.ts:2:1)\n",
			want: "packages/api/src/index.ts:1"},

		{name: "the check's folder", files: twoMains, dir: "server", output: gcc, want: "main.c:2"},
		{name: "a path from above", files: twoMains, dir: "server", output: "client/" + gcc, want: "/client/main.c:2"},
		{name: "a unique suffix", files: []string{"é/my lib/main.c", "domain.c"}, output: gcc,
			want: "é/my lib/main.c:2"},
		{name: "backslashes", files: twoMains, output: `client\` + gcc, want: "client/main.c:2"},
		{name: "from a build folder", files: twoMains, output: "../client/" + gcc, want: "client/main.c:2"},
		{name: "ambiguous", files: twoMains, output: gcc, want: "main.c:2?"},
		{name: "missing", output: gcc, want: "main.c:2"},
		{name: "copies", files: []string{"a/main.c", "node_modules/main.c", ".git/main.c", "out/CACHEDIR.TAG",
			"out/main.c"},
			output: gcc, want: "a/main.c:2"},

		{name: "a make within a make", files: twoMains, output: enter(1, "client") + enter(2, "server") + gcc,
			want: "server/main.c:2"},
		{name: "makes side by side", files: twoMains, output: enter(1, "client") + enter(1, "server") + gcc,
			want: "main.c:2?"},
		{name: "only one has it", files: twoMains, output: enter(1, "client") + enter(1, "docs") + gcc,
			want: "client/main.c:2"},
		{name: "standard error alone", files: twoMains, want: "client/main.c:2 server/main.c:2",
			output: gcc + "make[1]: *** [Makefile:2: main.o] Error 1\nmake: *** [Makefile:3: client] Error 2\n" +
				gcc + "make[1]: *** [Makefile:2: main.o] Error 1\nmake: *** [Makefile:3: server] Error 2\n"},

		{name: "a test that only logged", files: module, output: goFailed + "FAIL\texample.com/shop/doc\t0.1s\n",
			want: "doc/a_test.go:4"},
		{name: "the module's own package", files: module, output: goFailed + "FAIL\texample.com/shop\t0.1s\n",
			want: "a_test.go:4"},
		{name: "a parent that only logged", files: module, want: "doc/a_test.go:5",
			output: goFailed + "    --- FAIL: TestA/b (0.00s)\n        a_test.go:5: no\n" +
				"FAIL\texample.com/shop/doc\t0.1s\n"},
		{name: "gotestsum", files: module, output: "=== FAIL: doc TestA (0.00s)\n    a_test.go:5: no\n",
			want: "doc/a_test.go:5"},
		{name: "a Go workspace", files: []string{"go.work", "a/go.mod=module x.org/one", "a/a_test.go",
			"b/go.mod=module x.org/two", "b/a_test.go"},
			output: goFailed + "FAIL\tx.org/two\t0.1s\n", want: "b/a_test.go:4"},
		{name: "a library's frame", files: []string{"src/shop/Cart.java"}, want: "src/shop/Cart.java:3",
			output: "java.lang.Exception: no\n\tat com.lib.Json.read(Json.java:9)\n" +
				"\tat shop.Cart.total(Cart.java:3)\n"},
	} {
		t.Run(c.name, func(t *testing.T) {
			root := newProject(t, c.files...)
			tree := New(root, filepath.Join(root, c.dir))
			if got := places(t, root, read(tree, c.label, c.output).Report(false)); got != c.want {
				t.Errorf("got %s, want %s", got, c.want)
			}
		})
	}
}

func TestGuessesNeedTheirFileAndAFailure(t *testing.T) {
	root := newProject(t, "a.go=package a\nfunc f() { log.Print(1) }", "b.c", "app/(shop)/a.tpl", "src/a.php")
	const strong = "b.c:1:1: error: no\n"
	for _, c := range []struct{ output, failed, undecided string }{
		{strong + "a.go:7: text\n", "b.c:1 a.go:7", "b.c:1 a.go:7"},
		{strong + "src/a.php:12:No such method\n", "b.c:1 src/a.php:12", "b.c:1 src/a.php:12"},
		{strong + "gone.go:7: text\na.go:2: listening\nsee src/a.php:3\n", "b.c:1", "b.c:1"},
		{"Problem (app/(shop)/a.tpl:3:9): unclosed tag\n", "app/(shop)/a.tpl:3", ""},
		{"Bad value in \"src/a.php\", line 4\nBad value in gone.php on line 5\n", "src/a.php:4", ""},
		{"[b.c:3:1] no\n", "b.c:3", ""},
		{"src/a.php - ERROR: no on line 7\n", "src/a.php:7", ""},
		{"ERROR: overflow\n #0 0x1 in f /project/b.c:4\n #1 0x2 in g /project/b.c:9\n\n" +
			"allocated here:\n #0 0x3 in g b.c:8\n", "b.c:4", ""},
		{strong + "1/1 Test #1: a ...***Failed  0.1 sec\na: b.c:5: f: Assertion failed.\n0% tests passed\n",
			"b.c:1 b.c:5", "b.c:1 b.c:5"},
		{"a.go\ngone.go\n", "a.go:0", ""},
		{"12:00:01 a.go:2: listening\n✓ b.c:3 adds\nmake: *** [b.c:3: all] Error 1\nGET http://localhost/b.c:3\n", "",
			""},
	} {
		finder := read(New(root, root), "", c.output)
		failed, undecided := places(t, root, finder.Report(false)), places(t, root, finder.ReportUndecided())
		if failed != c.failed || undecided != c.undecided {
			t.Errorf("%q gives %q, and %q if undecided", c.output, failed, undecided)
		}
		sure := strings.Count(c.output, strong) + strings.Count(c.output, "***Failed")
		if passed := finder.Report(true); passed.Errors != sure {
			t.Errorf("%q gives %+v if it passed", c.output, passed)
		}
	}
}

func TestOnlyAPathThatDoesNotResolveCausesAWalk(t *testing.T) {
	root := newProject(t, slices.Concat(workspace, module, twoMains)...)
	tree := New(root, root)
	for _, name := range []string{"pnpm-tsc", "turbo-vitest", "make-folders", "go-packages"} {
		if read(tree, "", sample(t, name)).Report(false); tree.byBase != nil {
			t.Fatalf("%s walks the tree", name)
		}
	}
	got := read(tree, "", "b.go:1:1: error: x").Report(false).Diagnostics[0]
	if got.File != "bad/b.go" || got.Printed != "b.go" {
		t.Errorf("got %+v", got)
	}
}

func TestAWalkEndsAtItsLimit(t *testing.T) {
	found := walk(newProject(t, "a", "b/c", "b/d/e"), 4)
	if len(found["a"]) != 1 || len(found["c"]) != 1 || len(found["e"]) != 0 {
		t.Errorf("got %v", found)
	}
}

func FuzzSearch(f *testing.F) {
	root := newProject(f, slices.Concat(workspace, module)...)
	f.Add("src/index.ts", "@shop/api")
	f.Add(`..\a_test.go`, "example.com/shop/doc")
	f.Fuzz(func(t *testing.T, file, name string) {
		tree := New(root, root)
		for _, found := range tree.Search(file, []string{name}) {
			if !tree.IsFile(found) {
				t.Fatalf("%q is no file", found)
			}
		}
	})
}
