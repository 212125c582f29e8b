package main

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"

	"marker-watch-mcp/cmd/marker-watch-mcp/internal/options"
	"marker-watch-mcp/markers"
	"marker-watch-mcp/mcpapi"
	"marker-watch-mcp/mcpapi/share"
)

// findDaemons connects to the project's daemons, or to the one that --name picks, in the order of their names.
func findDaemons(line *options.Line, action share.Action) ([]*share.Client, error) {
	dir, err := realDir(line)
	if err != nil {
		return nil, err
	}
	daemons, err := share.Find(dir, line.Name, action)
	if err == nil && len(daemons) == 0 {
		err = noDaemon(dir, line.Name)
	}
	if err != nil {
		return nil, usageError(err)
	}
	slices.SortFunc(daemons, func(a, b *share.Client) int { return cmp.Compare(a.Name, b.Name) })
	return daemons, nil
}

func nameOf(daemon share.Info) string { return cmp.Or(daemon.Name, share.DefaultName) }

// each calls do for all the daemons at once.
func each[T any](daemons []*share.Client, do func(*share.Client) T) []T {
	answers := make([]T, len(daemons))
	var asking sync.WaitGroup
	for i, daemon := range daemons[1:] {
		asking.Go(func() { answers[i+1] = do(daemon) })
	}
	answers[0] = do(daemons[0])
	asking.Wait()
	return answers
}

type daemonStatus struct {
	Name       string   `json:"name"`
	Dir        string   `json:"dir"`
	Command    []string `json:"command"`
	DaemonPID  int      `json:"daemonPid"`
	Goroutines int      `json:"goroutines"`
	URL        string   `json:"url,omitempty"`
	TokenFile  string   `json:"tokenFile,omitempty"`
	mcpapi.StatusReply
}

func status(line *options.Line) error {
	daemons, err := findDaemons(line, share.Attach)
	if err != nil {
		return err
	}
	var all []daemonStatus
	for _, d := range daemons {
		reply, err := share.Call[mcpapi.StatusReply](d, "get_build_status", struct{}{}, nil)
		if err != nil {
			return usageError(err)
		}
		all = append(all, daemonStatus{nameOf(d.Info), d.Dir, d.Command, d.PID, d.Goroutines, d.URL, d.TokenFile, reply})
	}
	if line.JSON {
		return printJSON(struct {
			daemonStatus
			Daemons []daemonStatus `json:"daemons"`
		}{all[0], all})
	}
	for _, s := range all {
		fmt.Print(s.describe(paletteFor(os.Stdout)))
	}
	return nil
}

func (s daemonStatus) describe(colours palette) string {
	state := string(s.State)
	if s.ExitCode != nil {
		state += fmt.Sprintf(" with code %d", *s.ExitCode)
	} else if s.Signal != "" {
		state += " by " + s.Signal
	}
	if build := s.LatestVersion; build != nil {
		state += fmt.Sprintf("; build %d %s in %d ms", build.Version, colours.word(cmp.Or(string(build.Outcome), "finished")), build.DurationMs)
	}
	lines := []string{
		s.Name + ": " + state, printable(quoteWords(s.Command)),
		fmt.Sprintf("in %s; preset %s; pid %d, daemon %d", s.Dir, cmp.Or(s.Preset, "not yet known"), s.PID, s.DaemonPID), s.Error, s.Warning,
	}
	if s.URL != "" {
		lines = append(lines, s.URL+" with the bearer token in "+cmp.Or(s.TokenFile, options.TokenVariable))
	}
	return strings.Join(slices.DeleteFunc(lines, func(line string) bool { return line == "" }), "\n  ") + "\n"
}

func stop(line *options.Line) error {
	daemons, err := findDaemons(line, share.Describe)
	if err != nil {
		return err
	}
	return errors.Join(each(daemons, func(daemon *share.Client) error {
		err := daemon.Stop()
		if err == nil {
			fmt.Printf("stopped %s: %s\n", nameOf(daemon.Info), printable(quoteWords(daemon.Command)))
		}
		return err
	})...)
}

// maxTailLine bounds a line that waits for its end; a longer one is printed in parts.
const maxTailLine = 64 << 10

func tail(line *options.Line) error {
	action := share.Tail
	if line.Follow {
		action = share.Follow
	}
	daemons, err := findDaemons(line, action)
	if err != nil {
		return err
	}
	if len(daemons) == 1 && line.Follow && bool(paletteFor(os.Stdout)) {
		_, err := io.Copy(os.Stdout, daemons[0])
		return err
	}
	return errors.Join(each(daemons, func(daemon *share.Client) error {
		prefix := ""
		if len(daemons) > 1 {
			prefix = "[" + nameOf(daemon.Info) + "] "
		}
		return printLines(prefix, daemon, line.Follow)
	})...)
}

// printLines prints raw output as plain text. Unless it has to follow, redraws are applied.
func printLines(prefix string, raw io.Reader, follow bool) error {
	show := func(part []byte) error {
		var text strings.Builder
		for line := range strings.Lines(markers.Render(part)) {
			text.WriteString(prefix + strings.TrimSuffix(line, "\n") + "\n")
		}
		_, err := os.Stdout.WriteString(text.String())
		return err
	}
	if !follow {
		all, err := io.ReadAll(raw)
		return cmp.Or(show(all), err)
	}
	for in := bufio.NewReaderSize(raw, maxTailLine); ; {
		part, err := in.ReadSlice('\n')
		if failed := show(part); failed != nil || err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return failed
		}
	}
}
