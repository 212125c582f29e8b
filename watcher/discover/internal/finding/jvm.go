package finding

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"io"
	"path/filepath"
	"slices"
	"strings"
)

func maven() *ecosystem {
	return &ecosystem{
		name: "maven", manifests: []string{"pom.xml"}, usual: usualMaven,
		needsService: func(f *finder, dir string) bool {
			return mentions(f.textOfParts(dir, "pom.xml"), jvmServiceLibraries)
		},
		tools: []tool{{
			name: "mvn,mvnw", drops: "-fn --fail-never -Dmaven.test.failure.ignore -DtestFailureIgnore", refuses: "-f --file",
			writes: []output{{usual: "target"}, {flags: "--log-file"}}, builds: true, inspect: inspectMaven,
			moreArgs: func(t *trace, w *work) []string {
				return strings.Fields(t.text(w.dir, ".mvn/maven.config") + t.variable(w.call, "MAVEN_ARGS"))
			},
		}},
	}
}

func gradle() *ecosystem {
	return &ecosystem{
		name: "gradle", manifests: gradleFiles, usual: usualGradle,
		needsService: func(f *finder, dir string) bool {
			return mentions(f.textOfParts(dir, gradleFiles[:2]...), jvmServiceLibraries)
		},
		tools: []tool{{
			name: "gradle,gradlew", needs: "--no-daemon", drops: "-t --continuous --scan --write-locks",
			refuses: "-m --dry-run -x --exclude-task -p --project-dir --write-verification-metadata --update-locks",
			writes:  always("build .gradle"), builds: true, inspect: inspectGradle,
		}},
	}
}

const jvmServiceLibraries = "testcontainers selenium playwright"

var gradleFiles = []string{"build.gradle.kts", "build.gradle", "settings.gradle.kts", "settings.gradle"}

// wrapperOr prefers the project's wrapper, which pins the tool's version.
func (f *finder) wrapperOr(dir, wrapper, program string) string {
	if f.IsProgram(dir, wrapper) {
		return "./" + wrapper
	}
	return program
}

func (f *finder) hasJVMTests(dir string) bool {
	return f.IsFolder(dir, "src/test") || f.holds(dir, func(name string) bool { return name == "test/" })
}

type pom struct {
	Modules    []string `xml:"modules>module"`
	Build      string   `xml:"build>directory"`
	Classes    string   `xml:"build>outputDirectory"`
	Cleaned    []string `xml:"build>plugins>plugin>configuration>filesets>fileset>directory"`
	Executions []struct {
		Phase string   `xml:"phase"`
		Goals []string `xml:"goals>goal"`
	} `xml:"build>plugins>plugin>executions>execution"`
}

func decodePom(text []byte, into *pom) error {
	decoder := xml.NewDecoder(bytes.NewReader(bytes.ToValidUTF8(text, nil)))
	// Only ASCII names are read, so the declared encoding does not matter.
	decoder.CharsetReader = func(_ string, input io.Reader) (io.Reader, error) { return input, nil }
	return decoder.Decode(into)
}

func usualMaven(f *finder, dir string) []entry {
	mvn := f.wrapperOr(dir, "mvnw", "mvn")
	entries := []entry{{line: mvn + " -B test-compile", source: "pom.xml"}}
	if f.hasJVMTests(dir) {
		entries = append(entries, entry{line: mvn + " -B test", source: "pom.xml"})
	}
	return entries
}

func inspectMaven(t *trace, w *work) {
	t.classify(w, operands(w.args[1:], "-T -D"), map[string]string{
		"clean": "", "compile": types, "test-compile": types, "test": test,
		"checkstyle:check": lint, "spotless:check": lint,
	})
	if mentions(strings.Join(w.args, " "), "skipTests test.skip") {
		t.refuse("it skips the tests")
	}
	const latePhases = "prepare-package package verify install deploy site pre-integration-test integration-test"
	for _, dir := range t.withParts(w.dir) {
		project := cmp.Or(parse(t.finder, filepath.Join(dir, "pom.xml"), decodePom), &pom{})
		t.judgePom(w, dir, project)
		for _, execution := range project.Executions {
			if hasAny(execution.Goals, "apply format sort update-file-header") && !inList(latePhases, execution.Phase) {
				t.refuse("a plug-in rewrites the sources in every build")
			}
		}
	}
}

// withoutJavaVersion removes the properties by which one of CI's jobs picks its Java. The installed one is used.
func withoutJavaVersion(args []string) (kept []string) {
	for _, word := range args {
		switch {
		case strings.HasPrefix(word, "-Dmaven.compiler."):
		case strings.HasPrefix(word, "maven.compiler.") && len(kept) > 1 && kept[len(kept)-1] == "-D":
			kept = kept[:len(kept)-1]
		default:
			kept = append(kept, word)
		}
	}
	return kept
}

var passingMaven = lazyPattern(`<(testFailureIgnore|maven\.test\.failure\.ignore|maven\.test\.skip|skipTests)>\s*true`)

var mavenProfiles = lazyPattern(`(?s)<profiles>.*</profiles>|<!--.*?-->`)

func (t *trace) judgePom(w *work, dir string, project *pom) {
	places := []string{project.Build, project.Classes}
	for _, module := range project.Modules {
		places = append(places, module+"/target")
	}
	if slices.Contains(w.args, "clean") {
		places = append(places, project.Cleaned...)
	}
	known := strings.NewReplacer(
		"${project.basedir}", ".", "${basedir}", ".", "${project.build.directory}", "target", "$", computed,
	)
	for _, path := range places {
		if path != "" {
			t.writes(call{dir: dir}, known.Replace(strings.TrimSpace(path)))
		}
	}
	// A module of examples may skip its tests, but the project as a whole may not.
	match := passingMaven().FindStringSubmatch(mavenProfiles().ReplaceAllString(t.text(dir, "pom.xml"), ""))
	if match != nil && w.kind == test && (dir == w.dir || !strings.Contains(match[1], "skip")) {
		t.refuse("with %s in pom.xml it passes whatever the tests do", match[1])
	}
}

var (
	passingGradle  = lazyPattern(`(?m)^[^/\n]*[iI]gnoreFailures(\s*=\s*|\s+|\(|\.set\()true`)
	gradleBuildDir = lazyPattern(`\b(?:buildDir|buildDirectory)(?:\s*=|\.set\()\s*(?:file\()?(?:["']([^"'$]+)["'])?`)
)

func usualGradle(f *finder, dir string) []entry {
	if f.Exists(dir, "pom.xml") {
		return nil // Both builds would do the same work.
	}
	source, gradle := f.first(dir, gradleFiles...), f.wrapperOr(dir, "gradlew", "gradle")+" --no-daemon "
	scripts := f.text(dir, gradleFiles...)
	var entries []entry
	// Android and multiplatform builds have no testClasses task.
	if !mentions(scripts, "android multiplatform") {
		entries = append(entries, entry{line: gradle + "testClasses", source: source})
	}
	if strings.Contains(scripts, "spotless") {
		entries = append(entries, entry{line: gradle + "spotlessCheck", source: source})
	}
	if f.hasJVMTests(dir) {
		entries = append(entries, entry{line: gradle + "test", source: source})
	}
	return entries
}

func inspectGradle(t *trace, w *work) {
	t.classify(w, operands(w.args[1:], "--console"), map[string]string{
		"clean": "", "cleanTest": "", "classes": types, "testClasses": types, "test": test,
		"spotlessCheck": lint, "ktlintCheck": lint, "detekt": lint, "checkstyleMain": lint,
	})
	for _, dir := range t.withParts(w.dir) {
		script := t.text(dir, gradleFiles[:2]...)
		if script != "" {
			t.writes(call{dir: dir}, "build")
		}
		for _, match := range gradleBuildDir().FindAllStringSubmatch(script, -1) {
			t.writes(call{dir: dir}, match[1])
		}
	}
	scripts := t.textOfParts(w.dir, gradleFiles[:2]...)
	if w.kind != types && gradleIgnoresFailures(scripts, w.kind) {
		t.refuse("with ignoreFailures in its build script it passes whatever it finds")
	}
	if w.kind == test && !slices.Contains(w.args, "cleanTest") {
		w.uncached = []string{"--no-build-cache", "cleanTest"}
	}
	for line := range strings.Lines(scripts) {
		if mentions(line, "dependsOn finalizedBy") && mentions(line, "spotlessApply Format composeUp") {
			t.refuse("the build depends on a task that rewrites the sources or starts containers")
		}
	}
}

// gradleIgnoresFailures takes the setting to be the tests' if the block that was last opened before it names them.
func gradleIgnoresFailures(scripts, kind string) bool {
	return slices.ContainsFunc(passingGradle().FindAllStringIndex(scripts, -1), func(at []int) bool {
		before := scripts[:max(0, strings.LastIndexByte(scripts[:at[1]], '{'))]
		header := before[strings.LastIndexByte(before, '\n')+1:] + scripts[at[0]:at[1]]
		return mentions(header, "test Test") == (kind == test)
	})
}

// classify gives a build tool's call the kind of its goals, and refuses a goal that is not listed.
func (t *trace) classify(w *work, goals []string, kinds map[string]string) {
	order := []string{"", types, lint, test}
	for _, goal := range goals {
		kind, known := kinds[goal]
		if !known {
			t.refuse("%s %s is not known to be safe", w.args[0], goal)
		}
		w.kind = order[max(slices.Index(order, kind), slices.Index(order, w.kind))]
	}
	byKind := *w.tool
	byKind.same += " " + w.kind
	w.tool = &byKind
	if t.Getenv("JAVA_HOME") == "" {
		t.require(t.notOnPath("java"))
	}
}
