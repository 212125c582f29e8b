package read

import (
	"strings"

	"marker-watch-mcp/watcher/discover/internal/list"
	"marker-watch-mcp/watcher/discover/internal/tree"
)

// wrapperOr prefers the project's wrapper, which pins the tool's version.
func (r *Reader) wrapperOr(dir, wrapper, program string) string {
	if r.IsProgram(dir, wrapper) {
		return "./" + wrapper
	}
	return program
}

func (r *Reader) hasJVMTests(dir string) bool {
	return r.IsFolder(dir, "src/test") || r.Holds(dir, func(name string) bool { return name == "test/" })
}

func usualMaven(r *Reader, dir string) []Entry {
	mvn := r.wrapperOr(dir, "mvnw", "mvn")
	entries := []Entry{{Line: mvn + " -B test-compile", Source: "pom.xml"}}
	if r.hasJVMTests(dir) {
		entries = append(entries, Entry{Line: mvn + " -B test", Source: "pom.xml"})
	}
	return entries
}

func usualGradle(r *Reader, dir string) []Entry {
	if r.Exists(dir, "pom.xml") {
		return nil // Both builds would do the same work.
	}
	source := r.First(dir, tree.GradleFiles...)
	gradle := r.wrapperOr(dir, "gradlew", "gradle") + " --no-daemon "
	scripts := r.Text(dir, tree.GradleFiles...)
	var entries []Entry
	// Android and multiplatform builds have no testClasses task.
	if !list.Mentions(scripts, "android multiplatform") {
		entries = append(entries, Entry{Line: gradle + "testClasses", Source: source})
	}
	if strings.Contains(scripts, "spotless") {
		entries = append(entries, Entry{Line: gradle + "spotlessCheck", Source: source})
	}
	if r.hasJVMTests(dir) {
		entries = append(entries, Entry{Line: gradle + "test", Source: source})
	}
	return entries
}
