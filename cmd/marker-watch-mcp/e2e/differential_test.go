package e2e

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
	"time"
)

var (
	differentialSteps = flag.Int("steps", 8, "steps of TestAgainstAFreshRun for each tool")
	differentialSeed  = flag.Uint64("seed", 1, "seed of TestAgainstAFreshRun")
)

// stepsPerServer is how long one server lives. Every other one may restart its watcher.
const stepsPerServer = 25

// A slot is a file that can be good or bad. Its text has a verb for the value, and one for the edit's number.
type slot struct{ path, text, good, bad string }

// A subject is a workspace whose package app uses its sibling core, and a tool that checks app.
type subject struct {
	name, watcher, freshRun string
	fixed                   []string // names and texts in turn
	sources                 []slot
	// extra is a file that the tool finds by itself, in any folder below extra*. Its path is only a name.
	extra                      slot
	config, data, env, sibling slot
	// installed is the file of a package in node_modules.
	installed                   slot
	movable, movedTo, movedText string
}

func modulesLike(path, text, good, bad string) (slots []slot) {
	for i := range 3 {
		slots = append(slots, slot{fmt.Sprintf(path, i), strings.ReplaceAll(text, "NAME", fmt.Sprint("m", i)), good, bad})
	}
	return slots
}

func javaScriptSubject(name, exports, imports string) subject {
	head := "const fs = require('fs');\n"
	if name == "vitest" {
		head = "import {test, expect} from 'vitest';\nimport fs from 'fs';\n"
	}
	uses := func(modules ...string) (text string) {
		for i, module := range modules {
			text += fmt.Sprintf(imports+"\ntest(%[2]q, () => expect(m%[1]d.value).toBe(1));\n", i, module)
		}
		return head + text
	}
	value := exports + " = %s; // %d\n"
	return subject{
		name: name, sources: modulesLike("src/m%d.js", value, "1", "2"), movable: "src/util.js", movedTo: "src/util/index.js",
		movedText: exports + " = 1;\n", sibling: slot{"../core/index.js", value, "1", "2"},
		extra:     slot{"x%d.test.js", head + "test('extra', () => expect(%s).toBe(1)); // %d\n", "1", "2"},
		data:      slot{"fixtures/price.json", `{"price": %s, "edit": %d}`, "1", "2"},
		env:       slot{".env", "VITE_MODE=%s\n# %d\n", "good", "bad"},
		installed: slot{"node_modules/dep/index.js", value, "1", "2"},
		fixed: []string{
			"a.test.js", uses("./src/m0", "./src/m1", "core", "dep"),
			"b.test.js", uses("./src/m2", "./src/util") + `
				test('data', () => expect(JSON.parse(fs.readFileSync('fixtures/price.json', 'utf8')).price).toBe(1));
				test('variable', () => expect(process.env.WANTED).toBe('good'));
				test('config', () => expect(LIMIT).toBe(1));`,
		},
	}
}

func subjects() []subject {
	vitest := javaScriptSubject("vitest", "export const value", "import * as m%d from %q;")
	vitest.watcher, vitest.freshRun = "-- vitest", "vitest run --no-cache"
	vitest.config = slot{"vitest.config.js", "export default {define: {LIMIT: %s}}; // %d\n", "1", "2"}
	vitest.fixed[3] += "\ntest('env', () => expect(import.meta.env.VITE_MODE).toBe('good'));"
	vitest.fixed = append(vitest.fixed, "package.json", `{"type":"module"}`, "../core/package.json", `{"type":"module","main":"index.js"}`)

	jest := javaScriptSubject("jest", "exports.value", "const m%d = require(%q);")
	jest.watcher, jest.freshRun = "-- npm run dev", "jest --no-cache --no-watchman -i"
	jest.config = slot{"jest.config.js", "module.exports = {transform: {}, globals: {LIMIT: %s}}; // %d\n", "1", "2"}
	jest.fixed[3] += "\ntest('env', () => expect(fs.readFileSync('.env', 'utf8')).toContain('=good'));"
	jest.fixed = append(jest.fixed, "package.json", `{"scripts":{"dev":"jest MODE --no-watchman -i --cacheDirectory CACHE"}}`, "../core/package.json", "{}")

	number := "export const NAME: number = %s; // %d\n"
	function := "int NAME(void) { return %s; } // %d\n"
	return []subject{{
		name: "tsc", watcher: "-- tsc -w", freshRun: "tsc",
		sources: modulesLike("src/m%d.ts", number, "1", `"text"`), extra: slot{"x%d.ts", number, "1", `"text"`},
		movable: "src/util.ts", movedTo: "src/util/index.ts", movedText: "export const util = 1;\n",
		config: slot{"tsconfig.json", `{"compilerOptions": {"noEmit": true, "lib": ["es5"], "types": [], "skipLibCheck": true, "module": "preserve",
			"resolveJsonModule": true, "noUnusedLocals": %s}} // %d`, "false", "true"},
		data: slot{"src/price.json", `{"price": %s, "edit": %d}`, "1", `"text"`}, env: slot{".env", "MODE=%s # %d\n", "good", "bad"},
		sibling:   slot{"../core/index.ts", "export const core = %s; // %d\n", "1", `"text"`},
		installed: slot{"node_modules/dep/index.d.ts", "export declare const dep: %s; // %d\n", "number", "string"},
		fixed: []string{"package.json", "{}", "../core/package.json", `{"types":"index.ts"}`, "src/main.ts", `
			import {m0} from "./m0"; import {m1} from "./m1"; import {m2} from "./m2"; import {util} from "./util";
			import {core} from "core"; import {dep} from "dep"; import data from "./price.json";
			const unused = 0;
			export const all: number[] = [m0, m1, m2, util, core, dep, data.price];`},
	}, vitest, jest, {
		name: "watchexec", watcher: "--run make -- watchexec -w . -w ../core -- make", freshRun: "make -B",
		sources: modulesLike("src/m%d.c", function, "0", "1"), extra: slot{"x%d.c", "static int x = %s; // %d\n", "0", "missing"},
		movable: "src/util.c", movedTo: "src/util/util.c", movedText: "int util(void) { return 0; }\n",
		config: slot{"config.mk", "LIMIT = %s # %d\n", "0", "1"}, data: slot{"price.txt", "%s %d\n", "good", "bad"},
		env: slot{".env", "MODE=%s # %d\n", "good", "bad"}, sibling: slot{"../core/core.h", "#define CORE %s // %d\n", "0", "1"},
		installed: slot{"node_modules/dep/dep.txt", "%s %d\n", "good", "bad"},
		fixed: []string{"package.json", "{}", "../core/package.json", "{}", "src/main.c", `
			#include "../node_modules/core/core.h"
			int m0(void), m1(void), m2(void), util(void);
			int main(void) { return m0() + m1() + m2() + util() + CORE + LIMIT; }`,
			// The pause lets edits land between the reading of a source and the writing of its product.
			"Makefile", "include config.mk\nobjects := $(patsubst %.c,obj/%.o,$(shell find * -name '*.c'))\n" +
				"test: $(objects)\n\tgcc -o obj/app$$$$ $^ && obj/app$$$$ && grep -q good price.txt && grep -q good .env\n" +
				"\tgrep -q good node_modules/dep/dep.txt && test $$WANTED = good\n" +
				"obj/%.o: %.c config.mk ../core/core.h\n\tmkdir -p $(@D); gcc -DLIMIT=$(LIMIT) -c $< -o $@$$$$ && sleep 0.05 && cp $@$$$$ $@\n"},
	}}
}

// An editor makes the changes that agents make, in the package's folder.
type editor struct {
	*project
	subject
	random *rand.Rand
	edits  int
	log    []string
	// wanted is the value of a variable in the asker's environment.
	wanted string
}

func (e *editor) slots() []slot {
	return append([]slot{e.config, e.data, e.subject.env, e.sibling, e.installed}, e.sources...)
}

func (e *editor) text(s slot, good bool) string {
	e.edits++
	if good {
		return fmt.Sprintf(s.text, s.good, e.edits)
	}
	return fmt.Sprintf(s.text, s.bad, e.edits)
}

func (e *editor) do(script string) {
	e.log = append(e.log, script)
	e.finish(e.command("sh", "-c", script)) // some have nothing to act on
}

func (e *editor) set(s slot, good bool) {
	e.log = append(e.log, fmt.Sprint("write ", s.path, " ", good))
	e.write(s.path, e.text(s, good))
	if s == e.installed && e.name == "vitest" {
		e.write("node_modules/dep/package.json", `{"type":"module","main":"index.js"}`)
	}
}

// mend makes good whatever slot is bad or missing, and removes the extra files that are bad.
func (e *editor) mend() {
	for _, s := range e.slots() {
		before, _, _ := strings.Cut(s.text, "%d")
		if text, _ := os.ReadFile(e.path(s.path)); !strings.HasPrefix(string(text), fmt.Sprintf(before, s.good)) {
			e.set(s, true)
		}
	}
	e.wanted = "good"
	e.do("grep -rlF BAD extra* 2>/dev/null | xargs -r rm")
}

const commitAll = "git add -A; git -c user.name=test -c user.email=test@example.invalid commit -qm work"

func (e *editor) change(onlySources bool) {
	source, good, kind := e.sources[e.random.IntN(len(e.sources))], e.random.IntN(3) > 0, e.random.IntN(20)
	if onlySources {
		kind %= 2
	}
	switch kind {
	case 0:
		e.set(source, good)
	case 1:
		e.write(source.path+".tmp", e.text(source, good))
		e.do(fmt.Sprintf("mv %s.tmp %[1]s # %v", source.path, good))
	case 2, 3:
		extra := e.extra
		extra.path = []string{"extra/", "extra/deep/"}[kind-2] + fmt.Sprintf(extra.path, e.random.IntN(2))
		extra.bad += " /* BAD */"
		e.set(extra, good)
	case 4:
		e.do([]string{"rm " + source.path, "rm extra/x*", "rm -r extra*"}[e.random.IntN(3)])
	case 5:
		e.do(fmt.Sprintf("if [ -e %s ]; then mkdir -p $(dirname %s); mv %[1]s %[2]s; else mv %[2]s %[1]s; rmdir $(dirname %[2]s); fi", e.movable, e.movedTo))
	case 6:
		e.do("if [ -e extra ]; then rm -rf extra2; mv extra extra2; else mv extra2 extra; fi")
	case 7, 8, 9, 10:
		e.set(e.slots()[kind-7], good)
	case 11:
		e.do(commitAll + "; git checkout -q -")
	case 12:
		e.do("git -c user.name=test -c user.email=test@example.invalid stash -q -u")
	case 13:
		e.do("git stash pop -q || { git reset -q --hard; git stash drop -q; }")
	case 14, 15: // the pause lets the watcher build in between
		e.do(fmt.Sprintf(`mv %s "$E2E/away" && sleep %.2f && mv "$E2E/away" %[1]s`, []string{source.path, "extra"}[kind-14], e.random.Float64()))
	case 16:
		e.set(e.installed, good)
	case 17:
		e.do("rm -r node_modules/dep")
		e.set(e.installed, good)
	case 18:
		e.do("rm -r node_modules/dep")
	case 19:
		e.wanted = map[string]string{"good": "bad", "bad": "good"}[e.wanted]
		e.log = append(e.log, "WANTED="+e.wanted)
	}
}

func (e *editor) burst() {
	e.log = nil
	pause := func() { <-time.After(time.Duration(e.random.IntN(3)*e.random.IntN(200)) * time.Millisecond) }
	onlySources := e.random.IntN(2) == 0
	for range 1 + e.random.IntN(3) {
		pause()
		e.change(onlySources)
	}
	if e.random.IntN(2) == 0 {
		pause()
		e.mend()
	}
}

// freshVerdict is what the tool says of a copy that has no caches and no products.
func (e *editor) freshVerdict() string {
	root := e.in("../..")
	root.sh("rm -rf ../copy; mkdir ../copy; tar c --exclude .git --exclude obj --exclude '.vite*' . | tar x -C ../copy")
	copied := root.in("../copy/packages/app").with("WANTED=" + e.wanted)
	code := copied.finish(copied.command("sh", "-c", e.freshRun)).code
	if code < 0 {
		copied.Fatal("the fresh run was stopped, so there is nothing to compare with")
	}
	if code == 0 {
		return "passed"
	}
	return "failed"
}

func (s subject) newEditor(t *testing.T, seed uint64, jestMode string) *editor {
	root := newProject(t, ".gitignore", "node_modules\nobj\n.env\n").linkNodeModules()
	e := &editor{project: root.in("packages/app"), subject: s, random: rand.New(rand.NewPCG(seed, *differentialSeed))}
	for i := 0; i < len(s.fixed); i += 2 {
		e.write(s.fixed[i], strings.NewReplacer(" MODE ", " "+jestMode+" ", "CACHE", root.outside+"/cache").Replace(s.fixed[i+1]))
	}
	e.write(s.movable, s.movedText)
	e.mend()
	e.sh("ln -s ../../core node_modules/core; git init -q ../..;" + commitAll + "; git checkout -q -b other")
	return e
}

// After each burst of changes, check_build has to say what the tool's own run does.
func TestAgainstAFreshRun(t *testing.T) {
	for _, s := range subjects() {
		t.Run(s.name, func(t *testing.T) {
			t.Parallel()
			need(t, s.name)
			var steps, wrong, stale, passes, byWatcher, partial int
			for server := 0; steps < *differentialSteps; server++ {
				e := s.newEditor(t, uint64(server), []string{"--watchAll", "--watch"}[server/2%2])
				line := strings.Fields(fmt.Sprintf("--share --allow-restart=%v %s", server%2 == 0, s.watcher))
				t.Cleanup(func() { e.run("stop") })
				askers := map[string]*agent{"good": e.with("WANTED=good").connect(line...)}
				askers["bad"] = e.with("WANTED=bad").connect(line...)
				askers["good"].verdict("passed")
				for range min(stepsPerServer, *differentialSteps-steps) {
					e.burst()
					a := askers[e.wanted]
					r, want := a.call("check_build", `"timeoutMs":85000`), e.freshVerdict()
					if steps++; r.Verdict != want {
						t.Errorf("step %d: want %s, got %s\nafter %s", steps, want, r.text, strings.Join(e.log, "\n      "))
					}
					wrong += count(r.Verdict != want && r.Verdict != "stale")
					stale, passes, partial = stale+count(r.Verdict == "stale"), passes+count(want == "passed"), partial+count(r.Partial)
					build, _ := a.try(t.Context(), request("get_build", `"version":%d`, r.Version))
					byWatcher += count(!build.isError && build.ExitCode == nil)
				}
				e.run("stop")
			}
			t.Logf("%d steps (%d pass): %d wrong, %d stale; the watcher answered %d alone, %d of them partial",
				steps, passes, wrong, stale, byWatcher, partial)
		})
	}
}

func count(holds bool) int {
	if holds {
		return 1
	}
	return 0
}
