package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"golang.org/x/term"

	"marker-watch-mcp/cmd/marker-watch-mcp/internal/options"
	"marker-watch-mcp/mcpapi"
	"marker-watch-mcp/mcpapi/share"
	"marker-watch-mcp/watcher"
)

// A checked is one daemon's answer. A fault counts as the verdict unknown.
type checked struct {
	named
	mcpapi.CheckReply
	*share.Fault
	label string
}

// worstFirst orders the verdicts by which one speaks for several daemons.
var worstFirst = []mcpapi.Verdict{mcpapi.Failed, mcpapi.Stale, mcpapi.Unknown, mcpapi.Pending, mcpapi.Passed}

func check(line *options.Line) error {
	if line.Hook != "" {
		return claudeHook(line)
	}
	progress := &progressLine{shown: !line.JSON && term.IsTerminal(int(os.Stderr.Fd()))}
	answers, err := checkAll(line, progress.show)
	progress.show("")
	if err != nil {
		return err
	}
	worst := slices.MinFunc(answers, func(a, b checked) int {
		return slices.Index(worstFirst, a.Verdict) - slices.Index(worstFirst, b.Verdict)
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
	switch worst.Verdict {
	case mcpapi.Passed:
		return err
	case mcpapi.Failed:
		return exitError{1, err}
	}
	return exitError{3, err}
}

// checkAll asks the daemons of the working directory, of the paths, and of the other directories.
func checkAll(line *options.Line, onProgress func(string), others ...string) ([]checked, error) {
	here, err := realDir(line)
	if err != nil {
		return nil, err
	}
	var paths []askedPath
	for _, argument := range line.Arguments {
		given := filepath.Clean(from(here, argument))
		path := askedPath{given, withoutSymlinks(given)}
		paths, others = append(paths, path), append(others, path.resolved)
	}
	daemons, unreached := findDaemons(line, share.Attach, here, others...)
	if len(daemons) == 0 {
		return nil, unreached
	}
	shares, unclaimed := shareOut(paths, daemons)
	if unclaimed != "" {
		return nil, nobodyToAsk(line, cmp.Or(unreached, noDaemon(unclaimed, line.Name)))
	}
	daemons = slices.DeleteFunc(daemons, func(daemon *share.Client) bool { return len(paths) > 0 && len(shares[daemon]) == 0 })
	answers := each(daemons, func(daemon *share.Client) checked {
		question := mcpapi.CheckArguments{Rerun: line.Rerun, Paths: shares[daemon]}
		if line.Wait > 0 {
			question.TimeoutMs = new(int(line.Wait.Milliseconds()))
		}
		answer := checked{named: named{nameOf(daemon.Info), daemon.Dir}, label: labelOf(daemon, daemons, here)}
		var err error
		if answer.CheckReply, err = share.Call[mcpapi.CheckReply](daemon, "check_build", question, onProgress); err != nil {
			fault, _ := errors.AsType[*share.Fault](err)
			answer.Verdict, answer.Fault = mcpapi.Unknown, cmp.Or(fault, &share.Fault{Code: "EXITED", Message: err.Error()})
		}
		return answer
	})
	if unreached != nil {
		answers = append(answers, checked{
			CheckReply: mcpapi.CheckReply{Verdict: mcpapi.Unknown}, Fault: &share.Fault{Code: "NO_DAEMON", Message: unreached.Error()}, label: "another watcher",
		})
	}
	return answers, nil
}

// An askedPath is absolute: as it was given, and without symlinks.
type askedPath struct{ given, resolved string }

// partFor returns what a daemon can speak for, or "". With --inputs that may be any path.
func (p askedPath) partFor(daemon *share.Client) string {
	switch {
	case holds(daemon.Dir, p.given):
		return p.given
	case holds(p.resolved, daemon.Dir):
		return daemon.Dir
	case holds(daemon.Dir, p.resolved), daemon.Settings["inputs"] != "":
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
				shares[daemon], claimed = append(shares[daemon], part), true
			}
		}
		if !claimed {
			return nil, path.given
		}
	}
	return shares, ""
}

// describeAll names files as they are seen from the directory here.
func describeAll(answers []checked, here string, colours palette) string {
	var text strings.Builder
	for _, answer := range answers {
		fromHere := func(path string) string {
			if relative, err := filepath.Rel(here, filepath.Join(answer.Dir, path)); err == nil && path != "" && !filepath.IsAbs(path) {
				return relative
			}
			return path
		}
		for _, finding := range answer.Diagnostics {
			finding.File = fromHere(finding.File)
			fmt.Fprintln(&text, describeDiagnostic(finding.Diagnostic, colours))
		}
		for _, path := range answer.ChangedFiles {
			fmt.Fprintln(&text, printable(fromHere(path))+": changed, and not built")
		}
		if answer.Tail != "" {
			fmt.Fprintln(&text, printable(answer.Tail))
		}
		if len(answers) > 1 || answer.label != share.DefaultName {
			text.WriteString(answer.label + ": ")
		}
		fmt.Fprintln(&text, colours.word(string(answer.Verdict))+printable(answer.summary()))
	}
	return text.String()
}

func (c checked) summary() string {
	if c.Fault != nil {
		return ": " + strings.TrimSpace(c.Message+"\n"+c.FinalOutput)
	}
	var parts []string
	add := func(count int, what string) {
		if count > 0 {
			parts = append(parts, strings.ReplaceAll(fmt.Sprintf(what, count), "(s)", "s"[:min(1, count-1)]))
		}
	}
	add(c.Version, "build %d")
	add(c.ActiveVersion, "build %d is running")
	add(*cmp.Or(c.ErrorCount, new(0)), "%d error(s)")
	add(*cmp.Or(c.WarningCount, new(0)), "%d warning(s)")
	add(c.FixedCount, "%d fixed")
	add(c.OmittedCount, "%d not shown")
	if c.Partial {
		parts = append(parts, "only some checks ran")
	}
	if c.Freshness == watcher.Assumed {
		parts = append(parts, "freshness assumed")
	}
	summary := ""
	if len(parts) > 0 {
		summary = " (" + strings.Join(parts, ", ") + ")"
	}
	// A failure's hint only says which tool reads on.
	if c.Hint != "" && c.Verdict != mcpapi.Failed && c.OmittedCount == 0 || c.Verdict == mcpapi.Stale {
		summary += "\n" + c.Hint
	}
	return summary
}

// A progressLine is one line on the terminal that each message replaces.
type progressLine struct {
	mu           sync.Mutex
	shown, drawn bool
}

func (p *progressLine) show(message string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.shown && (p.drawn || message != "") {
		if p.drawn = message != ""; p.drawn {
			message = "waiting: " + message
		}
		fmt.Fprint(os.Stderr, "\r\x1b[K"+message)
	}
}
