package finding

import (
	"path/filepath"
	"slices"
	"strings"
)

// cmake also holds the C and C++ compilers, which Makefiles call.
func cmake() *ecosystem {
	return &ecosystem{
		name: "cmake", manifests: []string{"CMakeLists.txt"}, usual: usualCMake, needsService: cmakeTestsNeedService,
		tools: []tool{
			{name: "cmake --build", kind: types, same: "cc", refuses: "--target -t --preset", builds: true,
				writes: []output{{flags: "--build"}}, inspect: inspectCMakeLists},
			{name: "cmake -S,cmake -B", builds: true, writes: []output{{flags: "-B", usual: "."}},
				refuses: "--preset", inspect: inspectCMakeLists},
			{name: "ctest", kind: test, needs: "--no-tests=error", refuses: "-D -S -T -M -N --dashboard --preset", builds: true,
				writes:  []output{{flags: "--test-dir", usual: "Testing"}, {flags: "-O --output-log --output-junit"}},
				inspect: inspectCMakeLists},
			{name: "cc,c++,gcc,g++,clang,clang++", kind: types, builds: true, lastResort: true, inspect: inspectCompiler},
			{name: "ar,ranlib", builds: true, inspect: inspectArchiver},
		},
	}
}

func usualCMake(f *finder, dir string) []entry {
	text := strings.ToLower(strings.ReplaceAll(f.text(dir, "CMakeLists.txt"), " ", ""))
	if _, err := f.Read(dir, "CMakeLists.txt"); err != nil {
		f.problem(filepath.Join(dir, "CMakeLists.txt"), err)
	}
	if !strings.Contains(text, "project(") {
		return nil
	}
	// A configured folder has the user's options. Otherwise a new one keeps out of their way.
	folder, prepare := scratchFolder("cmake")
	isConfigured := f.Exists(dir, "build/CMakeCache.txt")
	if f.mayWrite(dir, "build") && (f.inCheckout || isConfigured) {
		folder = "build/check"
		prepare = ""
		if isConfigured {
			folder = "build"
		}
	}
	options := f.testOptions(dir)
	for _, option := range f.ci.cmakeOptions {
		if folder != "build" && dir == f.root && !strings.Contains(options, option) {
			options += " " + Quote(option)
		}
	}
	compile := "cmake -S . -B " + folder + options + " && cmake --build " + folder
	entries := []entry{{line: compile, prepare: prepare, source: "CMakeLists.txt"}}
	if mentions(text, "enable_testing( include(ctest)") {
		// The build comes again, at no cost, so that the tests are never those of older sources.
		entries = append(entries, entry{
			prepare: prepare + compile + " && ", source: "CMakeLists.txt",
			line: "ctest --test-dir " + folder + " --output-on-failure --no-tests=error",
		})
	}
	return entries
}

// testOptions turns on the options, such as FOO_BUILD_TESTS, without which a project builds no tests.
func (f *finder) testOptions(dir string) (flags string) {
	for line := range strings.Lines(f.text(dir, "CMakeLists.txt")) {
		command, arguments, _ := strings.Cut(line, "(")
		words := strings.Fields(strings.ReplaceAll(arguments, ")", " "))
		if !strings.EqualFold(strings.TrimSpace(command), "option") || len(words) == 0 || words[len(words)-1] == "ON" {
			continue
		}
		name := wordsOf(words[0])
		isOther := func(word string) bool { return !inList("build enable with unit test tests testing", word) }
		// One word of its own is allowed, at the start, for the project's name.
		if hasAny(name, "test tests testing") && !slices.ContainsFunc(name[1:], isOther) &&
			!inList("disable no skip "+otherWords, name[0]) {
			flags += " " + Quote("-D"+words[0]+"=ON")
		}
	}
	return flags
}

// cmakeTestsNeedService reads the shell scripts that add_test names.
func cmakeTestsNeedService(f *finder, dir string) bool {
	isSeparator := func(r rune) bool { return strings.ContainsRune(" \t\n\"'`(){}=:", r) }
	for _, declared := range strings.Split(strings.ToLower(f.text(dir, "CMakeLists.txt")), "add_test")[1:] {
		declared, _, _ = strings.Cut(declared, ")")
		for _, word := range strings.FieldsFunc(declared, isSeparator) {
			if strings.HasSuffix(word, ".sh") {
				word = f.text(dir, word)
			}
			if mentions(word, "docker redis-server pg_ctl mysqld mongod") {
				return true
			}
		}
	}
	return false
}

// inSourceOutput matches the commands by which a CMake project writes below a folder of its sources.
var inSourceOutput = lazyPattern(`(?i)(?:_OUTPUT_(?:DIRECTORY\w*|PATH)|` +
	`configure_file\s*\(\s*\S+|\(\s*OUTPUT|DESTINATION|` +
	`file\s*\(\s*(?:WRITE|APPEND|TOUCH|REMOVE|REMOVE_RECURSE|GENERATE\s+OUTPUT))` +
	`\s+"?\$\{(\w*SOURCE_DIR|CMAKE_CURRENT_LIST_DIR)\}([^\s")]*)`)

// inspectCMakeLists serves every step, since a build configures again, and our command for the tests builds first.
func inspectCMakeLists(t *trace, w *work) {
	top := resolve(w.dir, flagValue(w.args, "-S"))
	for _, dir := range t.withParts(top) {
		file := newConfigFile("", t.text(dir, "CMakeLists.txt"))
		for _, match := range inSourceOutput().FindAllStringSubmatch(file.text, -1) {
			base := top
			if strings.Contains(match[1], "CURRENT") {
				base = dir
			}
			// What follows a variable, such as the name of a configuration, lies below what comes before it.
			path, _, _ := strings.Cut(match[2], "$")
			t.writes(w.call, base+path)
		}
	}
}

func inspectCompiler(t *trace, w *work) {
	products := flagValues(w.args, "-o")
	switch {
	case len(products) > 0 || hasAny(w.args, "-fsyntax-only -E -M -MM"):
	case hasAny(w.args, "-c -S"):
		ending := ".o"
		if slices.Contains(w.args, "-S") {
			ending = ".s"
		}
		for _, source := range w.args[1:] {
			if inList(".c .cc .cpp .cxx .m .S", filepath.Ext(source)) {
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
		t.compiles(w.call, product)
		stem := strings.TrimSuffix(product, filepath.Ext(product))
		if hasAny(w.args, "-MD -MMD") && !slices.Contains(w.args, "-MF") {
			t.compiles(w.call, stem+".d")
		}
		if hasAny(w.args, "--coverage -ftest-coverage -fprofile-arcs") {
			t.compiles(w.call, stem+".gcno")
			t.compiles(w.call, stem+".gcda")
		}
	}
	for _, list := range flagValues(w.args, "-MF") {
		t.compiles(w.call, list)
	}
}

func inspectArchiver(t *trace, w *work) {
	at := slices.IndexFunc(w.args, func(arg string) bool { return strings.HasSuffix(arg, ".a") })
	t.compiles(w.call, w.args[max(at, 0)])
}

// compiles notes a product. A Makefile's build has no stand-in, so it is listed with the remedy and not refused.
func (t *trace) compiles(c call, product string) {
	if t.faultOf(c.dir, product) == notIgnored {
		t.require("it would leave " + product + " in the checkout: add its products to .gitignore")
	} else {
		t.writes(c, product)
	}
	t.compiled = append(t.compiled, resolve(c.dir, product))
}

// runCompiled takes a program that the entry has just built as its tests, if it is named so.
func (t *trace) runCompiled(c call) {
	if !mentions(strings.ToLower(c.args[0]), "test check spec") || hasAny(wordsOf(c.args[0]), otherWords) {
		t.refuse("%s is not named as a test", c.args[0])
		return
	}
	// What was compiled on the way is a step towards the tests, and no check of its own.
	t.works = slices.DeleteFunc(t.works, func(w work) bool { return w.tool.lastResort && w.kind == types })
	t.verdicts++
	program := &tool{same: "ctest", lastResort: true, ecosystem: t.toolFor([]string{"ctest"}).ecosystem}
	w := work{call: c, tool: program, kind: test, covers: []string{c.dir}}
	t.steps = append(t.steps, step{work: w, written: c.args})
	t.works = append(t.works, w)
}
