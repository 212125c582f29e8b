package makefile

import (
	"slices"

	"marker-watch-mcp/markers"
	"marker-watch-mcp/results"
	"marker-watch-mcp/results/diagnostics"
	"marker-watch-mcp/watcher/internal/sourcetree"
)

// diagnose reads each stream alone, since a diagnostic's line number is within its stream.
func diagnose(stdout, stderr *results.Output, dirs []string, passed bool) (diagnostics.Report, error) {
	var both diagnostics.Report
	dir := dirs[len(dirs)-1]
	tree := sourcetree.New(dir, dir)
	for _, stream := range []struct {
		name   string
		output *results.Output
	}{{"stdout", stdout}, {"stderr", stderr}} {
		if stream.output.Chars() == 0 {
			continue
		}
		text, err := stream.output.Text()
		if err != nil {
			return both, err
		}
		finder := diagnostics.NewFinder(dirs...)
		finder.Locate(func() diagnostics.Tree { return tree }, markers.Label{})
		if err := text.EachLine(finder.Line); err != nil {
			return both, err
		}
		report := finder.Report(passed)
		for _, diagnostic := range report.Diagnostics {
			diagnostic.Stream = stream.name
			both.Diagnostics = append(both.Diagnostics, diagnostic)
		}
		both.Errors += report.Errors
		both.Warnings += report.Warnings
		both.Failed = both.Failed || report.Failed
	}
	slices.SortStableFunc(both.Diagnostics, func(a, b diagnostics.Diagnostic) int {
		return errorsFirst(a) - errorsFirst(b)
	})
	return both, nil
}

func errorsFirst(d diagnostics.Diagnostic) int {
	if d.Severity == diagnostics.Error {
		return 0
	}
	return 1
}
