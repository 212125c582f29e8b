package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"text/tabwriter"

	"marker-watch-mcp/cmd/marker-watch-mcp/internal/options"
	"marker-watch-mcp/mcpapi/share"
	"marker-watch-mcp/watcher"
	"marker-watch-mcp/watcher/discover"
	"marker-watch-mcp/watcher/environ"
	"marker-watch-mcp/watcher/makefile"
)

// realDir returns the working directory without symlinks.
func realDir(line *options.Line) (string, error) {
	dirs, err := watcher.RealPaths(line.Watcher.Dir)
	if err != nil {
		return "", usageError(fmt.Errorf("--cwd: %w", err))
	}
	return share.OnDisk(dirs[len(dirs)-1]), nil
}

// rootOf returns the folder that a server with this line answers for.
func rootOf(line *options.Line) (string, error) {
	dir, err := realDir(line)
	if err != nil || line.Given("cwd") || !line.UsesProjectFiles() {
		return dir, err
	}
	return discover.Root(dir, environ.Current()), nil
}

// listChecks returns the checks that a server with this line would have. The error may be a *discover.FileError.
func listChecks(line *options.Line, root string) (*discover.Listing, error) {
	switch {
	case line.UsesProjectFiles():
		return (&discover.Project{Root: root}).List(environ.Current())
	case !line.HasCommand():
		return &discover.Listing{}, nil
	}
	spec := givenCheck(line)
	if !spec.Run.IsSet() {
		spec.Run, _ = discover.DeriveRun(spec.Watch.Argv, root, environ.Current())
	}
	return &discover.Listing{Checks: []discover.Spec{spec}}, nil
}

// findProject returns the folder that a server with this line answers for, and its checks.
func findProject(line *options.Line) (root string, listing *discover.Listing, err error) {
	if root, err = rootOf(line); err == nil {
		listing, err = listChecks(line, root)
	}
	return root, listing, err
}

func runOf(line *options.Line) discover.Command {
	if line.Run == "" {
		return discover.Command{}
	}
	return discover.Shell(line.Run)
}

// hasChecks is true also for a broken project file or manifest, and for steps that are all left out:
// the answer that names them needs a server.
func hasChecks(line *options.Line, root string) bool {
	listing, err := listChecks(line, root)
	return err != nil || len(listing.Checks)+len(listing.Problems)+len(listing.NotChecked) > 0
}

// offersChecks reports whether a server that no hook or shell can ask has check_build. Where every step
// is left out, a Makefile's targets serve the agent better than an answer that only names them.
func offersChecks(line *options.Line) bool {
	root, listing, err := findProject(line)
	if err != nil || len(listing.Checks)+len(listing.Problems) > 0 {
		return true
	}
	_, noMakefile := makefile.Find(root)
	return len(listing.NotChecked) > 0 && (noMakefile != nil || line.NoMake)
}

// noChecks says what to do where there are none, with a project file to copy.
func noChecks(line *options.Line, root string) string {
	if !line.UsesProjectFiles() {
		return "there are no checks, since a Makefile is named, its targets are filtered, or --no-checks is given"
	}
	sample := "  " + strings.ReplaceAll(discover.Sample, "\n", "\n  ")
	return fmt.Sprintf("no checks were found in %s. Name yours in %s:\n\n%s\n", root, discover.FileName, sample)
}

// noChecksBriefly is the remedy in one line, which is all that a client's log may show.
func noChecksBriefly() string {
	return fmt.Sprintf("name checks in %s (%s), or give one with --run",
		discover.FileName, strings.ReplaceAll(discover.Sample, "\n", " / "))
}

type listedCheck struct {
	Name   string   `json:"name"`
	Kind   string   `json:"kind,omitempty"`
	Run    string   `json:"run,omitempty"`
	Watch  string   `json:"watch,omitempty"`
	Fix    string   `json:"fix,omitempty"`
	Dir    string   `json:"dir"`
	Needs  []string `json:"needs,omitempty"`
	Env    []string `json:"env,omitempty"`
	Source string   `json:"source"`
	Reason string   `json:"reason,omitempty"`
}

func showChecks(line *options.Line) error {
	root, listing, err := findProject(line)
	if err != nil {
		return err
	}
	if line.JSON {
		err = printJSON(checksAsJSON(root, listing))
	} else if len(listing.Checks)+len(listing.NotChecked) > 0 {
		err = printChecks(root, listing)
	}
	for _, problem := range slices.Concat(listing.Problems, listing.Warnings) {
		fmt.Fprintf(os.Stderr, "%s: %s\n", program, printable(problem))
	}
	switch {
	case len(listing.Checks) == 0 && line.Save:
		return errors.New("nothing to save: " + noChecks(line, root))
	case len(listing.Checks) == 0:
		fmt.Fprintf(os.Stderr, "%s: %s\n", program, noChecks(line, root))
	case line.Save && err == nil:
		path, err := discover.Save(root, listing)
		if err == nil {
			fmt.Fprintln(os.Stderr, "wrote "+path)
		}
		return err
	}
	return err
}

type listedProject struct {
	Dir        string                `json:"dir"`
	Checks     []listedCheck         `json:"checks"`
	NotChecked []discover.NotChecked `json:"notChecked,omitempty"`
	Problems   []string              `json:"problems,omitempty"`
	Warnings   []string              `json:"warnings,omitempty"`
}

func checksAsJSON(root string, listing *discover.Listing) listedProject {
	all := listedProject{
		Dir: root, Checks: []listedCheck{}, NotChecked: listing.NotChecked,
		Problems: listing.Problems, Warnings: listing.Warnings,
	}
	for _, spec := range listing.Checks {
		all.Checks = append(all.Checks, listedCheck{
			Name: spec.Name, Kind: spec.Kind, Run: spec.Run.Line, Watch: spec.Watch.Line, Dir: cmp.Or(spec.Dir, "."),
			Needs: spec.Needs, Env: spec.Env, Source: spec.Source, Reason: spec.Reason, Fix: spec.Fix,
		})
	}
	return all
}

func printChecks(root string, listing *discover.Listing) error {
	out := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintf(out, "Checks of %s\n", printable(root))
	for _, spec := range listing.Checks {
		fmt.Fprintf(out, "\n%s", printable(spec.Name))
		for _, field := range [][2]string{
			{"run", spec.Run.Line}, {"watch", spec.Watch.Line}, {"in", spec.Dir}, {"with", strings.Join(spec.Env, " ")},
			{"needs", strings.Join(spec.Needs, ", ")}, {"fix", spec.Fix}, {"from", spec.Source}, {"skipped", spec.Reason},
		} {
			if field[1] != "" {
				fmt.Fprintf(out, "\t%s\t%s\n", field[0], printable(strings.Join(strings.Fields(field[1]), " ")))
			}
		}
	}
	heading := "\nNot checked\n"
	for _, step := range listing.NotChecked {
		// A check that is skipped has its reason above.
		if step.Check == "" {
			fmt.Fprintf(out, "%s\n%s\n  %s\n", heading, printable(step.What), printable(step.Why))
			heading = ""
		}
	}
	return out.Flush()
}
