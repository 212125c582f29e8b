package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"marker-watch-mcp/cmd/marker-watch-mcp/internal/options"
	"marker-watch-mcp/mcpapi"
	"marker-watch-mcp/mcpapi/share"
	"marker-watch-mcp/watcher/checks"
	"marker-watch-mcp/watcher/discover"
	"marker-watch-mcp/watcher/disk"
)

// A checked is one daemon's answer. A fault counts as the verdict unknown.
type checked struct {
	Name string `json:"name"`
	// Dir is the tree that the answer is for. It hides the reply's own.
	Dir string `json:"dir"`
	mcpapi.CheckReply
	*share.Fault
	label string
}

// runWait is how long `check` waits for runs, which have time limits of their own.
const runWait = time.Hour

func check(line *options.Line) error {
	if line.Hook != "" {
		return runHook(line)
	}
	progress := newProgressDisplay(!line.JSON)
	if err := startIfNeeded(line); err != nil {
		return nobodyToAsk(line, err)
	}
	answers, err := checkAll(line, progress.show, func(daemon share.Info) mcpapi.CheckArguments {
		question := mcpapi.CheckArguments{Conversation: checks.ShellConversation, AllWarnings: true}
		if len(daemon.Command) == 0 {
			question.TimeoutMs = new(int(runWait.Milliseconds()))
		}
		return question
	})
	progress.show("")
	if err != nil {
		return err
	}
	worst := slices.MinFunc(answers, func(a, b checked) int {
		return checks.Compare(a.Verdict, b.Verdict)
	})
	if line.JSON {
		err = printJSON(struct {
			checked
			Daemons []checked `json:"daemons"`
		}{worst, answers})
	} else {
		here, _ := realDir(&options.Line{})
		_, err = os.Stdout.WriteString(describeAll(answers, here, paletteFor(os.Stdout)))
	}
	if worst.HasNoChecks {
		return exitError{exitUsage, err}
	}
	switch worst.Verdict {
	case checks.Passed:
		return err
	case checks.Failed:
		return exitError{1, err}
	}
	return exitError{3, err}
}

// startIfNeeded starts the project's daemon if no daemon runs, or if none runs the checks that were asked
// for: those of --run or of a project file. With no checks it returns what to tell the user.
func startIfNeeded(line *options.Line) error {
	here, err := realDir(line)
	if err != nil || (line.Name != "" && line.Run == "") {
		return nil // the search for daemons reports both
	}
	root, _ := rootOf(line)
	running, unreached := share.Find([]string{here, root}, line.Name, share.Describe)
	closeAll(running)
	running = retireOtherReleases(running)
	if len(running) == 0 && errors.Is(unreached, share.ErrNoAnswer) {
		return unreached // each further try would wait as long
	}
	if !needsProjectsDaemon(line, here, root, running, unreached) {
		return nil
	}
	given := line.Watcher.Dir
	defer func() { line.Watcher.Dir = given }()
	line.MoveTo(root)
	client, _, err := pickDaemon(context.Background(), line, share.Visit)
	mayAskOthers := len(line.Arguments) > 0 || slices.ContainsFunc(running, func(daemon *share.Client) bool {
		return !isProjectsDaemon(daemon.Info, line, root)
	})
	switch {
	case err == nil:
		client.Close()
	case errors.Is(err, errNothingToStart) && mayAskOthers:
		return nil
	case errors.Is(err, errNothingToStart):
		return fmt.Errorf("%w, and %s", share.ErrNoDaemon, noChecks(line, root))
	}
	return err
}

// retireOtherReleases stops the idle daemons of another release, and returns the rest.
func retireOtherReleases(daemons []*share.Client) (left []*share.Client) {
	for _, daemon := range daemons {
		if daemon.IsRelease(version) || !isIdle(daemon.Info) || daemon.Stop() != nil {
			left = append(left, daemon)
		}
	}
	return left
}

func isProjectsDaemon(daemon share.Info, line *options.Line, root string) bool {
	return daemon.Dir == root && nameOf(daemon) == cmp.Or(line.Name, share.DefaultName)
}

// needsProjectsDaemon is false where the user has chosen other daemons, or another worktree's can answer.
func needsProjectsDaemon(line *options.Line, here, root string, running []*share.Client, unreached error) bool {
	if line.Run != "" {
		return true
	}
	if len(running) == 0 && unreached == nil {
		elsewhere := daemonsOfRepository(line, share.Describe, here)
		closeAll(elsewhere)
		return len(elsewhere) == 0
	}
	othersWereChosen := unreached != nil
	for _, daemon := range running {
		if isProjectsDaemon(daemon.Info, line, root) {
			return true
		}
		// A daemon that only a question started, with --run, is no choice of the user's over the found checks.
		othersWereChosen = othersWereChosen || !daemon.Provisional || daemon.Settings["run"] == ""
	}
	_, missing := os.Lstat(filepath.Join(root, discover.FileName))
	return missing == nil || !othersWereChosen
}

// checkAll asks the daemons of the working directory, of the paths, and of the other directories.
func checkAll(
	line *options.Line, onProgress func(string), questionFor func(share.Info) mcpapi.CheckArguments, others ...string,
) ([]checked, error) {
	here, err := realDir(line)
	if err != nil {
		return nil, err
	}
	var paths []askedPath
	for _, argument := range line.Arguments {
		given := filepath.Clean(from(here, argument))
		path := askedPath{given, withoutSymlinks(given)}
		paths = append(paths, path)
		others = append(others, path.resolved)
	}
	daemons, unreached := findDaemonsToAsk(line, here, others...)
	if len(daemons) == 0 {
		return nil, unreached
	}
	shares, unclaimed := shareOut(paths, daemons)
	if unclaimed != "" {
		return nil, nobodyToAsk(line, cmp.Or(unreached, noDaemon(unclaimed, line.Name)))
	}
	daemons = slices.DeleteFunc(daemons, func(daemon *share.Client) bool {
		return len(paths) > 0 && len(shares[daemon]) == 0
	})
	answers := each(daemons, func(daemon *share.Client) checked {
		question := questionFor(daemon.Info)
		question.Dir = daemon.Dir
		question.Rerun = line.Rerun
		question.Paths = shares[daemon]
		question.Checks = line.Checks
		question.Quick = line.Quick
		question.Tests = testsFrom(here, daemon.Dir, line.Tests)
		if line.Wait > 0 {
			question.TimeoutMs = new(int(line.Wait.Milliseconds()))
		}
		answer := checked{Name: nameOf(daemon.Info), Dir: daemon.Dir, label: labelOf(daemon, daemons, here)}
		var err error
		if answer.CheckReply, err = share.Call[mcpapi.CheckReply](daemon, "check_build", question, onProgress); err != nil {
			fault, _ := errors.AsType[*share.Fault](err)
			answer.Verdict = checks.Unknown
			answer.Fault = cmp.Or(fault, &share.Fault{Code: "EXITED", Message: err.Error()})
		}
		return answer
	})
	if unreached != nil {
		answers = append(answers, checked{
			CheckReply: mcpapi.CheckReply{Verdict: checks.Unknown},
			Fault:      &share.Fault{Code: "NO_DAEMON", Message: unreached.Error()}, label: "another watcher",
		})
	}
	return answers, nil
}

// testsFrom spells values of --tests from the root. One whose file is not found from here is taken for a testId.
func testsFrom(here, root string, values []string) []string {
	values = slices.Clone(values)
	for i, value := range values {
		file, _, _ := strings.Cut(value, "::")
		relative, err := filepath.Rel(root, from(here, file))
		if _, missing := os.Lstat(from(here, file)); err == nil && missing == nil && here != root {
			values[i] = relative + value[len(file):]
		}
	}
	return values
}

// An askedPath is absolute: as it was given, and without symlinks.
type askedPath struct{ given, resolved string }

// partFor returns what a daemon can speak for, or "". With --inputs that may be any path.
func (p askedPath) partFor(daemon *share.Client) string {
	switch {
	case disk.Contains(daemon.Dir, p.given):
		return p.given
	case disk.Contains(p.resolved, daemon.Dir):
		return daemon.Dir
	case disk.Contains(daemon.Dir, p.resolved), daemon.Settings["inputs"] != "":
		return p.resolved
	}
	return ""
}

// shareOut returns each daemon's part of the paths, or the first path that is nobody's.
func shareOut(paths []askedPath, daemons []*share.Client) (shares map[*share.Client][]string, unclaimed string) {
	shares = map[*share.Client][]string{}
	for _, path := range paths {
		claimed := false
		for _, daemon := range daemons {
			if part := path.partFor(daemon); part != "" {
				shares[daemon] = append(shares[daemon], part)
				claimed = true
			}
		}
		if !claimed {
			return nil, path.given
		}
	}
	return shares, ""
}
