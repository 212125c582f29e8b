package inputs

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

// A project is a folder with a Tree over it.
type project struct {
	testing.TB
	dir  string
	tree *Tree
}

func newProject(t testing.TB, setUp string, options Options) *project {
	t.Helper()
	above, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	p := &project{TB: t, dir: filepath.Join(above, "pro[j]ect é")}
	if err := os.Mkdir(p.dir, 0o755); err != nil {
		t.Fatal(err)
	}
	p.sh(setUp)
	options.Dir, options.Own = p.dir, []string{filepath.Join(p.dir, "ours.txt")}
	if p.tree, err = New(options); err != nil {
		t.Fatal(err)
	}
	return p
}

func (p *project) sh(script string) {
	p.Helper()
	command := exec.Command("sh", "-ec", `w() { for f; do mkdir -p "$(dirname "$f")"; echo x >> "$f"; done; }
		commit() { git init -q .; git add "$@"; git -c user.name=test -c user.email=test@example.invalid commit -qm x; }
		`+script)
	command.Dir = p.dir
	if printed, err := command.CombinedOutput(); err != nil {
		p.Fatalf("%s: %v\n%s", script, err, printed)
	}
}

func (p *project) scan(query Query) []Change {
	p.Helper()
	changes, err := p.tree.Scan(p.Context(), query)
	if err != nil {
		p.Fatal(err)
	}
	return changes
}

// pastTheLag returns once file times can tell what came before from what comes after.
func pastTheLag() time.Time {
	<-time.After(2*clockLag + time.Millisecond)
	return time.Now()
}

func describe(changes []Change) string {
	var all []string
	for _, change := range changes {
		all = append(all, string("MARWSUX"[change.Kind])+":"+change.Path)
	}
	slices.Sort(all)
	return strings.Join(slices.Compact(all), " ")
}

func TestChanges(t *testing.T) {
	typeScript := Query{Only: []string{"*.ts", "*.js", "*.json"}, TypeScriptOutputs: true}
	for _, c := range []struct {
		name, setUp, edit, want string
		options                 Options
		query                   Query
	}{
		{name: "nothing", setUp: "w a src/b", edit: "cat a"},
		{name: "edit", setUp: "w a src/b", edit: "w src/b", want: "M:src/b"},
		{name: "same size and mtime", setUp: "w a ../ref; touch -r ../ref a", edit: "echo y > a; touch -r ../ref a", want: "M:a"},
		{name: "saved through a temporary file", setUp: "w a", edit: "echo y > a.tmp; mv a.tmp a", want: "M:a"},
		{name: "deletion", setUp: "w a src/b src/c/d", edit: "rm a; rm -r src/c", want: "R:a R:src/c/d"},
		{name: "rename", setUp: "w a", edit: "mv a b", want: "A:b R:a"},
		{name: "old file moved and copied in", setUp: "w ../x ../y; touch -t 200101010000 ../x ../y", edit: "mv ../x .; cp -p ../y .", want: "A:x A:y"},
		{name: "old folder moved in", setUp: "w ../old/deep/x", edit: "mv ../old .", want: "A:old/deep/x S:old"},
		{name: "folder swapped", setUp: "w src/a ../new/a ../new/a", edit: "mv src ../gone; mv ../new src", want: "M:src/a S:src"},
		{name: "future mtime", setUp: "w a; touch -t 203701010000 a", edit: ":"},
		{name: "symlinked file", setUp: "w ../real; ln -s ../real a", edit: "w ../real", want: "M:a"},
		{name: "symlinked folder", setUp: "w ../real/a; ln -s ../real lib; ln -s . self; ln -s .. up", edit: "w ../real/a", want: "M:lib/a"},
		{name: "a linked folder counts once", setUp: "w z/a; ln -s z a; ln -s a b", edit: "w z/a", want: "M:z/a"},
		{name: "two links out of the project", setUp: "w ../z/a; ln -s ../z a; ln -s ../z b", edit: "w ../z/a", want: "M:a/a"},
		{name: "link to a scanned folder added", setUp: "w z/a", edit: "ln -s z a", want: "A:a"},
		{name: "link to a scanned folder turned", setUp: "w y/a z/a; ln -s z a", edit: "ln -sfn y a", want: "M:a"},
		{name: "link to a scanned folder removed", setUp: "w z/a; ln -s z a", edit: "rm a", want: "R:a"},
		{name: "link turned out of the project", setUp: "w ../y/a z/a; ln -s z a", edit: "ln -sfn ../y a", want: "A:a/a S:a"},
		{name: "link to an ignored folder", setUp: "w z/a; echo /z > .gitignore; ln -s z a", edit: "w z/a", want: "M:a/a"},
		{name: "link that the tool reads whole", setUp: "w z/a; ln -s z testdata", edit: "w z/a", want: "M:testdata/a", query: Query{Only: []string{"*.go", "testdata/"}}},
		{name: "link that --inputs matches", setUp: "w z/a; ln -s z lib", edit: "w z/a", want: "M:lib/a", options: Options{Include: []string{"**/lib/*"}}},
		{name: "symlink turned further along", setUp: "w ../1 ../2 ../2; ln -s 1 ../now; ln -s ../now a", edit: "ln -sf 2 ../now", want: "M:a"},
		{name: "symlink's target deleted", setUp: "w ../real; ln -s ../real a", edit: "rm ../real", want: "M:a"},
		{name: "file becomes folder", setUp: "w a", edit: "rm a; w a/b", want: "A:a/b R:a"},
		{name: "branch switch", setUp: "w a b; commit .; git checkout -qb other; w a c; commit .", edit: "git checkout -q -", want: "M:a R:c"},
		{name: "same bytes", setUp: "w a", edit: "echo x > a", want: "W:a", query: Query{NoteContents: 10}},
		{name: "mode", setUp: "w a", edit: "chmod +x a", want: "M:a", query: Query{NoteContents: 10}},
		{name: "came and went", setUp: "w src/a", edit: "w src/b; rm src/b", want: "S:src"},
		{name: "a pipe is not read", setUp: "w a", edit: "mkfifo pipe", want: "A:pipe"},

		{name: "usual outputs", setUp: "w a", edit: "w dist/x target/y node_modules/z x.tsbuildinfo a.o .a.swp ours.txt; cp /bin/sh program"},
		{name: "source named like output", setUp: "w src/build/a", edit: "w src/build/a", want: "M:src/build/a"},
		{name: "output of a nested package", setUp: "w p/package.json", edit: "w p/dist/a"},
		{name: "tracked output folder", setUp: "w build/a; commit .", edit: "w build/a build/new dist/b", want: "A:build/new A:dist/b M:build/a"},
		{name: "a source in a folder named like output", setUp: "w a", edit: "w coverage/a.go coverage/b.html", want: "A:coverage/a.go"},
		{name: "a folder marked as a cache", setUp: "w a", edit: "w env/pyvenv.cfg env/lib/a.py"},
		{name: "gitignore without git", setUp: `w s/keep.gen; printf '\357\273\277*.gen\r\n/top\r\n' > .gitignore; echo '!keep.gen' > s/.gitignore`,
			edit: "w a.gen top s/top s/keep.gen s/b.gen", want: "A:s/top M:s/keep.gen"},
		{name: "tracked though ignored", setUp: "w gen/a gen/b; echo gen/ > .gitignore; commit -f gen/a", edit: "w gen/a gen/b", want: "M:gen/a"},
		{name: "tracked later", setUp: "w a.gen b; echo '*.gen' > .gitignore; commit .", edit: "git add -f a.gen; w a.gen", want: "M:a.gen"},
		{name: "rule lifted", setUp: "w s/a.gen; echo '*.gen' > .gitignore", edit: "w s/a.gen; : > .gitignore", want: "M:.gitignore M:s/a.gen"},
		{name: "an agent's own settings", setUp: "w .claude/settings.json; commit .", edit: "w .claude/settings.json .claude/settings.local.json", want: "M:.claude/settings.json"},
		{name: "info/exclude", setUp: "w a; git init -q; echo '*.tmp' >> .git/info/exclude", edit: "w a b.tmp", want: "M:a"},
		{name: "global ignore file", setUp: `w a; git init -q; echo '*.tmp' > ../ig; git config core.excludesFile "$PWD/../ig"`, edit: "w a b.tmp", want: "M:a"},
		{name: "ignored files that checks read", setUp: "w main.go src/a.ts src/client/b.ts gen/c.go tmp/d.go; printf '.env*\\n*_gen.go\\nclient\\ngen\\ntmp\\n*.js\\n' > .gitignore; git init -q",
			edit: "w .env.local api_gen.go src/client/b.ts src/client/b.bin gen/c.go tmp/d.go src/bundle.js", want: "A:.env.local A:api_gen.go M:gen/c.go M:src/client/b.ts"},
		{name: "ignored files that a tsconfig includes", setUp: `w types/a.ts .next/types/b.ts .next/cache/c.ts dist/d.ts; printf 'types\ndist\n' > .gitignore
			echo '{"include":["**/*.ts",".next/types/**/*.ts"]}' > tsconfig.json`,
			edit: "w types/a.ts .next/types/b.ts .next/cache/c.ts dist/d.ts", want: "M:.next/types/b.ts M:types/a.ts"},
		{name: "a linked package", setUp: "w package.json ../core/dist/a.js ../other/b.js ../deep/c.js; echo dist > ../core/.gitignore; mkdir -p node_modules/@s ../core/node_modules\n" +
			"ln -s ../../../core node_modules/@s/core; ln -s ../../deep ../core/node_modules/deep",
			edit: "w ../core/dist/a.js ../other/b.js ../deep/c.js", want: "M:../core/dist/a.js M:../deep/c.js"},
		{name: "a path in a manifest", setUp: "w ../lib/a.go ../other/b.go; echo 'replace lib => ../lib' > go.mod", edit: "w ../lib/a.go ../other/b.go", want: "M:../lib/a.go"},
		{name: "the project above", setUp: "w a.go ../go.mod ../lib/b.go", edit: "w ../lib/b.go", want: "M:../lib/b.go"},
		{name: "configuration above", setUp: "w package.json ../package.json ../.env ../lib/b.js", edit: "w ../package.json ../lib/b.js; rm ../.env", want: "M:../package.json R:../.env"},
		{name: "rules of the repository above", setUp: "w a; cd ..; echo '*.gen' > .gitignore; git init -q", edit: "w a b.gen", want: "M:a"},
		{name: "project inside an ignored folder", setUp: "w a; cd ..; echo '*' > .gitignore; git init -q", edit: "w a", want: "M:a"},

		{name: "preset's inputs", setUp: "w a.ts B.TS notes.md", edit: "w a.ts B.TS notes.md", want: "M:B.TS M:a.ts", query: typeScript},
		{name: "tsconfig's outDir", setUp: `w a.ts; echo '{"compilerOptions":{"outDir":"lib",},} // c' > tsconfig.json`, edit: "w lib/a.js", query: typeScript},
		{name: "an outDir above", setUp: `w src/a.ts lib/a.js lib/b.ts; echo '{"compilerOptions":{"outDir":"../lib"}}' > src/tsconfig.json`,
			edit: "w lib/a.js lib/a.d.ts lib/b.ts", want: "M:lib/b.ts", query: typeScript},
		{name: "an outDir in a base", setUp: `w a.ts c/x; echo '{"extends":"./c/base"}' > tsconfig.json
			echo '{"extends":["../tsconfig.json"],"compilerOptions":{"outDir":"../lib"}}' > c/base.json`, edit: "w lib/a.js", query: typeScript},
		{name: "a folder that the tool reads", setUp: "w a.go b p/testdata/c", edit: "w b p/testdata/c", want: "M:p/testdata/c", query: Query{Only: []string{"*.go", "testdata/"}}},
		{name: "emitted beside the source", setUp: "w a.ts", edit: "w a.js a.d.ts b.js", want: "A:b.js", query: typeScript},
		{name: "--inputs", setUp: "w src/a doc/b x/c.go ../lib/d", edit: "w src/a doc/b x/c.go ../lib/d", want: "M:../lib/d M:src/a M:x/c.go",
			options: Options{Include: []string{"src", "*.go", "../lib/**"}}},
		{name: "--inputs names an ignored folder", setUp: "w gen/a; echo gen > .gitignore", edit: "w gen/a", want: "M:gen/a", options: Options{Include: []string{"gen"}}},
		{name: "--ignore", setUp: "w a s/b", edit: "w a s/b.out site/c s/gen/d", want: "M:a", options: Options{Ignore: []string{"*.out", "site/", "s/gen/**"}}},
		{name: "paths", setUp: "w a s/b s/c.md t/d", edit: "w a s/b s/c.md t/d s/node_modules/e", want: "M:a M:s/b M:s/c.md", query: Query{Paths: []string{"a", "s/"}, Only: []string{"*.ts"}}},
		{name: "paths name an output", setUp: "w dist/a", edit: "w dist/a", want: "M:dist/a", query: Query{Paths: []string{"dist"}}},
		{name: "paths name a deleted file", setUp: "w a b", edit: "rm a; w b", want: "R:a", query: Query{Paths: []string{"a"}}},
		{name: "a mistyped path checks everything", setUp: "w a", edit: "w a", want: "M:a", query: Query{Paths: []string{"no/such"}}},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, c.setUp, c.options)
			pastTheLag()
			p.scan(c.query)
			c.query.Since = pastTheLag()
			p.sh(c.edit)
			for _, which := range []string{"first", "second"} {
				if got := describe(p.scan(c.query)); got != c.want {
					t.Errorf("%s scan: got %q, want %q", which, got, c.want)
				}
			}
			c.query.Since = pastTheLag()
			if got := describe(p.scan(c.query)); got != "" {
				t.Errorf("still reported later: %s", got)
			}
		})
	}
}

func TestARunCountsNewFilesInAnAgentsFolder(t *testing.T) {
	for name, setUp := range map[string]string{
		"with no repository":  "w a",
		"in a checkout":       "w a; commit .",
		"beside tracked ones": "w a .claude/settings.json; commit .",
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, setUp+"; echo .cursor > .gitignore", Options{ForRuns: true})
			if _, err := p.tree.Look(t.Context()); err != nil {
				t.Fatal(err)
			}
			p.sh("w .claude/hooks/a.py .vscode/tasks.json .claude/settings.local.json .claude/worktrees/b/a .cursor/c.py")
			seen, err := p.tree.Look(t.Context())
			added := slices.DeleteFunc(seen.Changes, func(change Change) bool { return change.Kind != Added })
			if got, want := describe(added), "A:.claude/hooks/a.py A:.vscode/tasks.json"; err != nil || got != want {
				t.Errorf("got %q, %v; want %q", got, err, want)
			}
		})
	}
}

func TestAFolderThatWasAwayIsToldFromOneWithAScratchFile(t *testing.T) {
	for edit, moved := range map[string]bool{"mv src lib; mv lib src": true, "w src/b; rm src/b": false} {
		p := newProject(t, "w src/a", Options{})
		pastTheLag()
		p.scan(Query{})
		since := pastTheLag()
		p.sh(edit)
		if changes := p.scan(Query{Since: since}); describe(changes) != "S:src" || changes[0].Replaced != moved {
			t.Errorf("%s: got %+v", edit, changes)
		}
	}
}

func TestAChangeLiesWithinItsBounds(t *testing.T) {
	p := newProject(t, "w a", Options{})
	for i := range 300 { // the same size, and mostly within one tick of the file clock
		before := time.Now()
		if err := os.WriteFile(filepath.Join(p.dir, "a"), fmt.Appendf(nil, "%03d", i), 0o644); err != nil {
			t.Fatal(err)
		}
		after := time.Now()
		changes := p.scan(Query{Since: before})
		if len(changes) == 0 || changes[0].Kind != Modified || changes[0].Earliest.After(after) {
			t.Fatalf("write %d, from %v to %v: got %+v", i, before, after, changes)
		}
	}
}

func TestPathsThroughASymlinkToTheProject(t *testing.T) {
	p := newProject(t, `w a b; ln -s "$PWD" ../link`, Options{})
	p.scan(Query{})
	since := pastTheLag()
	p.sh("w a b")
	if got := describe(p.scan(Query{Since: since, Paths: []string{filepath.Join(p.dir, "../link/a")}})); got != "M:a" {
		t.Errorf("got %q", got)
	}
}

func TestAFullJournalForgetsNoChange(t *testing.T) {
	p := newProject(t, "w a b", Options{})
	p.scan(Query{})
	since := pastTheLag()
	p.sh("w a")
	p.scan(Query{})
	other := &entry{name: "other", parent: p.tree.root}
	for range 2 * maxEvents {
		p.tree.journal.add(event{entry: other}, time.Now().UnixNano(), 0)
	}
	if changes := p.scan(Query{Since: since, Paths: []string{"a"}}); len(changes) == 0 || len(p.tree.journal.events) > maxEvents {
		t.Errorf("%d changes from %d events", len(changes), len(p.tree.journal.events))
	}
}

func TestRefusals(t *testing.T) {
	p := newProject(t, "w a b c d e f src/a", Options{})
	p.tree.limit = 5
	_, err := p.tree.Scan(t.Context(), Query{})
	if !errors.Is(err, ErrTooLarge) || !strings.Contains(err.Error(), "--inputs") || !strings.Contains(err.Error(), "paths") {
		t.Errorf("a large tree: %v", err)
	}
	if got := describe(p.scan(Query{Paths: []string{"src"}})); got != "M:src/a" {
		t.Errorf("paths in a large tree: %q", got)
	}
	p = newProject(t, "w a", Options{Include: []string{"*.typo"}})
	if _, err := p.tree.Scan(t.Context(), Query{}); err == nil || !strings.Contains(err.Error(), "matches no file") {
		t.Errorf("--inputs that match nothing: %v", err)
	}
	if _, err := New(Options{Dir: p.dir, Ignore: []string{"[a"}}); err == nil || !strings.Contains(err.Error(), "--ignore") {
		t.Errorf("a bad glob: %v", err)
	}
}

func FuzzEmittedPaths(f *testing.F) {
	f.Add([]byte(`{"compilerOptions":{"outDir":"lib","outFile":"a.js"}} // c`))
	f.Add([]byte(`{"compilerOptions":{"outDir":"."}}`))
	f.Fuzz(func(t *testing.T, text []byte) {
		if paths := readTypeScriptConfig("/p", text).emitted("/p"); slices.Contains(paths, "/p") {
			t.Errorf("%q hides the folder itself", text)
		}
	})
}

func FuzzImportsOf(f *testing.F) {
	f.Add("import a from '../a.js'; require(\"@/b/index\")\nimport('./c?raw')")
	f.Fuzz(func(t *testing.T, source string) {
		clean := importsOf("/p/src", []byte(source))
		if saved := importsOf("/p/src", []byte("\uFEFF"+strings.ReplaceAll(source, "\n", "\r\n"))); !slices.Equal(clean, saved) {
			t.Errorf("%q, but with a BOM and CRLF %q", clean, saved)
		}
	})
}

func TestImporter(t *testing.T) {
	for source, want := range map[string]string{
		`import a from "./lib/a"`:          "src/main.ts",
		`} from '../src/lib/a.js';`:        "src/main.ts",
		`await import("@/lib/a")`:          "src/main.ts",
		`const b = require('./b')`:         "src/main.ts",
		`import a from "./a"`:              "",
		`import a from "some-package/a"`:   "",
		`const path = "./lib/a" // no use`: "",
	} {
		p := newProject(t, "w src/lib/a.ts src/b/index.js; cat >src/main.ts <<'END'\n"+source+"\nEND", Options{})
		p.scan(Query{})
		since := pastTheLag()
		p.sh("rm src/lib/a.ts src/b/index.js")
		if got, _, err := p.tree.Importer(t.Context(), p.scan(Query{Since: since})); got != want || err != nil {
			t.Errorf("%s: got %q, %v", source, got, err)
		}
	}
}

func TestOneLinkedPackageTooManyIsRefused(t *testing.T) {
	p := newProject(t, fmt.Sprintf(`w package.json; mkdir node_modules ../all; cd ../all; seq %d | xargs mkdir
		ln -s "$PWD"/* "$OLDPWD/node_modules"`, maxOutside), Options{})
	p.scan(Query{})
	p.sh("mkdir ../more; ln -s ../../more node_modules")
	if _, err := p.tree.Scan(t.Context(), Query{}); !errors.Is(err, ErrTooLarge) {
		t.Errorf("got %v", err)
	}
}

func TestAnIgnoredFolderPastTheLimitIsData(t *testing.T) {
	p := newProject(t, fmt.Sprintf("w a gen/a.go; echo gen > .gitignore; cd gen; seq %d | xargs touch", maxIgnoredEntries-1), Options{})
	p.scan(Query{})
	for _, step := range [][2]string{{"w a gen/a.go", "M:a M:gen/a.go"}, {"w a gen/a.go gen/more", "M:a"}} {
		since := pastTheLag()
		p.sh(step[0])
		if got := describe(p.scan(Query{Since: since})); got != step[1] {
			t.Errorf("%s: got %q", step[0], got)
		}
	}
}
