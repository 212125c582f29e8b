package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"text/tabwriter"

	"marker-watch-mcp/cmd/marker-watch-mcp/internal/options"
	"marker-watch-mcp/mcpapi"
	"marker-watch-mcp/mcpapi/share"
	"marker-watch-mcp/watcher"
	"marker-watch-mcp/watcher/environ"
	"marker-watch-mcp/watcher/makefile"
)

// readMakefile finds and reads the Makefile. With an error, File says whether it got that far.
func readMakefile(line *options.Line) (config mcpapi.MakeConfig, err error) {
	config = line.Make
	line.Runner.LockFolder = share.Folder
	path := line.Makefile
	dir := cmp.Or(line.WorkingDir, line.Watcher.Dir)
	invocation, watchesMake := makefile.ParseInvocation(line.Watcher.Command)
	switch {
	case watchesMake && path == "":
		watchedDir := from(cmp.Or(line.Watcher.Dir, "."), invocation.Dir)
		dir = cmp.Or(line.WorkingDir, watchedDir)
		if invocation.Makefile != "" {
			path = from(watchedDir, invocation.Makefile)
		}
	case dir == "" && path != "":
		dir = filepath.Dir(path)
	}
	if _, err := os.Stat(path); path != "" && err != nil {
		return config, fmt.Errorf("cannot read the Makefile: %w", err)
	}
	dirs, err := watcher.RealPaths(dir)
	if err != nil {
		return config, fmt.Errorf("make's working directory: %w", err)
	}
	config.Dir = dirs[0]
	if path == "" {
		if path, err = makefile.Find(config.Dir); err != nil {
			return config, err
		}
	}
	if config.File, err = makefile.Read(path, config.Dir, environ.Current()); err != nil {
		return config, err
	}
	for _, warning := range config.File.Warnings {
		slog.Warn(warning)
	}
	config.Selection.Watched = invocation.Goals
	if watchesMake && len(invocation.Goals) == 0 {
		config.Selection.Watched = []string{config.File.DefaultGoal}
	}
	return config, config.Selection.Check(config.File)
}

// from returns a path as it is seen from dir.
func from(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

func listTargets(line *options.Line) error {
	config, err := readMakefile(line)
	if err != nil {
		return err
	}
	exposed := config.Selection.Exposed(config.File)
	for _, target := range exposed {
		fmt.Println(target.Name)
	}
	if len(exposed) == 0 {
		fmt.Fprintln(os.Stderr, mcpapi.NothingDocumented)
	}
	return nil
}

type previewedTarget struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	Category    string `json:"category,omitempty"`
}

type previewed struct {
	Targets      []previewedTarget `json:"targets"`
	Hidden       []string          `json:"hidden"`
	Undocumented []string          `json:"undocumented"`
}

func preview(line *options.Line) error {
	config, err := readMakefile(line)
	if err != nil {
		return err
	}
	all := previewed{Targets: []previewedTarget{}, Hidden: []string{}, Undocumented: []string{}}
	exposed := map[string]bool{}
	for _, target := range config.Selection.Exposed(config.File) {
		all.Targets = append(all.Targets, previewedTarget{target.Name, target.Description, target.Category})
		exposed[target.Name] = true
	}
	for _, target := range config.File.Targets {
		if target.Hidden {
			all.Hidden = append(all.Hidden, target.Name)
		} else if !target.Documented && !exposed[target.Name] {
			all.Undocumented = append(all.Undocumented, target.Name)
		}
	}
	if !line.JSON {
		return all.print(config.File.Path)
	}
	if len(all.Targets) == 0 {
		fmt.Fprintln(os.Stderr, mcpapi.NothingDocumented)
	}
	return printJSON(all)
}

func (all previewed) print(path string) error {
	out := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintf(out, "%s: %d on offer, %d hidden, %d undocumented\n",
		path, len(all.Targets), len(all.Hidden), len(all.Undocumented))
	order := map[string]int{"": -1}
	for i, target := range all.Targets {
		order[target.Category] = cmp.Or(order[target.Category], i+1)
	}
	slices.SortStableFunc(all.Targets, func(a, b previewedTarget) int { return order[a.Category] - order[b.Category] })
	for i, target := range all.Targets {
		if i == 0 || target.Category != all.Targets[i-1].Category {
			fmt.Fprintf(out, "\n%s\n", cmp.Or(target.Category, "Targets"))
		}
		fmt.Fprintf(out, "  %s\t%s\n", target.Name, printable(target.Description))
	}
	if len(all.Targets) == 0 {
		fmt.Fprintln(out, mcpapi.NothingDocumented)
	}
	return out.Flush()
}

func printJSON[T any](value T) error {
	encoder := json.NewEncoder(os.Stdout)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}
