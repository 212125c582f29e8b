package e2e

import "testing"

func TestGosCacheDoesNotHideACommandThatATestRuns(t *testing.T) {
	t.Parallel()
	p := committedProject(t, "go.mod", "module a\n\ngo 1.22\n", "cmd/main.go", "package main\n\nfunc main() {}\n",
		"e2e/a_test.go", "package e2e\n\nimport (\n\t\"os/exec\"\n\t\"testing\"\n)\n\nfunc TestA(t *testing.T) {\n"+
			"\tif exec.Command(\"go\", \"run\", \"../cmd\").Run() != nil {\n\t\tt.Fail()\n\t}\n}\n")
	// A first run has no cache in any case, so a second fills it.
	for _, body := range []string{"{ }", "{  }"} {
		p.write("cmd/main.go", "package main\n\nfunc main() "+body+"\n")
		contains(t, p.askHarmlessly(), `"verdict":"passed"`)
	}
	p.write("cmd/main.go", "package main\n\nfunc main() { panic(1) }\n")
	contains(t, p.askHarmlessly(), `"verdict":"failed"`)
}

func TestTurbosCacheDoesNotHideAnEditOfAnImportedPackage(t *testing.T) {
	t.Parallel()
	p := committedProject(t, ".gitignore", "node_modules\n.turbo\n", "turbo.json", `{"tasks":{"test":{}}}`,
		"package.json", `{"name":"root","packageManager":"npm@10.0.0","workspaces":["packages/*"],"scripts":{"test":"turbo run test"}}`,
		"packages/lib/package.json", `{"name":"lib"}`, "packages/lib/index.js", "exports.add = () => 1\n",
		"packages/app/package.json", `{"name":"app","scripts":{"test":"node --test"}}`,
		"packages/app/a.test.js", "require('node:test')('adds', () => { require('../lib').add() })\n").linkNodeModules()
	for _, sum := range []string{"2", "3"} {
		p.write("packages/lib/index.js", "exports.add = () => "+sum+"\n")
		contains(t, p.askHarmlessly(), `"verdict":"passed"`)
	}
	p.write("packages/lib/index.js", "exports.sum = () => 1\n")
	contains(t, p.askHarmlessly(), `"verdict":"failed"`)
}
