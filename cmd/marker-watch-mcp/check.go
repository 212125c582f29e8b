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
	Name string `json:"name"`
	Dir  string `json:"dir"`
	mcpapi.CheckReply
	*share.Fault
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

func checkAll(line *options.Line, onProgress func(string)) ([]checked, error) {
	daemons, err := findDaemons(line, share.Attach)
	if err != nil {
		return nil, err
	}
	question := mcpapi.CheckArguments{Rerun: line.Rerun}
	if line.Wait > 0 {
		question.TimeoutMs = new(int(line.Wait.Milliseconds()))
	}
	for _, path := range line.Arguments {
		if path, err = filepath.Abs(from(line.Watcher.Dir, path)); err != nil {
			return nil, err
		}
		question.Paths = append(question.Paths, path)
	}
	return each(daemons, func(daemon *share.Client) checked {
		answer := checked{Name: nameOf(daemon.Info), Dir: daemon.Dir}
		var err error
		if answer.CheckReply, err = share.Call[mcpapi.CheckReply](daemon, "check_build", question, onProgress); err != nil {
			fault, _ := errors.AsType[*share.Fault](err)
			answer.Verdict, answer.Fault = mcpapi.Unknown, cmp.Or(fault, &share.Fault{Code: "EXITED", Message: err.Error()})
		}
		return answer
	}), nil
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
		if len(answers) > 1 || answer.Name != share.DefaultName {
			text.WriteString(answer.Name + ": ")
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
