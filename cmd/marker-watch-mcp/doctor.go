package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/term"

	"marker-watch-mcp/cmd/marker-watch-mcp/internal/options"
	"marker-watch-mcp/markers"
	"marker-watch-mcp/watcher"
	"marker-watch-mcp/watcher/checks"
	"marker-watch-mcp/watcher/discover"
	"marker-watch-mcp/watcher/environ"
)

const (
	doctorWait = 15 * time.Second
	// doctorQuiet ends a doctor that nobody sits at, once the builds have stopped coming.
	doctorQuiet       = 2 * time.Second
	doctorDiagnostics = 10
)

func doctor(line *options.Line) error {
	if len(line.Watcher.Command) == 0 {
		return examineProject(line)
	}
	takeToken()
	ctx, cancel := untilSignalled()
	defer cancel()
	var s service
	offerMark(&s.processes)
	defer s.close()
	defer s.stopWork(errors.New("doctor has finished"))
	if err := s.startProject(line, line.Watcher.Dir); err != nil {
		return err
	}
	seen, err := showBuilds(ctx, s.project, line)
	if err != nil {
		return err
	}
	return concludeDoctor(s.project.Watcher(), line, seen > 0)
}

// showBuilds prints each build as it ends, and returns the version of the last, or 0.
func showBuilds(ctx context.Context, project *checks.Project, line *options.Line) (seen int, err error) {
	wait := cmp.Or(line.Wait, doctorWait)
	fmt.Printf("Running %s, and waiting up to %s for a build.\n", printable(quoteWords(line.Watcher.Command)), wait)
	attended := line.Wait == 0 && term.IsTerminal(int(os.Stdin.Fd()))
	limited, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	for patience := limited; ; {
		build, err := nextBuild(patience, project, seen, seen > 0 && !attended && line.Wait == 0)
		if err != nil {
			return seen, nil
		}
		if err := showBuild(ctx, project, build); err != nil {
			return seen, err
		}
		seen = build.Version
		if attended {
			patience = ctx
			fmt.Println("Edit a file to see the next build, or press Ctrl-C.")
		}
	}
}

// concludeDoctor says what kind of command it saw, and fails if there was no build.
func concludeDoctor(w *watcher.Watcher, line *options.Line, hasBuilt bool) error {
	status := w.Status()
	if status.Exit != nil {
		fmt.Printf("\nThe command exited (%s). A watcher has to keep running.\n", status.Exit)
	}
	recent := w.Recent(20, 4000)
	dir, _ := realDir(line)
	nature := discover.NatureOf(line.Watcher.Command, dir)
	switch {
	case status.Exit != nil && nature != discover.Serves:
		nature = discover.Ends
	case !hasBuilt && status.Preset == "" && showsAddress().MatchString(recent):
		nature = discover.Serves
	case hasBuilt || (nature == discover.Ends && status.Preset != ""):
		nature = discover.Unclear
	}
	if advice := adviceFor(nature, line); advice != "" {
		defer fmt.Print("\n" + advice)
	}
	if status.Rival != "" {
		fmt.Printf("\n%s prints here too, and is not followed. "+
			"Give each tool a check of its own, or have a task runner label their lines.\n", status.Rival)
	}
	if hasBuilt {
		return nil
	}
	explainNoBuild(status, recent, nature)
	return exitError{code: 1}
}

func nextBuild(ctx context.Context, project *checks.Project, after int, untilQuiet bool) (*watcher.Build, error) {
	w := project.Watcher()
	for untilQuiet {
		quiet, cancel := context.WithTimeout(ctx, doctorQuiet)
		build, err := project.History().Await(quiet, after, w.HasExited)
		cancel()
		if ctx.Err() != nil || !errors.Is(err, context.DeadlineExceeded) || w.Status().State != watcher.Running {
			return build, err
		}
	}
	return project.History().Await(ctx, after, w.HasExited)
}

func showBuild(ctx context.Context, project *checks.Project, build *watcher.Build) error {
	analysis, err := build.Review()
	if err != nil {
		return err
	}
	colours := paletteFor(os.Stdout)
	fmt.Printf("\nBuild %d, preset %s, %d ms\n  start:   %s\n  end:     %s\n  outcome: %s (errors: %d, warnings: %d)\n",
		build.Version, build.Preset.Name, build.End.Sub(build.Start).Milliseconds(),
		cmp.Or(printable(build.StartLine), "(no start line)"), printable(build.EndLine),
		colours.word(string(analysis.Outcome)), analysis.Errors, analysis.Warnings)
	for _, diagnostic := range analysis.Diagnostics[:min(len(analysis.Diagnostics), doctorDiagnostics)] {
		fmt.Println("    " + describeDiagnostic(diagnostic, colours))
	}
	if analysis.Outcome == markers.Unknown {
		fmt.Printf("  Nothing shows success. Run the build as `%s mark -- COMMAND`, or set --success-pattern.\n", program)
	}
	answer, err := project.Check(ctx, checks.Question{Passive: true, Env: environ.Current()})
	if changed := answer.Worst.Changed; len(changed) > 0 {
		fmt.Printf("  Changed since it began: %s. If the build writes that, add --ignore.\n",
			printable(strings.Join(changed[:min(5, len(changed))], ", ")))
	} else if err != nil && ctx.Err() == nil {
		fmt.Printf("  check_build would fail: %v\n", err)
	}
	return nil
}

func explainNoBuild(status watcher.Status, recent string, nature discover.Nature) {
	fmt.Printf("\nNo build was found. Not yet seen: %s\n", status.AwaitedMarker)
	if recent == "" {
		fmt.Println("The command printed nothing. It may build only after an edit, or be slow to start (--wait).")
	} else {
		fmt.Printf("The last lines were:\n  | %s\n", strings.ReplaceAll(printable(recent), "\n", "\n  | "))
	}
	switch {
	case nature == discover.Serves:
		return
	case status.State == watcher.Running:
		fmt.Printf("A build began (preset %s) and has not ended. "+
			"If it is slow, raise --wait; if it is over, name its last line with --end-marker.\n", status.Preset)
		return
	case status.Preset != "":
		fmt.Printf("The preset is %s. Some watchers build only after an edit: "+
			"make one while doctor runs, or check the markers.\n", status.Preset)
	}
	fmt.Printf("What to try:\n  - Have the watcher run the build as "+
		"`%s mark -- COMMAND`, which adds markers and an exit code.\n", program)
	if flags := suggestMarkers(strings.Split(recent, "\n")); flags != "" {
		fmt.Printf("  - Name the lines yourself, such as: %s\n", flags)
	}
	fmt.Printf("  - Name the tool with --preset: %s.\n", strings.Join(markers.PresetNames(), ", "))
}

// examineProject shows what would be checked, and what stands in the way. It runs nothing.
func examineProject(line *options.Line) error {
	root, listing, err := findProject(line)
	if err != nil {
		return err
	}
	usable := slices.ContainsFunc(listing.Checks, func(spec discover.Spec) bool { return spec.Reason == "" })
	if len(listing.Checks) > 0 {
		if err := printChecks(root, listing); err != nil {
			return err
		}
	}
	for _, problem := range listing.Problems {
		fmt.Printf("\nProblem: %s\n", printable(problem))
	}
	switch {
	case len(listing.Checks) == 0:
		return usageError(errors.New(noChecks(line, root)))
	case !usable:
		return errors.New("every check would be skipped; install what they need")
	}
	fmt.Printf("\nRun them with `%s check`, and connect an agent with `%[1]s init --client claude`.\n", program)
	return nil
}
