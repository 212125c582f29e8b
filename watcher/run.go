package watcher

import (
	"fmt"
	"path/filepath"
	"time"

	"marker-watch-mcp/markers"
	"marker-watch-mcp/results"
	"marker-watch-mcp/watcher/internal/live"
	"marker-watch-mcp/watcher/internal/oneshot"
	"marker-watch-mcp/watcher/runners"
)

// runPreset stands in a run's Span, so that no Build lacks one.
var runPreset = &markers.Preset{Name: "run"}

// A Run is a command that ends, and then becomes a build. It is safe for concurrent use.
type Run struct {
	OpenBuild
	history *History
	origin  origin
	process *oneshot.Run // nil if it could not start
	refusal error
	session *runners.Session // nil if it is not steered
}

// StartRun starts config.Command on pipes, with no input. Of the rest it uses Dir, Root, Check,
// Env, Variables, Patterns, Quiet and Tests.
// A command that cannot start is a run that fails, as it is in a shell. The caller must call Wait.
func (h *History) StartRun(processes *Processes, config Config, timeout time.Duration) *Run {
	r := &Run{history: h}
	r.OpenBuild = OpenBuild{Check: config.Check, Start: time.Now(), Output: results.NewOutput(markers.NewScreen)}
	r.origin, r.refusal = originOf(config)
	if r.refusal != nil {
		r.origin.dirs = []string{filepath.Clean(config.Dir)}
		r.origin.root = config.Root
	}
	r.Root = r.origin.root
	h.begin("", &r.OpenBuild)
	if r.refusal != nil {
		return r
	}
	spec := oneshot.Spec{
		Argv: config.Command, Dir: r.origin.dirs[0], Outputs: []*results.Output{r.Output}, Timeout: timeout,
		Env: config.Env.ForRun().With(config.Variables...),
	}
	if config.Tests != nil {
		r.steer(*config.Tests, processes, &spec)
	}
	if !config.Quiet {
		spec.Copy = func(p []byte) { h.live.Write(config.Check, p) }
	}
	r.process, r.refusal = oneshot.Start(processes, spec)
	return r
}

// Wait returns the build once the command and all that it started have ended.
// A run that was cancelled gives none. Call it once.
func (r *Run) Wait() *Build {
	ended := &RunResult{ExitCode: -1}
	isCancelled := false
	if r.refusal != nil {
		ended.Trouble = r.refusal.Error() + "."
		_, _ = fmt.Fprintln(r.Output, r.refusal)
		r.Output.Close()
	} else {
		result := r.process.Wait()
		isCancelled = result.Ending == oneshot.Cancelled
		ended.ExitCode = result.Code
		ended.Trouble = result.Trouble
	}
	if r.session != nil {
		ended.reported = FailuresOf(r.session.Close())
	}
	if isCancelled {
		r.history.drop(&r.OpenBuild)
		r.Output.Release()
		return nil
	}
	build := &Build{Output: r.Output, Check: r.Check, Run: ended, origin: r.origin}
	build.Span = markers.Span{Preset: runPreset, Start: r.Start, StartKnown: true, ReadsFrom: r.Start, End: time.Now()}
	r.history.finish(&r.OpenBuild, build)
	return build
}

// Cancel begins to stop the command and all that it started.
func (r *Run) Cancel() {
	if r.process != nil {
		r.process.Cancel()
	}
}

// Recent returns the last lines printed, in at most maxChars.
func (r *Run) Recent(lines, maxChars int) string {
	if r.process == nil {
		return ""
	}
	return live.LastLines(r.process.Recent(), lines, maxChars)
}

// LatestLine returns the last line printed that is not blank.
func (r *Run) LatestLine() string {
	if r.process == nil {
		return ""
	}
	return r.process.LatestLine()
}
