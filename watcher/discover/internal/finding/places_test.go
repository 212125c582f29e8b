package finding

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"marker-watch-mcp/watcher/discover/internal/shell"
	"marker-watch-mcp/watcher/discover/internal/tree"
	"marker-watch-mcp/watcher/environ"
)

// projectWithStep has a test script that begins with a step. Git ignores dist, coverage, build and lib, but tracks a file in build.
func projectWithStep(t *testing.T, step string, files ...string) (root string) {
	root = fixture{sections: map[string]string{
		"package.json":  fmt.Sprintf(`{"scripts": {"test": %q}}`, step+" && node --test"),
		".gitignore":    "node_modules\ndist\ncoverage\nbuild\nlib\n.env\n*.log\nout/*\n!out/mine.txt\n.nyc_output\n",
		"tsconfig.json": "{}",
		"build/kept.js, docs/index.md, src/a.ts, out/mine.txt, .env, dist/a.js, pkg/a/dist/a.js, pkg/b/build/kept.js, ../elsewhere/a": "",
		"links":   "lib -> ../elsewhere\ndist/up -> ../src",
		"tracked": "build/kept.js docs src pkg/b/build/kept.js",
	}}.create(t, func(text string) string { return text })
	for program := range strings.FieldsSeq("vite tsup tsdown unbuild rollup esbuild tsc jest vitest c8 nyc eslint mocha bunchee") {
		write(t, root+"/node_modules/.bin/"+program, "")
	}
	for pair := range slices.Chunk(files, 2) {
		write(t, filepath.Join(root, pair[0]), pair[1])
	}
	return root
}

func takesWholeScript(result Result) bool {
	return slices.ContainsFunc(result.Checks, func(check Check) bool { return check.Run == "npm test" })
}

// Each case is a step, and then the names and texts of further files.
func TestAStepThatMayHarmIsNotRun(t *testing.T) {
	for _, test := range [][]string{
		{"rm -rf build"}, {"rm -rf BUILD"}, {"rm -rf ~/lib"}, {`rm -rf "$HOME/dist"`}, {"rm -rf ../dist"}, {"rm -rf lib/"},
		{"rm -rf lib/../dist"}, {"rm -rf dist/up/a.ts"}, {"rm -rf dist/../src"}, {"rm -rf out"}, {"rm .env"},
		{"rm -rf node_modules"}, {"rm -rf node_modules/x/dist"}, {"rm -rf $npm_package_config_out"}, {"rm -rf $UNSET"},
		{"rm -rf dist$UNSET"}, {"rm -rf $(cat list)"}, {"rm -rf build/*"}, {"rm -rf pkg/*/build"}, {"rm -rf dist/*/a.ts"},
		{"rimraf '**/dist'"}, {"rm -rf {dist,src}"}, {"rm -rf /tmp/other"}, {"shx rm -rf build"}, {"rm -rf dist", "dist/.git", ""},
		{"X=build; rm -rf $X"}, {"cd pkg/b && rm -rf build"}, {`sh -c 'rm -rf "$1"' sh build`},
		{"cp a docs"}, {"cp .env.example .env"}, {"cp -t src a dist"}, {"mv src/a.ts dist"}, {"mkdir new"}, {"mkdir -p ~/x"},
		{"touch src/a.ts"}, {"echo > src/a.ts"}, {"echo >> new.txt"}, {"echo >& new.txt"}, {"> docs/index.md"},
		{"echo $(sort -o docs/index.md a)"}, {"echo $(sed -i.bak s/a/b/ src/a.ts)"}, {`echo $(awk '{print > "x"}' a)`},

		{"vite build --outDir docs"}, {"vite build --outDir=../x"}, {"vite build", "dist/.git/HEAD", ""},
		{"vite build", "vite.config.js", `export default {build: {outDir: "docs"}}`},
		{"vite build", "vite.config.ts", "export default {build: {\n\t'outDir':\n\t`build`}}"},
		{"vite build", "vite.config.js", `export default {build: {outDir: process.env.OUT || "dist"}}`},
		{"vite build", "vite.config.js", `export default {build: {outDir: "dist" + "/../docs"}}`},
		{"vite build", "vite.config.js", `const outDir = place(); export default {build: {outDir}}`},
		{"vite build", "vite.config.js", `export default {root: "../elsewhere"}`},
		{"vite build", "vite.config.js", `export default {build: {rollupOptions: {output: {dir: "docs"}}}}`},
		{"vite build", "vite.config.js", `export default {build: {rollupOptions: {output: {entryFileNames: "../src/a.js"}}}}`},
		{"vite build", "vite.config.js", `import base from "./base"; export default base`, "base.mjs", `export default {build: {outDir: "docs"}}`},
		{"vite build", "vite.config.js", `import base from "@acme/config"; export default base`},
		{"vite build", "vite.config.js", `import fs from "node:fs"; fs.writeFileSync("src/a.ts", "")`},
		{"vite build -c other.js", "other.js", `export default {build: {outDir: resolve(__dirname, "docs")}}`},
		{"vite build", "vite.config.js", "// a comment\rexport default {build: {outDir: 'docs'}}"},
		{"vite build ../elsewhere"}, {"tsup -d src"}, {"tsup --out-dir build"},
		{"tsup", "tsup.config.json", `{"outDir": "docs"}`}, {"tsup", "tsup.config.ts", `export default {onSuccess: "rm x"}`},
		{"tsdown", "tsdown.config.ts", `export default {clean: ["docs"]}`}, {"tsdown", "tsdown.config.ts", `export default {exports: true}`},
		{"unbuild", "build.config.ts", `export default {entries: [{outDir: "dist"}, {outDir: "build"}]}`},
		{"rollup -c", "rollup.config.js", `export default {output: {file: "src/a.js"}}`},
		{"rollup -c", "rollup.config.js", `export default {output: {file: pkg.main}}`},
		{"esbuild a.ts --outfile=src/a.js"}, {"esbuild a.ts --outdir=build"},

		{"tsc"}, {"tsc --outdir build"}, {"tsc --outDir dist --declarationDir src"}, {"tsc src/a.ts", "tsconfig.json", `{"compilerOptions": {"noEmit": true}}`},
		{"tsc", "tsconfig.json", `{"compilerOptions": {"outDir": "build"}}`},
		{"tsc", "tsconfig.json", `{"compilerOptions": {"outDir": "dist", "rootDir": "src", "incremental": true}}`},
		{"tsc", "tsconfig.json", `{"extends": "./base", "compilerOptions": {"outDir": null}}`, "base.json", `{"compilerOptions": {"outDir": "dist"}}`},
		{"tsc --noEmit --incremental --tsBuildInfoFile src/state"}, {"tsc -b", "tsconfig.json", `{"compilerOptions": {"outDir": "dist", "rootDir": "src"}}`},

		{"jest --coverage --coverageDirectory docs"}, {"jest --json --outputFile=result.json"}, {"jest --ci=false"}, {"CI=false jest"},
		{"jest", "jest.config.js", `module.exports = {collectCoverage: true, coverageDirectory: "<rootDir>/docs"}`},
		{"jest", "jest.config.json", `{"reporters": ["jest-junit"]}`},
		{"vitest run --coverage", "vitest.config.ts", `export default {test: {coverage: {reportsDirectory: "./docs"}}}`},
		{"vitest run", "vite.config.ts", `export default {test: {outputFile: {junit: "x.xml"}}}`},
		{"c8 -o docs mocha"}, {"nyc mocha", ".nycrc.yml", "report-dir: docs"}, {"c8 mocha", ".c8rc.json", `{"temp-directory": "src"}`},
		{"mocha --reporter-option output=docs/index.md"}, {"eslint . -o docs/index.md"}, {"eslint .", ".eslintcache", ""},
		{"node --test --test-reporter-destination=docs/index.md"}, {"TAP_SNAPSHOT=1 mocha"},
	} {
		t.Run(strings.Join(test, " "), func(t *testing.T) {
			root := projectWithStep(t, test[0], test[1:]...)
			result := Find(root, environ.Current())
			runsStep := slices.ContainsFunc(result.Checks, func(check Check) bool {
				return strings.Contains(check.Run+" &&", "install "+test[0]+" &&")
			})
			if takesWholeScript(result) || runsStep {
				t.Errorf("found:\n%s", describe(result))
			}
		})
	}
}

func TestAStepThatWritesOnlyProductsIsRun(t *testing.T) {
	for _, test := range [][]string{
		{"rm -rf dist coverage"}, {"rm -rf dist/*.js"}, {"rm -f *.log"}, {"rimraf pkg/*/dist"}, {"rm -rf $PWD/dist"}, {"rm -rf ${OUT:-dist}"},
		{"rm -rf node_modules/.cache/x"}, {"cp src/a.ts dist"}, {"mv dist/a.js dist/b.js"}, {"mkdir -p src dist/x"},
		{"echo > dist/package.json"}, {"echo > /tmp/note 2>&1"}, {"echo 2> /dev/null"}, {"echo $(sed -n 's/new /x/p' a | sort -u)"},
		{"vite build"}, {"vite build --outDir dist/site", "vite.config.js", `export default {build: {outDir: "docs"}}`},
		{"vite build", "vite.config.js", "import react from '@vitejs/plugin-react'\nexport default {\n// outDir: 'docs',\ninclude: '**/*'}"},
		{"vite build", "vite.config.js", `export default {root: "src", build: {outDir: path.resolve(__dirname, "dist")}}`},
		{"tsup", "tsup.config.ts", `export default defineConfig({clean: true, outDir: "dist/esm"})`}, {"unbuild"},
		{"rollup -c", "rollup.config.js", `export default {output: [{file: "dist/a.js"}, {file: "dist/b.js"}]}`},
		{"esbuild a.ts --outdir=dist"}, {"tsc --outDir dist --incremental"}, {"jest --coverage"}, {"vitest run --coverage"},
		{"nyc mocha"}, {"c8 --reporter lcov mocha"}, {"eslint . -o lint.log"},
	} {
		t.Run(strings.Join(test, " "), func(t *testing.T) {
			result := Find(projectWithStep(t, test[0], test[1:]...), environ.Current())
			if !takesWholeScript(result) || len(result.NotChecked) > 0 {
				t.Errorf("found:\n%s%v", describe(result), result.NotChecked)
			}
		})
	}
}

func TestAPlaceIsJudgedAgainWhenItChanges(t *testing.T) {
	for name, change := range map[string]func(t *testing.T, root string){
		"a file is added to the index": func(t *testing.T, root string) { track(t, root, "dist/a.js") },
		"it is no longer ignored":      func(t *testing.T, root string) { write(t, root+"/.gitignore", "") },
		"it becomes a link": func(t *testing.T, root string) {
			if err := errors.Join(os.RemoveAll(root+"/dist"), os.Symlink("src", root+"/dist")); err != nil {
				t.Fatal(err)
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			root := projectWithStep(t, "vite build")
			before := Find(root, environ.Current())
			if !takesWholeScript(before) || before.Seen.Changed(environ.Current()) {
				t.Fatalf("at first:\n%s", describe(before))
			}
			change(t, root)
			if !before.Seen.Changed(environ.Current()) || takesWholeScript(Find(root, environ.Current())) {
				t.Error("the build is still run")
			}
		})
	}
}

func TestOutsideACheckoutOnlyToolsOwnFoldersAreWritten(t *testing.T) {
	for step, want := range map[string]bool{"vite build": true, "vite build --outDir docs": false, "rm -rf ../dist": false} {
		root := isolate(t, usualPrograms)
		_ = os.RemoveAll(root + "/.git")
		write(t, root+"/package.json", fmt.Sprintf(`{"scripts": {"test": "%s && node --test"}}`, step))
		write(t, root+"/node_modules/.bin/vite", "")
		if got := takesWholeScript(Find(root, environ.Current())); got != want {
			t.Errorf("%s: taken is %v", step, got)
		}
	}
}

func FuzzConfigValues(f *testing.F) {
	for _, text := range []string{`{outDir: "a"}`, "outDir = ['a', `b`]", `outDir: join(__dirname, "a")`, "out-dir: a # b", "{outDir}"} {
		f.Add(text, true)
		f.Add(text, false)
	}
	finder := tree.Open(f.TempDir(), nil)
	f.Fuzz(func(t *testing.T, text string, isProgram bool) {
		path := "/config.yml"
		if isProgram {
			path = "/config.js"
		}
		values := finder.ValuesOf(tree.NewConfigFile(path, text), "out-dir")
		if len(values) > len(text) {
			t.Errorf("%q has the values %q", text, values)
		}
	})
}

func FuzzPlainWords(f *testing.F) {
	for _, line := range []string{"A=1 tsc -w 'a b'", "a | b", "a *.js", `a "$b"`, "a # b"} {
		f.Add(line)
	}
	f.Fuzz(func(t *testing.T, line string) {
		if words := shell.PlainWords(line); len(words) > len(line) {
			t.Errorf("%q has the words %q", line, words)
		}
	})
}
