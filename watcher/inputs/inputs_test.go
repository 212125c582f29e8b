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

// A project is a folder, with its last snapshot.
type project struct {
	testing.TB
	dir      string
	scope    Scope
	snapshot *Snapshot
}

func newProject(t testing.TB, setUp string, include, ignore []string) *project {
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
	if p.scope, err = NewScope(p.dir, include, ignore); err != nil {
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

func (p *project) take() (*Snapshot, error) {
	return Take(p.Context(), Options{Root: p.dir, Scopes: []Scope{p.scope}, Own: []string{p.dir + "/ours.txt"}}, p.snapshot)
}

// look returns the changes since the last look.
func (p *project) look() []Change {
	p.Helper()
	next, err := p.take()
	if err != nil {
		p.Fatal(err)
	}
	changes := Diff(p.snapshot, next)
	p.snapshot = next
	return slices.DeleteFunc(changes, func(change Change) bool { return !p.scope.Holds(change) })
}

// settle reads every file, once file times can tell what came before from what comes after.
func (p *project) settle() *project {
	<-time.After(2*ClockLag + time.Millisecond)
	p.look()
	p.look()
	return p
}

// describe gives each change as its kind's letter, then i for an ignored file, p for packages and x for the index.
// A folder that comes or goes is left out, since its files speak for it.
func describe(changes []Change) string {
	var all []string
	for _, change := range changes {
		if !change.IsFolder || !change.IsEdit() || change.Class == Packages {
			all = append(all, fmt.Sprintf("%c%s:%s", "MARWSU"[change.Kind], []string{"", "i", "p", "x"}[change.Class], change.Path))
		}
	}
	slices.Sort(all)
	return strings.Join(all, " ")
}

func TestChanges(t *testing.T) {
	for _, c := range []struct {
		name, setUp, edit, want string
		include, ignore         []string
	}{
		{name: "nothing", setUp: "w a src/b", edit: "cat a"},
		{name: "edit", setUp: "w a src/b", edit: "w src/b", want: "M:src/b"},
		{name: "same size and mtime", setUp: "w a ../ref; touch -r ../ref a", edit: "echo y > a; touch -r ../ref a", want: "M:a"},
		{name: "saved through a temporary file", setUp: "w a", edit: "echo y > a.tmp; mv a.tmp a", want: "M:a"},
		{name: "deletion", setUp: "w a src/b src/c/d", edit: "rm a; rm -r src/c", want: "R:a R:src/c/d"},
		{name: "rename", setUp: "w a", edit: "mv a b", want: "A:b R:a"},
		{name: "old file moved and copied in", setUp: "w ../x ../y; touch -t 200101010000 ../x ../y", edit: "mv ../x .; cp -p ../y .", want: "A:x A:y"},
		{name: "old folder moved in", setUp: "w ../old/deep/x", edit: "mv ../old .", want: "A:old/deep/x"},
		{name: "folder swapped", setUp: "w src/a ../new/a ../new/a", edit: "mv src ../gone; mv ../new src", want: "M:src/a S:src"},
		{name: "future mtime", setUp: "w a; touch -t 203701010000 a", edit: ":"},
		{name: "file becomes folder", setUp: "w a", edit: "rm a; w a/b", want: "A:a/b R:a"},
		{name: "same bytes", setUp: "w a", edit: "echo x > a", want: "W:a"},
		{name: "mode", setUp: "w a", edit: "chmod +x a", want: "M:a"},
		{name: "came and went", setUp: "w src/a", edit: "w src/b; rm src/b", want: "S:src"},
		{name: "a pipe is not read", setUp: "w a", edit: "mkfifo pipe", want: "A:pipe"},

		{name: "symlinked file", setUp: "w ../real; ln -s ../real a", edit: "w ../real", want: "M:a"},
		{name: "symlinked folder", setUp: "w ../real/a; ln -s ../real lib; ln -s . self; ln -s .. up", edit: "w ../real/a", want: "M:../real/a"},
		{name: "a linked folder counts once", setUp: "w z/a; ln -s z a; ln -s a b", edit: "w z/a", want: "M:z/a"},
		{name: "link to a folder added", setUp: "w z/a", edit: "ln -s z a", want: "A:a"},
		{name: "link to a folder turned", setUp: "w y/a z/a; ln -s z a", edit: "ln -sfn y a", want: "M:a"},
		{name: "link to a folder removed", setUp: "w z/a; ln -s z a", edit: "rm a", want: "R:a"},
		{name: "link turned out of the project", setUp: "w ../y/a z/a; ln -s z a", edit: "ln -sfn ../y a", want: "A:../y/a M:a"},
		{name: "link that inputs match", setUp: "w z/a; ln -s z lib", edit: "w z/a", want: "M:z/a", include: []string{"**/lib/*"}},
		{name: "symlink turned further along", setUp: "w ../1 ../2 ../2; ln -s 1 ../now; ln -s ../now a", edit: "ln -sf 2 ../now", want: "M:a"},
		{name: "symlink's target deleted", setUp: "w ../real; ln -s ../real a", edit: "rm ../real", want: "M:a"},
		{name: "ignored link out of the project", setUp: "w ../data/a; ln -s ../data d; echo /d >.gitignore", edit: "w ../data/a", want: "Mi:d"},

		{name: "caches", setUp: "w a", edit: "w __pycache__/x x.tsbuildinfo a.o .a.swp ours.txt target/CACHEDIR.TAG .claude/settings.local.json .claude/worktrees/b/a"},
		{name: "a test named like a temporary file", setUp: "w a", edit: "w a.timestamp-1.test.ts vite.config.ts.timestamp-17-a.mjs", want: "A:a.timestamp-1.test.ts"},
		{name: "a tracked cache", setUp: "w .cache/a; commit .", edit: "w .cache/a", want: "M:.cache/a"},
		{name: "an agent's scripts", setUp: "w a", edit: "w .claude/hooks/a.py", want: "A:.claude/hooks/a.py"},
		{name: "logs", setUp: "echo out.log >.gitignore", edit: "w out.log fixture.log", want: "A:fixture.log"},
		{name: "a framework's types", setUp: "w .next/types/b.ts .next/cache/c.ts", edit: "w .next/types/b.ts .next/cache/c.ts", want: "Mi:.next/types/b.ts"},
		{name: "gitignore without git", setUp: `w s/keep.gen; printf '\357\273\277*.gen\r\n/top\r\n' > .gitignore; echo '!keep.gen' > s/.gitignore`,
			edit: "w a.gen top s/top s/keep.gen s/b.gen", want: "A:s/top Ai:a.gen Ai:s/b.gen Ai:top M:s/keep.gen"},
		{name: "an ignored file counts by its stamp", setUp: "w a.json; echo a.json >.gitignore", edit: "touch a.json", want: "Mi:a.json"},
		{name: "an ignored .env", setUp: "echo '.env*' >.gitignore", edit: "w .env.local", want: "A:.env.local"},
		{name: "tracked though ignored", setUp: "w gen/a gen/b; echo gen/ > .gitignore; commit -f gen/a", edit: "w gen/a gen/b", want: "M:gen/a Mi:gen/b"},
		{name: "tracked later", setUp: "w a.gen b; echo '*.gen' > .gitignore; commit .", edit: "git add -f a.gen; w a.gen", want: "M:a.gen Mx:.git/index"},
		{name: "a commit of what was tracked", setUp: "w a; commit .; w a", edit: "commit ."},
		{name: "branch switch", setUp: "w a b; commit .; git checkout -qb other; w a c; commit .", edit: "git checkout -q -", want: "M:a Mx:.git/index R:c"},
		{name: "rule lifted", setUp: "w s/a.gen; echo '*.gen' > .gitignore", edit: "w s/a.gen; : > .gitignore", want: "M:.gitignore M:s/a.gen"},
		{name: "info/exclude", setUp: "w a; git init -q; echo '*.tmp' >> .git/info/exclude", edit: "w a b.tmp", want: "Ai:b.tmp M:a"},
		{name: "global ignore file", setUp: `w a; git init -q; echo '*.tmp' > ../ig; git config core.excludesFile "$PWD/../ig"`, edit: "w a b.tmp", want: "Ai:b.tmp M:a"},
		{name: "git refuses the checkout", setUp: "w a.log; echo '*.log' >.gitignore; commit -f .; echo broken >.git/HEAD", edit: "w a.log", want: "Mi:a.log"},
		{name: "rules of the repository above", setUp: "w a; cd ..; echo '*.gen' > .gitignore; git init -q", edit: "w a b.gen", want: "Ai:b.gen M:a"},
		{name: "project inside an ignored folder", setUp: "w a; cd ..; echo '*' > .gitignore; git init -q", edit: "w a", want: "M:a"},

		{name: "a package edited", setUp: "w node_modules/a/lib/i.js", edit: "w node_modules/a/lib/i.js", want: "Mp:node_modules"},
		{name: "a package removed", setUp: "w p/node_modules/a/i.js p/node_modules/b/i.js", edit: "rm -r p/node_modules/a", want: "Mp:p/node_modules"},
		{name: "packages installed", setUp: "w a", edit: "w node_modules/a/i.js", want: "Ap:node_modules"},
		{name: "caches among packages", setUp: "w node_modules/a/i.js", edit: "w node_modules/.vite/r.json node_modules/.cache/x p/node_modules/.vite-temp/y"},
		{name: "a virtualenv of any name", setUp: "w env/pyvenv.cfg env/CACHEDIR.TAG env/lib/a.py", edit: "w env/lib/a.py", want: "Mp:env"},
		{name: "bytecode in a virtualenv", setUp: "w .venv/lib/a.py", edit: "w .venv/lib/__pycache__/a.pyc"},
		{name: "an ignored vendor folder", setUp: "w vendor/a.php; echo vendor >.gitignore", edit: "w vendor/a.php", want: "Mp:vendor"},
		{name: "linked packages", setUp: "w ../store/a/i.js; ln -s ../store node_modules", edit: "w ../store/a/i.js", want: "Mp:node_modules"},
		{name: "packages above", setUp: "w package.json ../node_modules/a/i.js", edit: "w ../node_modules/a/i.js", want: "Mp:../node_modules"},
		{name: "packages beside inputs further down", setUp: "w web/src/a web/node_modules/a/i.js", edit: "w web/node_modules/a/i.js", want: "Mp:web/node_modules", include: []string{"web/src"}},
		{name: "packages beside inputs", setUp: "w src/a node_modules/a/i.js", edit: "w b node_modules/a/i.js", want: "Mp:node_modules", include: []string{"src"}},

		{name: "a linked package", setUp: "w package.json ../core/dist/a.js ../other/b.js ../deep/c.js; echo dist > ../core/.gitignore; mkdir -p node_modules/@s ../core/node_modules\n" +
			"ln -s ../../../core node_modules/@s/core; ln -s ../../deep ../core/node_modules/deep",
			edit: "w ../core/dist/a.js ../other/b.js ../deep/c.js", want: "M:../deep/c.js Mi:../core/dist/a.js"},
		{name: "a path in a manifest", setUp: "w ../lib/a.go ../other/b.go; echo 'replace lib => ../lib' > go.mod", edit: "w ../lib/a.go ../other/b.go", want: "M:../lib/a.go"},
		{name: "the project above", setUp: "w a.go ../go.mod ../lib/b.go", edit: "w a.go ../lib/b.go", want: "M:../lib/b.go M:a.go"},
		{name: "configuration above", setUp: "w package.json ../package.json ../.env ../lib/b.js", edit: "w ../package.json ../lib/b.js; rm ../.env", want: "M:../package.json R:../.env"},

		{name: "inputs", setUp: "w src/a doc/b x/c.go ../lib/d", edit: "w src/a doc/b x/c.go ../lib/d", want: "M:../lib/d M:src/a M:x/c.go", include: []string{"src", "*.go", "../lib/**"}},
		{name: "inputs name an ignored folder", setUp: "w gen/a; echo gen > .gitignore; git init -q", edit: "w gen/a", want: "M:gen/a", include: []string{"gen"}},
		{name: "ignore", setUp: "w a s/b", edit: "w a s/b.out site/c s/gen/d", want: "M:a", ignore: []string{"*.out", "site/", "s/gen/**"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, c.setUp, c.include, c.ignore).settle()
			before := time.Now()
			p.sh(c.edit)
			changes := p.look()
			if got := describe(changes); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
			for _, change := range changes {
				if change.Latest.Before(before) {
					t.Errorf("%s is dated %v before the edit", change.Path, before.Sub(change.Latest))
				}
			}
			if got := describe(p.look()); got != "" {
				t.Errorf("still reported later: %s", got)
			}
		})
	}
}

func TestGoingBackUndoesTheDeltas(t *testing.T) {
	p := newProject(t, "w a src/b; commit .", nil, nil).settle()
	var sum uint64
	for _, step := range []string{"w a", "w new/c", "git add .", "mv src/b src/d", "chmod +x a"} {
		p.sh(step)
		before := sum
		for _, change := range p.look() {
			sum += change.Delta
		}
		if sum == before || sum == 0 {
			t.Errorf("%s did not move the sum", step)
		}
	}
	p.sh("git reset -q --hard; git clean -qfd")
	for _, change := range p.look() {
		sum += change.Delta
	}
	if sum != 0 {
		t.Errorf("the sum is %d", sum)
	}
}

func TestAFolderThatWasAwayIsToldFromOneWithAScratchFile(t *testing.T) {
	for edit, moved := range map[string]bool{"mv src lib; mv lib src": true, "w src/b; rm src/b": false} {
		p := newProject(t, "w src/a", nil, nil).settle()
		p.sh(edit)
		if changes := p.look(); describe(changes) != "S:src" || changes[0].Replaced != moved {
			t.Errorf("%s: got %+v", edit, changes)
		}
	}
}

func TestAChangeLiesWithinItsBounds(t *testing.T) {
	p := newProject(t, "w a", nil, nil).settle()
	for i := range 300 { // the same size, and mostly within one tick of the file clock
		before := time.Now()
		if err := os.WriteFile(filepath.Join(p.dir, "a"), fmt.Appendf(nil, "%03d", i), 0o644); err != nil {
			t.Fatal(err)
		}
		after := time.Now()
		changes := p.look()
		if describe(changes) != "M:a" || changes[0].Earliest.After(after) || changes[0].Latest.Before(before) {
			t.Fatalf("write %d, from %v to %v: got %+v", i, before, after, changes)
		}
	}
}

func TestWhatPathsNarrowTo(t *testing.T) {
	p := newProject(t, `w a b s/c gone; ln -s "$PWD" ../link`, nil, nil).settle()
	p.sh("w a b s/c; rm gone")
	changes := p.look()
	for paths, want := range map[string]string{
		"a s/": "M:a M:s/c", "gone": "R:gone", "LINK/b": "M:b", "a no/such": "all", ".": "all", "": "all",
	} {
		words := strings.Fields(paths)
		for i := range words {
			words[i] = strings.Replace(words[i], "LINK", filepath.Dir(p.dir)+"/link", 1)
		}
		got := "all"
		if scope, allKnown := ScopeOfPaths(words, p.snapshot, changes); allKnown {
			got = describe(slices.DeleteFunc(slices.Clone(changes), func(change Change) bool { return !scope.Holds(change) }))
		}
		if got != want {
			t.Errorf("%q: got %q, want %q", paths, got, want)
		}
	}
}

func TestBadGlobs(t *testing.T) {
	p := newProject(t, "w a", []string{"*.typo"}, nil).settle()
	if !p.scope.IsEmpty(p.snapshot) {
		t.Error("inputs that match nothing are not empty")
	}
	if _, err := NewScope(p.dir, nil, []string{"[a"}); err == nil || !strings.Contains(err.Error(), "--ignore") {
		t.Errorf("a bad glob: %v", err)
	}
}

func TestATreePastTheLimitIsRefused(t *testing.T) {
	p := newProject(t, "w a b", nil, nil)
	s := newScan(t.Context(), Options{Root: p.dir, Scopes: []Scope{p.scope}}, nil)
	s.entries.Store(maxEntries - 1)
	s.addTop(p.dir, Source)
	if !errors.Is(s.err, ErrTooLarge) || !strings.Contains(s.err.Error(), "--inputs") {
		t.Errorf("got %v", s.err)
	}
}

func TestTooManyLinkedPackagesAreRefused(t *testing.T) {
	p := newProject(t, fmt.Sprintf(`w package.json; mkdir node_modules ../all; cd ../all; seq %d | xargs mkdir
		ln -s "$PWD"/* "$OLDPWD/node_modules"`, maxTops), nil, nil)
	p.look()
	p.sh("mkdir ../more; ln -s ../../more node_modules")
	if _, err := p.take(); !errors.Is(err, ErrTooLarge) {
		t.Errorf("got %v", err)
	}
}

func TestAnIgnoredFolderPastTheLimitCountsAsOneFile(t *testing.T) {
	p := newProject(t, fmt.Sprintf("w gen/a; echo gen > .gitignore; cd gen; seq %d | xargs touch", maxIgnoredEntries), nil, nil).settle()
	p.sh("w gen/a")
	if changes := p.look(); len(changes) != 1 || changes[0].Path != "gen" || changes[0].Class != Ignored || changes[0].Delta == 0 {
		t.Errorf("got %+v", changes)
	}
	p.sh("rm gen/1")
	changes := p.look()
	for _, path := range []string{"gen", "gen/1"} {
		scope, isNarrowed := ScopeOfPaths([]string{path}, p.snapshot, changes)
		if len(changes) != 1 || (isNarrowed && !scope.Holds(changes[0])) {
			t.Errorf("paths %s hides the removal in %+v", path, changes)
		}
	}
}
