package judge

import (
	"strings"

	"marker-watch-mcp/watcher/discover/internal/argv"
	"marker-watch-mcp/watcher/discover/internal/list"
	"marker-watch-mcp/watcher/discover/internal/tree"
)

const (
	// plainModules write nothing but a bundler's own output, so its configuration may import them.
	plainModules = `path url fs module process os util vite vitest/config rollup rolldown esbuild tsup tsdown unbuild
		obuild obuild/config tsdown/config vite-tsconfig-paths vite-plugin-dts vite-plugin-solid vite-plugin-svgr
		@tailwindcss/vite @preact/preset-vite @sveltejs/vite-plugin-svelte rollup-plugin-dts rollup-plugin-esbuild
		rollup-plugin-terser rollup-plugin-peer-deps-external tailwindcss autoprefixer
		next next/constants next/constants.js @next/mdx next-intl/plugin`
	plainScopes = "@vitejs/ @rollup/plugin- node:path node:url node:fs node:module node:process node:os node:util"

	// fileChanges are the calls and settings by which a configuration changes files itself.
	fileChanges = `writeFile appendFile createWriteStream copyFile cpSync rmSync rmdir unlink rename( renameSync truncate
		.rm( .cp( {rm ,rm, ,rm} {cp ,cp, ,cp} onSuccess`
)

// bundlers build what tests may read. They check nothing by themselves.
func bundlers() []Tool {
	// A name for the output's files may lead out of its folder.
	const escapes = fileChanges + " FileNames:../ FileName:../ assetsDir:../"
	const stays = "watch:true build:{watch:{"
	listed := append(bundlerTable(), nextBuild())
	for i := range listed {
		listed[i].builds = true
		listed[i].bundles = true
		listed[i].drops = "-w"
		listed[i].refuses += " --onSuccess --on-success"
		listed[i].forbids += " " + escapes + " " + stays
	}
	return listed
}

func bundlerTable() []Tool {
	outDir := output{flags: "-d --out-dir", keys: "out-dir", usual: "dist"}
	return []Tool{
		{
			name:        "vite build",
			config:      configuration{files: "vite.config.", flags: "-c --config", base: "root"},
			baseOperand: viteRoot,
			writes:      []output{outDir, {keys: "dir file declaration-dir"}},
		},
		{
			name:   "tsup,tsup-node",
			config: configuration{files: "tsup.config.", flags: "--config", sections: "tsup"},
			writes: []output{
				outDir,
				{keys: "outfile"},
				{usual: ".tsup", when: "--experimental-dts", whenSet: "experimentalDts"},
			},
			forbids: "clean:[",
		},
		{
			name:    "tsdown",
			config:  configuration{files: "tsdown.config.", flags: "-c --config", sections: "tsdown", base: "cwd"},
			writes:  []output{outDir, {keys: "clean dir file to"}},
			refuses: "--exports --workspace -W --from-vite --copy",
			forbids: "exports:true exports:{ workspace: fromVite",
		},
		{
			name: "unbuild,obuild",
			config: configuration{
				files: "build.config.", flags: "--config", sections: "unbuild build", base: "--dir rootDir",
			},
			baseOperand: func(w *Work) []string { return argv.Operands(w.Args[1:], "--config --dir") },
			writes:      []output{outDir},
		},
		{name: "pkgroll", writes: []output{{flags: "--dist", usual: "dist"}, {flags: "--srcdist", after: ":"}}},
		{
			name:    "bunchee",
			writes:  []output{{flags: "-o --output", usual: "dist"}},
			refuses: "--prepare prepare --cwd --success",
			inspect: writesExports,
		},
		{
			name:    "rollup",
			config:  configuration{files: "rollup.config.", flags: "-c --config"},
			writes:  []output{{flags: "-o --file -d --dir"}, {keys: "dir file out-dir declaration-dir sourcemap-file"}},
			refuses: "-p --plugin --configPlugin",
			inspect: needsNamedOutput,
		},
		{
			name:    "esbuild",
			writes:  []output{{flags: "--metafile --mangle-cache"}},
			refuses: "--serve --servedir --allow-overwrite --entry-names --chunk-names --asset-names",
		},
	}
}

func viteRoot(w *Work) []string {
	return argv.Operands(w.Args[2:], `-c --config --outDir -m --mode --base --target --assetsDir -l --logLevel
		--ssr --minify --sourcemap --configLoader`)
}

// judgeImports refuses a bundler whose configuration has a plug-in or a preset that may write anywhere.
func (j *judging) judgeImports(w *Work) {
	for _, file := range j.configFiles(w) {
		for _, name := range file.Imports() {
			if !strings.HasPrefix(name, ".") && !list.Has(plainModules, name) && !list.HasPrefixOf(plainScopes, name) {
				j.refuse("its configuration imports %s, and where that writes cannot be worked out", name)
			}
		}
	}
}

// needsNamedOutput refuses a tool that has no usual place, if none can be read.
func needsNamedOutput(j *judging, w *Work) {
	for _, out := range append([]output{commonOutput}, w.Tool.writes...) {
		if len(j.placesOf(w, out)) > 0 {
			return
		}
	}
	j.reportFault(w.Dir, "", tree.Unreadable)
}

// writesExports judges a tool that writes each file that package.json offers to others.
func writesExports(j *judging, w *Work) {
	for _, path := range j.ExportsOf(w.Dir) {
		j.writes(w.Call, path)
	}
}
