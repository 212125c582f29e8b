package shims

import (
	"os"
	"slices"
	"strings"

	"marker-watch-mcp/watcher/runners/internal/wire"
)

// steerGo runs "go test" with -json, and prints the text that it would have printed without.
func steerGo(c *call) (int, error) {
	command, isTest := parseGoTest(c.args, c.env.Get("GOFLAGS"))
	if !isTest {
		return 0, errPlain
	}
	packages, err := listGoPackages(c, command)
	if err != nil || len(packages) == 0 {
		return 0, errPlain
	}
	c.begin("go")
	reader := newGoReader(c.plan, packages, command.style(), c.send, os.Stdout, os.Stderr)
	reader.streams = len(packages) == 1 || command.values["p"] == "1"
	exitCode := 0
	for _, batch := range goBatches(c, command, packages) {
		lines := &wire.Lines{Take: reader.takeLine}
		code, err := c.run(command.argsFor(batch), lines, os.Stderr)
		lines.Flush()
		if err != nil || c.isCutOff {
			reader.printUnfinished()
			return code, err
		}
		exitCode = max(exitCode, code)
	}
	if reader.isCutOff() {
		reader.printUnfinished()
		c.isCutOff = true
	}
	if exitCode != 0 && !reader.hasFailed {
		c.send(wire.Event{Kind: wire.Unfinished})
	}
	if reader.hasFailed && reader.style != goJSON && len(command.packages) > 0 {
		os.Stdout.WriteString("FAIL\n")
	}
	return exitCode, nil
}

// A goTest is a command line of "go test", taken apart.
type goTest struct {
	// chdir is -C with its folder, which must come first.
	chdir []string
	// flags holds the flags that go knows, each as one word. binaryArgs begins at the first that it does not know.
	flags, packages, binaryArgs []string
	// values holds the last value of each flag, those of GOFLAGS included, by its name with no "test.".
	values map[string]string
}

var (
	goValueFlags = strings.Fields(`C asmflags bench benchtime blockprofile blockprofilerate buildmode compiler count
		covermode coverpkg coverprofile cpu cpuprofile exec fuzz fuzzminimizetime fuzztime gccgoflags gcflags
		installsuffix ldflags list memprofile memprofilerate mod modfile mutexprofile mutexprofilefraction o outputdir
		overlay p parallel pgo pkgdir run shuffle skip tags timeout toolexec trace vet`)
	goPlainFlags = strings.Fields(`a artifacts asan benchmem buildvcs c cover failfast fullpath h help json linkshared
		modcacherw msan n race short trimpath v work x`)
	// goListFlags decide which packages and files there are.
	goListFlags = strings.Fields(`tags mod modfile overlay race msan asan`)
	// goOtherWork are the flags with which the command does something else than run tests.
	goOtherWork = strings.Fields(`bench fuzz list c n h help`)
)

// parseGoTest reports whether the arguments of go run tests, and takes them apart.
func parseGoTest(args []string, goflags string) (goTest, bool) {
	command := goTest{values: map[string]string{}}
	for flag := range strings.FieldsSeq(goflags) {
		name, value := splitGoFlag(flag)
		command.values[name] = value
	}
	if len(args) > 2 && args[0] == "-C" {
		command.chdir = args[:2]
		args = args[2:]
	}
	if len(args) == 0 || args[0] != "test" {
		return command, false
	}
	packagesAreOver := false
	for i := 1; i < len(args); i++ {
		arg := args[i]
		isFlag := strings.HasPrefix(arg, "-")
		if !isFlag && !packagesAreOver {
			command.packages = append(command.packages, arg)
			continue
		}
		packagesAreOver = len(command.packages) > 0
		name, value := splitGoFlag(arg)
		takesValue := slices.Contains(goValueFlags, name)
		if !isFlag || (!takesValue && !slices.Contains(goPlainFlags, name)) {
			command.takeBinaryArgs(args[i:])
			break
		}
		if takesValue && !strings.Contains(arg, "=") {
			i++
			if i == len(args) {
				return command, false
			}
			value = args[i]
			arg += "=" + value
		}
		command.values[name] = value
		switch name {
		case "C":
			command.chdir = []string{"-C", value}
		case "json", "failfast":
		default:
			command.flags = append(command.flags, arg)
		}
	}
	return command, !slices.ContainsFunc(goOtherWork, command.has)
}

// takeBinaryArgs also notes the flags among them, since go and the test binary still read their own there.
func (g *goTest) takeBinaryArgs(args []string) {
	g.binaryArgs = args
	for i, arg := range args {
		if !strings.HasPrefix(arg, "-") {
			continue
		}
		name, value := splitGoFlag(arg)
		if slices.Contains(goValueFlags, name) && !strings.Contains(arg, "=") && i+1 < len(args) {
			value = args[i+1]
		}
		g.values[name] = value
	}
}

func splitGoFlag(flag string) (name, value string) {
	name, value, hasValue := strings.Cut(strings.TrimLeft(flag, "-"), "=")
	if !hasValue {
		value = "true"
	}
	return strings.TrimPrefix(name, "test."), value
}

func (g goTest) has(flag string) bool { return g.values[flag] != "" && g.values[flag] != "false" }

func (g goTest) style() goStyle {
	switch {
	case g.has("json"):
		return goJSON
	case g.has("v"):
		return goVerbose
	case len(g.packages) == 0:
		return goLocal
	}
	return goQuiet
}

// listArgs returns the arguments of a "go list" that sees the same packages.
func (g goTest) listArgs(options ...string) []string {
	args := slices.Concat([]string{"list"}, g.chdir, options)
	for _, name := range goListFlags {
		if g.has(name) {
			args = append(args, "-"+name+"="+g.values[name])
		}
	}
	return append(args, g.packages...)
}

// argsFor returns the arguments that run a batch.
func (g goTest) argsFor(batch goBatch) []string {
	flags := g.flags
	if g.style() != goJSON {
		// -v would turn off the marks with which -json tells go's own lines from a test's.
		flags = withoutFlags(flags, "-v", "--v", "-test.v")
	}
	args := slices.Concat([]string{"test"}, g.chdir, []string{"-json"}, flags)
	if batch.pattern != "" {
		args = append(args, "-run="+batch.pattern)
	}
	// With no package named, go tests the one in its folder in another way, and never from its cache.
	if len(g.packages) > 0 {
		args = append(args, batch.packages...)
	}
	return append(args, g.binaryArgs...)
}
