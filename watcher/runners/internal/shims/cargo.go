package shims

import (
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/acarl005/stripansi"

	"marker-watch-mcp/watcher/runners/internal/wire"
)

// steerCargo runs "cargo test" and reads its text, since stable Rust has no other report.
func steerCargo(c *call) (int, error) {
	command := parseCargo(c.args)
	if command.subcommand == "nextest" {
		return steerNextest(c, command)
	}
	isTest := command.subcommand == "test" || command.subcommand == "t"
	isOtherWork := hasOption(command.options, "--no-run", "--help", "-h", "--message-format") ||
		hasOption(command.binaryArgs, "--list", "--help", "-h", "--format", "--bench")
	if !isTest || isOtherWork {
		return 0, errPlain
	}
	workspace, err := readCargoWorkspace(c, command.toolchain, command.options)
	if err != nil {
		return 0, errPlain
	}
	// With --quiet neither binaries nor tests are named, so the reader does the hiding instead.
	isQuiet := hasOption(c.args, "-q", "--quiet")
	if c.env.Get("CARGO_TERM_QUIET") == "true" {
		isQuiet = true
		c.env = c.env.Without("CARGO_TERM_QUIET")
	}
	command.global = withoutFlags(command.global, "-q", "--quiet")
	command.options = append(withoutFlags(command.options, "-q", "--quiet", "--no-fail-fast"), "--no-fail-fast")
	command.binaryArgs = withoutFlags(command.binaryArgs, "-q", "--quiet")

	c.begin("cargo")
	commands := []cargoCommand{command}
	if c.plan.IsSubset() {
		commands = selectCargo(c, command, workspace)
	}
	exitCode := 0
	for _, command := range commands {
		reader := newCargoReader(c.plan, workspace, c.send, os.Stdout, os.Stderr)
		reader.isQuiet = isQuiet
		// One pipe keeps the order of cargo's lines, which name a binary, and that binary's own.
		lines := &wire.Lines{Take: reader.takeLine}
		code, err := c.run(command.args(), lines, lines)
		lines.Flush()
		if err != nil || c.isCutOff {
			return code, err
		}
		reader.end(code)
		exitCode = max(exitCode, code)
	}
	return exitCode, nil
}

var (
	cargoTargetFlags   = strings.Fields(`--lib --bins --tests --benches --examples --all-targets --doc`)
	cargoTargetOptions = strings.Fields(`--bin --test --bench --example`)
	cargoValueOptions  = strings.Fields(`-p --package --exclude -F --features -j --jobs --profile --target --target-dir
		--manifest-path --lockfile-path --color --config -Z`)
	libtestValueOptions = strings.Fields(`--skip --test-threads --color --logfile --shuffle-seed -Z`)
)

// selectCargo asks the project's own command for its tests, and returns the commands that run the chosen ones.
// So nothing runs that the command would leave out.
func selectCargo(c *call, command cargoCommand, workspace *cargoWorkspace) []cargoCommand {
	wanted := wire.NewSet(c.plan.Wanted)
	related := workspace.related(c.plan)
	if len(wanted) == 0 && len(related) == 0 {
		return nil
	}
	listing := command
	listing.binaryArgs = append(slices.Clone(command.binaryArgs), "--list")
	lister := exec.Command(c.program, listing.args()...)
	lister.Env = c.env
	printed, err := lister.CombinedOutput()
	if err != nil {
		// The command itself will show what does not build.
		c.send(wire.Event{Kind: wire.Unselected})
		return []cargoCommand{command}
	}
	targets := map[string]bool{}
	var names, docFilters []string
	var binary cargoBinary
	for line := range strings.Lines(stripansi.Strip(string(printed))) {
		next, isHeading := findCargoBinary(c.plan, workspace, line)
		if isHeading {
			binary = next
		}
		test, isTest := strings.CutSuffix(line, ": test\n")
		if !isTest {
			continue
		}
		if binary.target == nil {
			c.send(wire.Event{Kind: wire.Unselected})
			return []cargoCommand{command}
		}
		file, name := binary.identify(test)
		switch {
		case !related[binary.target] && !wanted.Selects(file, name):
		case binary.isDoc:
			// rustdoc splits a filter at its spaces, so the item or the file must do.
			docFilters = append(docFilters, docFilter(test))
		default:
			targets[binary.target.flag()] = true
			names = append(names, test)
		}
	}
	return narrowCargo(c, command, slices.Sorted(maps.Keys(targets)), names, docFilters)
}

func narrowCargo(c *call, command cargoCommand, targets, names, docFilters []string) []cargoCommand {
	_, options := takeOption(withoutFlags(command.options, cargoTargetFlags...), cargoTargetOptions...)
	options = withoutFilters(options, cargoValueOptions)
	binaryArgs := withoutFilters(withoutFlags(command.binaryArgs, "--exact"), libtestValueOptions)
	var commands []cargoCommand
	add := func(targets, filters []string) {
		narrowed := command
		narrowed.options = slices.Concat(options, targets)
		narrowed.binaryArgs = slices.Concat(binaryArgs, filters)
		commands = append(commands, narrowed)
	}
	if len(strings.Join(slices.Concat(names, docFilters), " ")) > maxArgument {
		c.send(wire.Event{Kind: wire.Unselected})
		return []cargoCommand{command}
	}
	if len(names) > 0 {
		add(targets, append([]string{"--exact"}, names...))
	}
	if len(docFilters) > 0 {
		add([]string{"--doc"}, docFilters)
	}
	return commands
}

// withoutFilters removes the words that are neither options nor their values. They would add tests to ours.
func withoutFilters(args, valueOptions []string) []string {
	var kept []string
	for i, arg := range args {
		if strings.HasPrefix(arg, "-") || (i > 0 && slices.Contains(valueOptions, args[i-1])) {
			kept = append(kept, arg)
		}
	}
	return kept
}

// flag returns the option that makes cargo test this crate.
func (t *cargoTarget) flag() string {
	if t.kind() == "lib" {
		return "--lib"
	}
	return "--" + t.kind() + "=" + t.Name
}

// docFilter returns a word that is in the name of a documentation test.
func docFilter(test string) string {
	file, item := splitDocTest(test)
	words := strings.Fields(item + " " + file + " " + test)
	return strings.TrimLeft(append(words, "line")[0], "-")
}
