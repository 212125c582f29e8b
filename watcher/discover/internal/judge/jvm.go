package judge

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"marker-watch-mcp/results/lazy"
	"marker-watch-mcp/watcher/discover/internal/argv"
	"marker-watch-mcp/watcher/discover/internal/list"
	"marker-watch-mcp/watcher/discover/internal/shell"
	"marker-watch-mcp/watcher/discover/internal/tree"
)

func mavenTools() []Tool {
	return []Tool{{
		name: "mvn,mvnw", drops: "-fn --fail-never -Dmaven.test.failure.ignore -DtestFailureIgnore", refuses: "-f --file",
		writes: []output{{usual: "target"}, {flags: "--log-file"}}, builds: true, inspect: inspectMaven,
		moreArgs: func(j *judging, w *Work) []string {
			return strings.Fields(j.Text(w.Dir, ".mvn/maven.config") + j.variable(w.Call, "MAVEN_ARGS"))
		},
	}}
}

func gradleTools() []Tool {
	return []Tool{{
		name: "gradle,gradlew", needs: "--no-daemon", drops: "-t --continuous --scan --write-locks",
		refuses: "-m --dry-run -x --exclude-task -p --project-dir --write-verification-metadata --update-locks",
		writes:  always("build .gradle"), builds: true, inspect: inspectGradle,
	}}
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

func inspectMaven(j *judging, w *Work) {
	j.classify(w, argv.Operands(w.Args[1:], "-T -D"), map[string]string{
		"clean": "", "compile": Types, "test-compile": Types, "test": Test,
		"checkstyle:check": Lint, "spotless:check": Lint,
	})
	if list.Mentions(strings.Join(w.Args, " "), "skipTests test.skip") {
		j.refuse("it skips the tests")
	}
	const latePhases = "prepare-package package verify install deploy site pre-integration-test integration-test"
	for _, dir := range j.WithParts(w.Dir) {
		project := cmp.Or(tree.Parse(j.Project, filepath.Join(dir, "pom.xml"), decodePom), &pom{})
		j.judgePom(w, dir, project)
		for _, execution := range project.Executions {
			if list.HasAny(execution.Goals, "apply format sort update-file-header") && !list.Has(latePhases, execution.Phase) {
				j.refuse("a plug-in rewrites the sources in every build")
			}
		}
	}
}

var passingMaven = lazy.Regexp(`<(testFailureIgnore|maven\.test\.failure\.ignore|maven\.test\.skip|skipTests)>\s*true`)

var mavenProfiles = lazy.Regexp(`(?s)<profiles>.*</profiles>|<!--.*?-->`)

func (j *judging) judgePom(w *Work, dir string, project *pom) {
	places := []string{project.Build, project.Classes}
	for _, module := range project.Modules {
		places = append(places, module+"/target")
	}
	if slices.Contains(w.Args, "clean") {
		places = append(places, project.Cleaned...)
	}
	known := strings.NewReplacer(
		"${project.basedir}", ".", "${basedir}", ".", "${project.build.directory}", "target", "$", computed,
	)
	for _, path := range places {
		if path != "" {
			j.writes(shell.Call{Dir: dir}, known.Replace(strings.TrimSpace(path)))
		}
	}
	// A module of examples may skip its tests, but the project as a whole may not.
	match := passingMaven().FindStringSubmatch(mavenProfiles().ReplaceAllString(j.Text(dir, "pom.xml"), ""))
	if match != nil && w.Kind == Test && (dir == w.Dir || !strings.Contains(match[1], "skip")) {
		j.refuse("with %s in pom.xml it passes whatever the tests do", match[1])
	}
}

var (
	passingGradle  = lazy.Regexp(`(?m)^[^/\n]*[iI]gnoreFailures(\s*=\s*|\s+|\(|\.set\()true`)
	gradleBuildDir = lazy.Regexp(`\b(?:buildDir|buildDirectory)(?:\s*=|\.set\()\s*(?:file\()?(?:["']([^"'$]+)["'])?`)
)

func inspectGradle(j *judging, w *Work) {
	j.classify(w, argv.Operands(w.Args[1:], "--console"), map[string]string{
		"clean": "", "cleanTest": "", "classes": Types, "testClasses": Types, "test": Test,
		"spotlessCheck": Lint, "ktlintCheck": Lint, "detekt": Lint, "checkstyleMain": Lint,
	})
	for _, dir := range j.WithParts(w.Dir) {
		script := j.Text(dir, tree.GradleFiles[:2]...)
		if script != "" {
			j.writes(shell.Call{Dir: dir}, "build")
		}
		for _, match := range gradleBuildDir().FindAllStringSubmatch(script, -1) {
			j.writes(shell.Call{Dir: dir}, match[1])
		}
	}
	scripts := j.TextOfParts(w.Dir, tree.GradleFiles[:2]...)
	if w.Kind != Types && gradleIgnoresFailures(scripts, w.Kind) {
		j.refuse("with ignoreFailures in its build script it passes whatever it finds")
	}
	if w.Kind == Test && !slices.Contains(w.Args, "cleanTest") {
		w.Uncached = []string{"--no-build-cache", "cleanTest"}
	}
	for line := range strings.Lines(scripts) {
		if list.Mentions(line, "dependsOn finalizedBy") && list.Mentions(line, "spotlessApply Format composeUp") {
			j.refuse("the build depends on a task that rewrites the sources or starts containers")
		}
	}
}

// gradleIgnoresFailures takes the setting to be the tests' if the block that was last opened before it names them.
func gradleIgnoresFailures(scripts, kind string) bool {
	return slices.ContainsFunc(passingGradle().FindAllStringIndex(scripts, -1), func(at []int) bool {
		before := scripts[:max(0, strings.LastIndexByte(scripts[:at[1]], '{'))]
		header := before[strings.LastIndexByte(before, '\n')+1:] + scripts[at[0]:at[1]]
		return list.Mentions(header, "test Test") == (kind == Test)
	})
}

// classify gives a build tool's call the kind of its goals, and refuses a goal that is not listed.
func (j *judging) classify(w *Work, goals []string, kinds map[string]string) {
	order := []string{"", Types, Lint, Test}
	for _, goal := range goals {
		kind, known := kinds[goal]
		if !known {
			j.refuse("%s %s is not known to be safe", w.Args[0], goal)
		}
		w.Kind = order[max(slices.Index(order, kind), slices.Index(order, w.Kind))]
	}
	byKind := *w.Tool
	byKind.same += " " + w.Kind
	w.Tool = &byKind
	if j.Getenv("JAVA_HOME") == "" {
		j.require(j.NotOnPath("java"))
	}
}
