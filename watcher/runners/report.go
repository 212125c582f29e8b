package runners

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"marker-watch-mcp/watcher/disk"
	"marker-watch-mcp/watcher/runners/internal/wire"
)

// An Outcome is how a test ended.
type Outcome = wire.Outcome

// The outcomes. A test that is expected to fail, or is still to be written, counts as skipped.
const (
	Passed  = wire.Passed
	Failed  = wire.Failed
	Skipped = wire.Skipped
)

// Counts says how many tests ended in each way.
type Counts struct {
	Passed  int `json:"passed"`
	Failed  int `json:"failed"`
	Skipped int `json:"skipped"`
}

// A Failure is a test that failed, or an error outside any test.
type Failure struct {
	// ID is FILE::suite > name, and Test is the last part of that. Both are empty for an error outside any test, such
	// as a file that cannot be loaded or a worker that crashed. The failures of a suite that runs inside one test
	// share its ID, and have their own names as Test.
	ID, Test string
	// TestFile is the file or folder of the tests concerned, from the root. Request.Only takes it. It may be empty.
	TestFile string
	// File and Line are the innermost place of the error in the project's own code, or else TestFile and 0.
	File string
	Line int
	// Message is one line. Detail is the runner's whole account and what the test printed, with no colours.
	Message, Detail string
}

// A Report is what the runners of one command have told so far. Its slices are shared, and must not be changed.
type Report struct {
	// Runners names those that began. If it is empty, nothing was steered and the plain command ran.
	Runners []string
	// Selected says that a subset was asked for, and that every runner that began was held to it.
	Selected bool
	// Complete says that a runner began, that all which began have ended, and that all they said could be read.
	// The command may yet start another.
	Complete bool
	// Preview says that a runner ran only the tests that go first, since they share a process with the rest. The caller
	// must now run the command again with no Failed and Changed. That runner exits with a failure even if its tests
	// pass, so that no later step of the command takes them for all.
	Preview bool
	// Counts leaves out the tests that the selection left out.
	Counts Counts
	// Failures holds those that are ready to be told: their file has ended, or has had a second more.
	Failures []Failure
	// Running holds the ids of the tests under way, or their files where no more is known, longest first.
	Running []string
	// Unmatched holds the values of Only, as they were given, that have named no test and no error so far.
	Unmatched []string
	// Unfinished holds the files and folders whose tests were not all run, as after a crash or a failed import.
	Unfinished []string
	// Fix is a shell command, to be run in the root, that updates the snapshots that failed.
	Fix string
	// Cut has a sentence for each limit that was reached.
	Cut []string

	root  string
	tests []endedTest
	// skippedWhole holds the files and suites that were skipped with no word of their tests.
	skippedWhole []string
	// listsAll says that the run was whole, and that tests has every test that ended.
	listsAll bool
	scopes   []scope
}

type endedTest struct {
	id      string
	outcome Outcome
}

// A scope is the folder in which a runner began.
type scope struct {
	runner, folder string
}

// Outcomes returns the outcome of each test by its id. Of tests with one id, a failure wins, and then a pass.
func (r Report) Outcomes() map[string]Outcome {
	outcomes := make(map[string]Outcome, len(r.tests))
	for _, test := range r.tests {
		earlier := outcomes[test.id]
		if earlier == "" || earlier == Skipped || test.outcome == Failed {
			outcomes[test.id] = test.outcome
		}
	}
	return outcomes
}

// Gone returns those of some ids that the command no longer runs, because they were deleted, renamed or deselected.
// Only a whole and complete run shows that. If the command failed, it may have stopped before a second runner, so
// then a test is gone only if its file is gone or has other tests.
func (r Report) Gone(ids []string, commandPassed bool) []string {
	if !r.Complete || !r.listsAll {
		return nil
	}
	outcomes := r.Outcomes()
	filesSeen := map[string]bool{}
	for id := range outcomes {
		file, _ := wire.Split(id)
		filesSeen[file] = true
	}
	unfinished := wire.NewSet(r.Unfinished)
	var gone []string
	for _, id := range ids {
		file, _ := wire.Split(id)
		if outcomes[id] != "" || unfinished.Selects(file, "") {
			continue
		}
		if filesSeen[file] || (commandPassed && r.covers(file)) || r.lacks(file) {
			gone = append(gone, id)
		}
	}
	return gone
}

// SkippedWhole returns those of some ids whose file or suite was skipped as a whole.
func (r Report) SkippedWhole(ids []string) []string {
	skipped := wire.NewSet(r.skippedWhole)
	return slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return !skipped.Selects(wire.Split(id)) })
}

// covers reports whether a runner for the file began above it. None does where turbo replays a package from its cache.
func (r Report) covers(file string) bool {
	runners := languageOf(file).programs
	return slices.ContainsFunc(r.scopes, func(s scope) bool {
		isAbove := s.folder == "." || disk.Contains(s.folder, file)
		return isAbove && slices.Contains(runners, s.runner)
	})
}

func (r Report) lacks(file string) bool {
	_, err := os.Lstat(filepath.Join(r.root, file))
	return errors.Is(err, fs.ErrNotExist)
}
