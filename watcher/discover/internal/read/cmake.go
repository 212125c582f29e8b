package read

import (
	"path/filepath"
	"slices"
	"strings"

	"marker-watch-mcp/watcher/discover/internal/list"
	"marker-watch-mcp/watcher/discover/internal/shell"
	"marker-watch-mcp/watcher/discover/internal/tree"
)

func usualCMake(r *Reader, dir string) []Entry {
	text := strings.ToLower(strings.ReplaceAll(r.Text(dir, "CMakeLists.txt"), " ", ""))
	if _, err := r.Read(dir, "CMakeLists.txt"); err != nil {
		r.Problem(filepath.Join(dir, "CMakeLists.txt"), err)
	}
	if !strings.Contains(text, "project(") {
		return nil
	}
	// A configured folder has the user's options. Otherwise a new one keeps out of their way.
	folder, prepare := tree.ScratchFolder("cmake")
	isConfigured := r.Exists(dir, "build/CMakeCache.txt")
	if r.MayWrite(dir, "build") && (r.InCheckout || isConfigured) {
		folder = "build/check"
		prepare = ""
		if isConfigured {
			folder = "build"
		}
	}
	options := r.testOptions(dir)
	for _, option := range r.CI.CMakeOptions {
		if folder != "build" && dir == r.Root && !strings.Contains(options, option) {
			options += " " + shell.Quote(option)
		}
	}
	compile := "cmake -S . -B " + folder + options + " && cmake --build " + folder
	entries := []Entry{{Line: compile, Prepare: prepare, Source: "CMakeLists.txt"}}
	if list.Mentions(text, "enable_testing( include(ctest)") {
		// The build comes again, at no cost, so that the tests are never those of older sources.
		entries = append(entries, Entry{
			Prepare: prepare + compile + " && ", Source: "CMakeLists.txt",
			Line: "ctest --test-dir " + folder + " --output-on-failure --no-tests=error",
		})
	}
	return entries
}

// testOptions turns on the options, such as FOO_BUILD_TESTS, without which a project builds no tests.
func (r *Reader) testOptions(dir string) (flags string) {
	for line := range strings.Lines(r.Text(dir, "CMakeLists.txt")) {
		command, arguments, _ := strings.Cut(line, "(")
		words := strings.Fields(strings.ReplaceAll(arguments, ")", " "))
		if !strings.EqualFold(strings.TrimSpace(command), "option") || len(words) == 0 || words[len(words)-1] == "ON" {
			continue
		}
		name := list.WordsOf(words[0])
		isOther := func(word string) bool { return !list.Has("build enable with unit test tests testing", word) }
		// One word of its own is allowed, at the start, for the project's name.
		if list.HasAny(name, "test tests testing") && !slices.ContainsFunc(name[1:], isOther) &&
			!list.Has("disable no skip "+list.OtherWords, name[0]) {
			flags += " " + shell.Quote("-D"+words[0]+"=ON")
		}
	}
	return flags
}
