package shims

import (
	"cmp"
	"encoding/xml"
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"marker-watch-mcp/results/lazy"
	"marker-watch-mcp/watcher/disk"
	"marker-watch-mcp/watcher/runners/internal/wire"
)

// Maven and Gradle both leave a file of JUnit's XML for each class, which is read when the tool has ended.

// A junitTest is a class, or one method of it, to run.
type junitTest struct {
	// class has its package, and "$" before a nested class. method may be empty.
	class, method string
}

var (
	// jvmSource takes the class from a path such as core/src/test/java/shop/CartTest.java.
	jvmSource = lazy.Regexp(`(?:^|/)src/\w*[tT]est\w*/(?:java|kotlin|groovy|scala)/(.+)\.(?:java|kt|groovy|scala)$`)
	// jvmName is a name that cannot be taken for a pattern, or for more than one.
	jvmName = lazy.Regexp(`^[\pL\pN_$][\pL\pN_$. -]*$`)
	// jvmTestClass is Maven's rule for which classes of a folder are tests.
	jvmTestClass = lazy.Regexp(`(^|\.)Test\w*$|(Test|Tests|TestCase)$`)
	jvmFrame     = lazy.Regexp(`at (?:\S*/)?([\w.$]+)\.[^.(]+\(\w+\.\w+:(\d+)\)`)
)

// chooseJunitTests returns the wanted tests, and whether it could tell them. Nothing says which tests a changed file
// concerns.
func chooseJunitTests(plan wire.Plan) ([]junitTest, bool) {
	var tests []junitTest
	for _, value := range plan.Wanted {
		file, name := wire.Split(value)
		if !filepath.IsLocal(file) {
			continue
		}
		start := filepath.Join(plan.Root, file)
		_ = filepath.WalkDir(start, func(found string, entry fs.DirEntry, err error) error {
			match := jvmSource().FindStringSubmatch(found)
			if err != nil || match == nil {
				return skipIfForeign(entry)
			}
			test := junitTestFor(strings.ReplaceAll(match[1], "/", "."), name)
			isNamed := found == start || jvmTestClass().MatchString(test.class)
			if isNamed && jvmName().MatchString(test.class+test.method) {
				tests = append(tests, test)
			}
			return nil
		})
	}
	return tests, len(plan.Changed) == 0
}

func skipIfForeign(entry fs.DirEntry) error {
	if entry != nil && entry.IsDir() && (entry.Name() == "node_modules" || entry.Name() == ".git") {
		return fs.SkipDir
	}
	return nil
}

// junitTestFor takes a name such as "Nested > adds(int)[1]". All of a method's cases run.
func junitTestFor(class, name string) junitTest {
	name = name[:strings.IndexAny(name+"(", "([")]
	parts := strings.Split(name, wire.AfterSuite)
	last := len(parts) - 1
	return junitTest{class: strings.Join(append([]string{class}, parts[:last]...), "$"), method: parts[last]}
}

// junitReports finds the files of reports in the modules of a build.
type junitReports struct {
	// folder is the build's, and output is the name of a module's folder of output.
	folder, output string
	// patterns find reports from a module's folder of output.
	patterns []string
}

// stamps returns the stamp of each report.
func (j junitReports) stamps() map[string]disk.Stamp {
	stamps := map[string]disk.Stamp{}
	_ = filepath.WalkDir(j.folder, func(folder string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() || folder == j.folder {
			return nil
		}
		if entry.Name() == "src" {
			return fs.SkipDir
		}
		if entry.Name() != j.output {
			return skipIfForeign(entry)
		}
		for _, pattern := range j.patterns {
			names, _ := fs.Glob(os.DirFS(folder), pattern)
			for _, name := range names {
				file := filepath.Join(folder, name)
				stamps[file], _ = disk.StampOf(file)
			}
		}
		return fs.SkipDir
	})
	return stamps
}

// run runs the tool, and reports the tests of the files that it wrote.
func (j junitReports) run(c *call, runner string, args []string, isSelected bool) (int, error) {
	before := j.stamps()
	code, err := c.run(args, os.Stdout, os.Stderr)
	if err != nil {
		return code, err
	}
	var written []string
	for file, stamp := range j.stamps() {
		if stamp != before[file] {
			written = append(written, file)
		}
	}
	// A whole run that wrote nothing has no tests, or took them for up to date.
	if len(written) == 0 && !isSelected {
		return code, nil
	}
	slices.Sort(written)
	c.begin(runner)
	if c.plan.IsSubset() && !isSelected {
		c.send(wire.Event{Kind: wire.Unselected})
	}
	if code != 0 && len(written) == 0 {
		c.send(wire.Event{Kind: wire.Unfinished})
	}
	for _, file := range written {
		err = readJunitFile(file, &jvmModule{plan: c.plan, folder: j.moduleOf(file)}, c.send)
		if err != nil {
			c.isCutOff = true
		}
	}
	if !c.plan.IsSubset() {
		// The tests of a module that was up to date have not gone.
		for _, module := range j.idleModules(before, written) {
			c.send(wire.Event{Kind: wire.Unfinished, File: c.plan.FromRoot(module)})
		}
	}
	return code, nil
}

func (j junitReports) moduleOf(report string) string {
	return report[:strings.LastIndex(report, "/"+j.output+"/")]
}

// idleModules returns the modules that have old reports and no new one.
func (j junitReports) idleModules(before map[string]disk.Stamp, written []string) []string {
	idle := map[string]bool{}
	for report := range before {
		idle[j.moduleOf(report)] = true
	}
	for _, report := range written {
		delete(idle, j.moduleOf(report))
	}
	return slices.Sorted(maps.Keys(idle))
}

func readJunitFile(file string, module *jvmModule, send func(wire.Event)) error {
	opened, err := os.Open(file)
	if err != nil {
		return err
	}
	defer opened.Close()
	return readJunit(opened, module, send)
}

type junitCase struct {
	Name     string         `xml:"name,attr"`
	Class    string         `xml:"classname,attr"`
	Failures []junitFailure `xml:"failure"`
	Errors   []junitFailure `xml:"error"`
	Skipped  *struct{}      `xml:"skipped"`
	Stdout   string         `xml:"system-out"`
	Stderr   string         `xml:"system-err"`
}

type junitFailure struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// readJunit holds one test at a time.
func readJunit(source io.Reader, module *jvmModule, send func(wire.Event)) error {
	decoder := xml.NewDecoder(source)
	hasSuite := false
	for {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) && hasSuite {
			return nil
		}
		if err != nil {
			return err
		}
		element, isStart := token.(xml.StartElement)
		hasSuite = hasSuite || isStart
		if !isStart || element.Name.Local != "testcase" {
			continue
		}
		var test junitCase
		err = decoder.DecodeElement(&test, &element)
		if err != nil {
			return err
		}
		send(module.eventFor(test))
	}
}

// A jvmModule finds the sources of classes.
type jvmModule struct {
	plan   wire.Plan
	folder string
	// sources holds the absolute path of each class that was looked for, or "".
	sources map[string]string
}

func (m *jvmModule) sourceOf(class string) string {
	class, _, _ = strings.Cut(class, "$")
	source, isKnown := m.sources[class]
	if isKnown || !jvmName().MatchString(class) {
		return source
	}
	found, _ := fs.Glob(os.DirFS(m.folder), path.Join("src/*/*", strings.ReplaceAll(class, ".", "/")+".*"))
	if len(found) > 0 {
		source = filepath.Join(m.folder, found[0])
	}
	if m.sources == nil {
		m.sources = map[string]string{}
	}
	m.sources[class] = source
	return source
}

func (m *jvmModule) eventFor(test junitCase) wire.Event {
	source := m.sourceOf(test.Class)
	suites := strings.Split(test.Class, "$")
	if source != "" {
		suites = suites[1:]
	}
	event := wire.Event{Kind: wire.Test, File: m.plan.FromRoot(cmp.Or(source, m.folder)), Outcome: wire.Passed}
	event.Name = strings.Join(append(suites, strings.TrimSuffix(test.Name, "()")), wire.AfterSuite)
	failures := slices.Concat(test.Failures, test.Errors)
	if len(failures) == 0 {
		if test.Skipped != nil {
			event.Outcome = wire.Skipped
		}
		return event
	}
	event.Outcome = wire.Failed
	event.Message = cmp.Or(failures[0].Message, failures[0].Text)
	// Frames of the JVM and of the test framework say nothing.
	var detail, stack strings.Builder
	for line := range strings.Lines(failures[0].Text) {
		frame := jvmFrame().FindStringSubmatch(line)
		if frame != nil && m.sourceOf(frame[1]) != "" {
			stack.WriteString(m.sourceOf(frame[1]) + ":" + frame[2] + "\n")
		} else if strings.HasPrefix(line, "\tat ") {
			continue
		}
		detail.WriteString(line)
	}
	event.Stack = stack.String()
	event.Detail = detail.String()
	if test.Stdout+test.Stderr != "" {
		event.Detail += "\nOutput:\n" + test.Stdout + test.Stderr
	}
	return event
}
