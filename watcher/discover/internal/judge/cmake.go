package judge

import (
	"path/filepath"
	"slices"
	"strings"

	"marker-watch-mcp/results/lazy"
	"marker-watch-mcp/watcher/discover/internal/argv"
	"marker-watch-mcp/watcher/discover/internal/list"
	"marker-watch-mcp/watcher/discover/internal/shell"
	"marker-watch-mcp/watcher/discover/internal/tree"
)

// cmakeTools also holds the C and C++ compilers, which Makefiles call.
func cmakeTools() []Tool {
	return []Tool{
		{name: "cmake --build", kind: Types, same: "cc", refuses: "--target -t --preset", builds: true,
			writes: []output{{flags: "--build"}}, inspect: inspectCMakeLists},
		{name: "cmake -S,cmake -B", builds: true, writes: []output{{flags: "-B", usual: "."}},
			refuses: "--preset", inspect: inspectCMakeLists},
		{name: "ctest", kind: Test, needs: "--no-tests=error", refuses: "-D -S -T -M -N --dashboard --preset", builds: true,
			writes:  []output{{flags: "--test-dir", usual: "Testing"}, {flags: "-O --output-log --output-junit"}},
			inspect: inspectCMakeLists},
		{name: "cc,c++,gcc,g++,clang,clang++", kind: Types, builds: true, lastResort: true, inspect: inspectCompiler},
		{name: "ar,ranlib", builds: true, inspect: inspectArchiver},
	}
}

// inSourceOutput matches the commands by which a CMake project writes below a folder of its sources.
var inSourceOutput = lazy.Regexp(`(?i)(?:_OUTPUT_(?:DIRECTORY\w*|PATH)|` +
	`configure_file\s*\(\s*\S+|\(\s*OUTPUT|DESTINATION|` +
	`file\s*\(\s*(?:WRITE|APPEND|TOUCH|REMOVE|REMOVE_RECURSE|GENERATE\s+OUTPUT))` +
	`\s+"?\$\{(\w*SOURCE_DIR|CMAKE_CURRENT_LIST_DIR)\}([^\s")]*)`)

// inspectCMakeLists serves every step, since a build configures again, and our command for the tests builds first.
func inspectCMakeLists(j *judging, w *Work) {
	top := shell.Resolve(w.Dir, argv.Value(w.Args, "-S"))
	for _, dir := range j.WithParts(top) {
		file := tree.NewConfigFile("", j.Text(dir, "CMakeLists.txt"))
		for _, match := range inSourceOutput().FindAllStringSubmatch(file.Text, -1) {
			base := top
			if strings.Contains(match[1], "CURRENT") {
				base = dir
			}
			// What follows a variable, such as the name of a configuration, lies below what comes before it.
			path, _, _ := strings.Cut(match[2], "$")
			j.writes(w.Call, base+path)
		}
	}
}

func inspectCompiler(j *judging, w *Work) {
	products := argv.Values(w.Args, "-o")
	switch {
	case len(products) > 0 || list.HasAny(w.Args, "-fsyntax-only -E -M -MM"):
	case list.HasAny(w.Args, "-c -S"):
		ending := ".o"
		if slices.Contains(w.Args, "-S") {
			ending = ".s"
		}
		for _, source := range w.Args[1:] {
			if list.Has(".c .cc .cpp .cxx .m .S", filepath.Ext(source)) {
				products = append(products, strings.TrimSuffix(filepath.Base(source), filepath.Ext(source))+ending)
			}
		}
		if len(products) == 0 {
			products = []string{"*" + ending}
		}
	default:
		products = []string{"a.out"}
	}
	for _, product := range products {
		j.compiles(w.Call, product)
		stem := strings.TrimSuffix(product, filepath.Ext(product))
		if list.HasAny(w.Args, "-MD -MMD") && !slices.Contains(w.Args, "-MF") {
			j.compiles(w.Call, stem+".d")
		}
		if list.HasAny(w.Args, "--coverage -ftest-coverage -fprofile-arcs") {
			j.compiles(w.Call, stem+".gcno")
			j.compiles(w.Call, stem+".gcda")
		}
	}
	for _, list := range argv.Values(w.Args, "-MF") {
		j.compiles(w.Call, list)
	}
}

func inspectArchiver(j *judging, w *Work) {
	at := slices.IndexFunc(w.Args, func(arg string) bool { return strings.HasSuffix(arg, ".a") })
	j.compiles(w.Call, w.Args[max(at, 0)])
}

// compiles notes a product. A Makefile's build has no stand-in, so it is listed with the remedy and not refused.
func (j *judging) compiles(c shell.Call, product string) {
	if j.FaultOf(c.Dir, product) == tree.NotIgnored {
		j.require("it would leave " + product + " in the checkout: add its products to .gitignore")
	} else {
		j.writes(c, product)
	}
	j.compiled = append(j.compiled, shell.Resolve(c.Dir, product))
}
