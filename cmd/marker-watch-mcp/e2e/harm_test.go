package e2e

import (
	"os"
	"strings"
	"testing"
)

const passingNodeTest = "require('node:test')('passes', () => {})\n"

// committedProject has a home folder of its own, and git tracks all its files, even those that it ignores.
func committedProject(t *testing.T, files ...string) *project {
	p := newProject(t, files...)
	p.ok(os.Mkdir(p.outside+"/home", 0o755))
	p.env = append(p.env, "HOME="+p.outside+"/home", "GOCACHE="+strings.TrimSpace(p.sh("go env GOCACHE")))
	t.Cleanup(func() { p.run("stop") })
	p.sh("git init -q; git add -f .;" + commitAll)
	return p
}

// usersFiles returns what git shows, with the contents of each tracked or unignored file.
func (p *project) usersFiles() string {
	return p.sh("git status --porcelain; git ls-files -coz --exclude-standard | xargs -0 cksum")
}

// askHarmlessly begins a conversation and asks, and returns the answer. No file of the user's may change.
func (p *project) askHarmlessly() string {
	p.Helper()
	before := p.usersFiles()
	p.runHook("marker-watch-mcp check --hook claude", `"hook_event_name":"SessionStart","source":"startup","session_id":"s","cwd":%q`, p.dir)
	answer := p.run("check", "--json")
	equal(p, "the user's files", p.usersFiles(), before)
	return strings.Join(strings.Fields(answer.stdout), "")
}

func TestABuildThatEmptiesAFolderOfSourcesIsNamedAndNotRun(t *testing.T) {
	t.Parallel()
	p := committedProject(t, ".gitignore", "node_modules\ndist\n", "index.html", "<p>", "docs/guide.md", "kept",
		"package.json", `{"scripts":{"build":"vite build","test":"npm run build && node --test"}}`,
		"vite.config.mjs", `export default {build: {outDir: "docs"}}`, "a.test.js", passingNodeTest).linkNodeModules()
	p.write("docs/new.md", "not committed")
	contains(t, p.askHarmlessly(), `"verdict":"passed"`, `"partial":true`, `"what":"vitebuild"`)
	contains(t, p.run("checks").stdout, "Not checked", "vite build\n  it writes docs, which holds tracked files", projectFile)
	contains(t, p.run("checks", "--json").stdout, `"notChecked"`, "vite build")

	p.replace("vite.config.mjs", "docs", "dist")
	equal(t, "partial", strings.Contains(p.askHarmlessly(), "partial"), false)
	contains(t, p.read("dist/index.html"), "<p>")

	p.write("dist/mine.txt", "added later")
	p.sh("git add -f dist/mine.txt")
	contains(t, p.askHarmlessly(), `"what":"vitebuild"`)
	equal(t, "save", p.run("checks", "--save").code, 0)
	contains(t, p.read(projectFile), "# Not checked: vite build\n#   it writes dist")
}

func TestARemovalOfTheUsersFilesIsNotRun(t *testing.T) {
	t.Parallel()
	for _, place := range []string{"build", "~/lib"} {
		p := committedProject(t, ".gitignore", "build\nlib\n", "build/script.js", "committed", "a.test.js", passingNodeTest,
			"package.json", `{"scripts":{"test":"rm -rf `+place+` && node --test"}}`)
		p.write("build/script.js", "edited")
		p.write("../home/lib/mine", "kept")
		contains(t, p.askHarmlessly(), `"verdict":"passed"`)
		equal(t, "the file at home", p.read("../home/lib/mine"), "kept")
	}
}

func TestTypeScriptLeavesGitStatusAsItWas(t *testing.T) {
	t.Parallel()
	for name, files := range map[string][]string{
		"a committed build":      {"tsconfig.json", `{"compilerOptions":{"outDir":"dist","types":[]}}`, "dist/a.js", "committed"},
		"state above the outDir": {"tsconfig.json", `{"compilerOptions":{"outDir":"dist","rootDir":"src","incremental":true,"types":[]}}`},
	} {
		t.Run(name, func(t *testing.T) {
			p := committedProject(t, append(files, ".gitignore", "node_modules\ndist\n", "src/a.ts", "export const a = 1\n",
				"a.test.js", passingNodeTest, "package.json", `{"scripts":{"test":"tsc && node --test"}}`)...).linkNodeModules()
			contains(t, p.askHarmlessly(), `"verdict":"passed"`)
			p.write("src/a.ts", "export const a: string = 1\n")
			contains(t, p.askHarmlessly(), `"verdict":"failed"`, "src/a.ts")
		})
	}
}

func TestTestsThatTheProjectLeavesOutAreNotRun(t *testing.T) {
	t.Parallel()
	const marks = "package a\n\nimport (\n\t\"os\"\n\t\"testing\"\n)\n\n" +
		"func TestA(t *testing.T) { os.WriteFile(os.Getenv(\"E2E\")+\"/ran-NAME\", nil, 0o644) }\n"
	p := committedProject(t, "go.mod", "module a\n\ngo 1.22\n", "a.go", "package a\n",
		"a_test.go", strings.Replace(marks, "NAME", "unit", 1), "test/e2e/a_test.go", strings.Replace(marks, "NAME", "e2e", 1),
		"Makefile", "test:\n\tgo mod tidy\n\tgo test $$(go list ./... | grep -v /e2e) -coverprofile cover.out\n")
	contains(t, p.askHarmlessly(), `"verdict":"passed"`)
	equal(t, "what ran", p.sh("cd ..; ls ran-*"), "ran-unit\n")
}

func TestAProgramOfTheProjectsOwnIsNamed(t *testing.T) {
	t.Parallel()
	p := committedProject(t, "package.json", `{"scripts":{"test":"node scripts/run.js"}}`, "scripts/run.js", "process.exit(1)")
	contains(t, p.askHarmlessly(), `"verdict":"unknown"`, `"what":"nodescripts/run.js"`)
	p.write("go.mod", "module a\n\ngo 1.22\n")
	p.write("a.go", "package a\n")
	contains(t, p.askHarmlessly(), `"verdict":"passed"`, `"partial":true`, `"what":"nodescripts/run.js"`)
}
