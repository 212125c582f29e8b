package shims

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"marker-watch-mcp/watcher/environ"
	"marker-watch-mcp/watcher/runners/internal/wire"
)

// drainTime is how long a tool's output may stay open after the tool has ended, held by something that it started.
const drainTime = time.Second

// maxArgument is the most bytes that a selection may take in arguments. Linux allows one argument 128 KiB.
// A longer selection is widened.
const maxArgument = 100 << 10

// A call is one start of a tool through its shim.
type call struct {
	// folder is the session's, and dir the working directory, with no symbolic link in it.
	folder, dir string
	program     string
	args        []string
	env         environ.Env
	plan        wire.Plan
	send        func(wire.Event)

	hasBegun bool
	// isCutOff says that a signal came, or that the tool's report broke off. The run then has no End.
	isCutOff bool
}

func newCall(folder, program string, args []string, env environ.Env) (*call, error) {
	plan, err := wire.ReadPlan(folder)
	if err != nil {
		return nil, err
	}
	dir, err := syscall.Getwd()
	if err != nil {
		return nil, err
	}
	events, err := wire.NewWriter(folder)
	if err != nil {
		return nil, err
	}
	return &call{folder: folder, dir: dir, program: program, args: args, env: env, plan: plan, send: events.Send}, nil
}

// begin opens the run, which ends when the tool's steer function returns.
func (c *call) begin(runner string) {
	c.hasBegun = true
	c.send(wire.Event{Kind: wire.Begin, Runner: runner, File: c.plan.FromRoot(c.dir)})
}

// absolute returns the path of a file that is given from the root.
func (c *call) absolute(file string) string { return filepath.Join(c.plan.Root, file) }

// ask runs the tool for an answer, and shows nothing of it.
func (c *call) ask(args ...string) ([]byte, error) {
	command := exec.Command(c.program, args...)
	command.Env = c.env
	return command.Output()
}

// run runs the tool, and returns its exit code as a shell would give it.
func (c *call) run(args []string, stdout, stderr io.Writer) (int, error) {
	command := exec.Command(c.program, args...)
	command.Env = c.env
	command.Stdin = os.Stdin
	command.Stdout = stdout
	command.Stderr = stderr
	command.WaitDelay = drainTime

	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGHUP)
	defer signal.Stop(signals)
	err := command.Start()
	if err != nil && !c.hasBegun {
		return 0, errPlain
	}
	if err != nil {
		return 0, err
	}
	ended := make(chan error)
	go func() { ended <- command.Wait() }()
	for {
		select {
		case received := <-signals:
			c.isCutOff = true
			// The keyboard's signals go to the whole group, and a second one makes some tools skip their clean-up.
			if received == syscall.SIGTERM || received == syscall.SIGHUP {
				_ = command.Process.Signal(received)
			}
		case err := <-ended:
			return c.exitCode(command.ProcessState, err)
		}
	}
}

func (c *call) exitCode(state *os.ProcessState, err error) (int, error) {
	if state == nil {
		return 0, errors.Join(errors.New("the tool was lost"), err)
	}
	status, known := state.Sys().(syscall.WaitStatus)
	if known && status.Signaled() {
		c.isCutOff = true
		return 128 + int(status.Signal()), nil
	}
	return state.ExitCode(), nil
}

// hasOption reports whether the arguments have one of some options, alone or with "=" and a value.
func hasOption(args []string, names ...string) bool {
	return slices.ContainsFunc(args, func(arg string) bool {
		name, _, _ := strings.Cut(arg, "=")
		return slices.Contains(names, name)
	})
}

// takeOption removes an option that has a value, under any of its names. It returns the values and the rest.
func takeOption(args []string, names ...string) (values, rest []string) {
	for i := 0; i < len(args); i++ {
		name, value, isJoined := strings.Cut(args[i], "=")
		switch {
		case !slices.Contains(names, name):
			rest = append(rest, args[i])
		case isJoined:
			values = append(values, value)
		case i+1 < len(args):
			i++
			values = append(values, args[i])
		default:
			rest = append(rest, args[i]) // the tool will refuse it
		}
	}
	return values, rest
}

// withoutFlags removes options that take no separate value.
func withoutFlags(args []string, names ...string) []string {
	return slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return hasOption([]string{arg}, names...) })
}
