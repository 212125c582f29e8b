package main

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"marker-watch-mcp/cmd/marker-watch-mcp/internal/options"
	"marker-watch-mcp/markers"
	"marker-watch-mcp/mcpapi"
	"marker-watch-mcp/mcpapi/share"
)

type daemonStatus struct {
	Name       string   `json:"name"`
	Dir        string   `json:"dir"`
	Command    []string `json:"command"`
	DaemonPID  int      `json:"daemonPid"`
	Goroutines int      `json:"goroutines"`
	URL        string   `json:"url,omitempty"`
	TokenFile  string   `json:"tokenFile,omitempty"`
	mcpapi.StatusReply

	checked string
}

func status(line *options.Line) error {
	here, err := realDir(line)
	if err != nil {
		return err
	}
	daemons, unreached := findDaemons(line, share.Visit, here)
	if len(daemons) == 0 {
		return unreached
	}
	var all []daemonStatus
	for _, d := range daemons {
		reply, err := share.Call[mcpapi.StatusReply](d, "get_build_status", struct{}{}, nil)
		if err != nil {
			return usageError(err)
		}
		all = append(all, daemonStatus{
			Name: nameOf(d.Info), Dir: d.Dir, Command: d.Command, DaemonPID: d.PID, Goroutines: d.Goroutines,
			URL: d.URL, TokenFile: d.TokenFile, StatusReply: reply, checked: describeCommand(d.Info),
		})
	}
	if line.JSON {
		return errors.Join(unreached, printJSON(struct {
			daemonStatus
			Daemons []daemonStatus `json:"daemons"`
		}{all[0], all}))
	}
	for _, s := range all {
		fmt.Print(s.describe(paletteFor(os.Stdout)))
	}
	return unreached
}

func (s daemonStatus) describe(colours palette) string {
	state := string(s.State)
	if s.ExitCode != nil {
		state += fmt.Sprintf(" with code %d", *s.ExitCode)
	} else if s.Signal != "" {
		state += " by " + s.Signal
	}
	if build := s.LatestVersion; build != nil {
		state += fmt.Sprintf("; build %d %s in %d ms",
			build.Version, colours.word(cmp.Or(string(build.Outcome), "finished")), build.DurationMs)
	}
	lines := []string{
		s.Name + ": " + state, s.checked,
		fmt.Sprintf("in %s; preset %s; pid %d, daemon %d", s.Dir, cmp.Or(s.Preset, "not yet known"), s.PID, s.DaemonPID),
		s.Error, s.Warning,
	}
	if len(s.Command) == 0 {
		lines[2] = fmt.Sprintf("in %s; daemon %d", s.Dir, s.DaemonPID)
	}
	for _, check := range *cmp.Or(s.Checks, new([]mcpapi.CheckStatus)) {
		line := fmt.Sprintf("%s: %s", printable(check.Name), check.State)
		if check.Version > 0 {
			line += fmt.Sprintf("; build %d %s", check.Version, colours.word(cmp.Or(string(check.Outcome), "finished")))
		}
		lines = append(lines, line)
	}
	if len(s.DifferingVariables) > 0 {
		lines = append(lines, "another asker's environment differs in "+printable(strings.Join(s.DifferingVariables, ", ")))
	}
	if s.URL != "" {
		lines = append(lines, s.URL+" with the bearer token in "+cmp.Or(s.TokenFile, options.TokenVariable))
	}
	return strings.Join(slices.DeleteFunc(lines, func(line string) bool { return line == "" }), "\n  ") + "\n"
}

// A named is a daemon, for scripts.
type named struct {
	Name string `json:"name"`
	Dir  string `json:"dir"`
}

func stop(line *options.Line) error {
	here, err := realDir(line)
	if err != nil {
		return err
	}
	daemons, err := findDaemons(line, share.Describe, here)
	if len(daemons) == 0 {
		return err
	}
	stopped := []named{}
	for i, failure := range each(daemons, (*share.Client).Stop) {
		if failure != nil {
			err = errors.Join(err, failure)
			continue
		}
		stopped = append(stopped, named{nameOf(daemons[i].Info), daemons[i].Dir})
		if !line.JSON {
			fmt.Printf("stopped %s: %s\n", labelOf(daemons[i], daemons, here), describeCommand(daemons[i].Info))
		}
	}
	if line.JSON {
		return errors.Join(err, printJSON(struct {
			Stopped []named `json:"stopped"`
		}{stopped}))
	}
	return err
}

// maxTailLine bounds a line that waits for its end; a longer one is printed in parts.
const maxTailLine = 64 << 10

func tail(line *options.Line) error {
	action := share.Tail
	if line.Follow {
		action = share.Follow
	}
	here, err := realDir(line)
	if err != nil {
		return err
	}
	daemons, unreached := findDaemons(line, action, here)
	if len(daemons) == 0 {
		return unreached
	}
	if len(daemons) == 1 && line.Follow && !line.JSON && bool(paletteFor(os.Stdout)) {
		_, err := io.Copy(os.Stdout, daemons[0])
		return errors.Join(unreached, err)
	}
	return errors.Join(unreached, errors.Join(each(daemons, func(daemon *share.Client) error {
		return readText(daemon, line.Follow, func(text string) error {
			switch {
			case line.JSON && (text != "" || !line.Follow):
				return json.NewEncoder(os.Stdout).Encode(struct {
					named
					Output string `json:"output"`
				}{named{nameOf(daemon.Info), daemon.Dir}, text})
			case len(daemons) > 1:
				return printLines("["+labelOf(daemon, daemons, here)+"] ", text)
			}
			return printLines("", text)
		})
	})...))
}

// readText turns raw output into plain text. Unless it has to follow, redraws are applied.
func readText(raw io.Reader, follow bool, show func(string) error) error {
	if !follow {
		all, err := io.ReadAll(raw)
		return cmp.Or(show(markers.Render(all)), err)
	}
	for in := bufio.NewReaderSize(raw, maxTailLine); ; {
		part, err := in.ReadSlice('\n')
		if failed := show(markers.Render(part)); failed != nil || (err != nil && !errors.Is(err, bufio.ErrBufferFull)) {
			return failed
		}
	}
}

// printLines writes once, so that daemons' lines do not mix.
func printLines(prefix, text string) error {
	var prefixed strings.Builder
	for line := range strings.Lines(text) {
		prefixed.WriteString(prefix + strings.TrimSuffix(line, "\n") + "\n")
	}
	_, err := os.Stdout.WriteString(prefixed.String())
	return err
}
