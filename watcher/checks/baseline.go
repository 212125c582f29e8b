package checks

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"marker-watch-mcp/watcher"
	"marker-watch-mcp/watcher/runners"
)

// A conversation that a hook calls new gets as its baseline the results for the files as they were then. Any other
// may be an old one that has come back, whose own errors are in the files. So it gets only results for a commit.

// A baseline is a check's whole result for the files as they were when a conversation began.
type baseline struct {
	findings []watcher.Finding
	// unexplained, crash and exitCode are the Result's.
	unexplained uint64
	crash       string
	exitCode    int
	tests       runners.Report
	// files are those that it was taken of. They tell a renamed file from another.
	files fileSet
	// definition is the Result's.
	definition string
}

// A fileSet says which files there are at one time.
type fileSet interface{ Has(path string) bool }

func (r Result) canBeBaseline() bool {
	isWhole := !r.Partial && !r.Unfinished && !r.isSomeTests
	return r.hasFindings() && isWhole && (r.Verdict == Passed || r.Verdict == Failed)
}

func baselineOf(r Result) *baseline {
	return &baseline{
		findings: withoutDetails(r.Findings), tests: r.report, files: r.files, definition: r.definition,
		unexplained: r.unexplained, crash: r.crash, exitCode: r.exitCode,
	}
}

// withoutDetails returns a copy that is cheap to keep.
func withoutDetails(findings []watcher.Finding) []watcher.Finding {
	findings = slices.Clone(findings)
	for i := range findings {
		findings[i].Detail = ""
	}
	return findings
}

// offer gives a result as a baseline to the conversations that began with the files as it saw them.
// The look that showed it to be true began at lookedAt.
func (c *conversations) offer(key checkKey, env uint64, result Result, lookedAt time.Time) {
	if !result.canBeBaseline() {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	offered := sync.OnceValue(func() *baseline { return baselineOf(result) })
	anyTree := checkKey{name: key.name}
	for _, one := range c.all.Values() {
		began := one.beginning
		if one.env != env || one.baselines[key] != nil || !result.lastEdit.Before(began.at) {
			continue
		}
		met := began.trees[key.root]
		isCommitted := met != nil && met.head.IsClean && !met.knownAt.After(lookedAt)
		if isCommitted {
			c.committed.Add(commitKey{met.head.Commit, key.name, env}, offered())
		}
		if isCommitted || began.isNew {
			one.baselines[key] = offered()
			one.baselines[anyTree] = cmp.Or(one.baselines[anyTree], offered())
		}
	}
}

// baselineOf returns a conversation's baseline, or nil. isExact says that it is of the files before any edit of the
// conversation's. A tree without one, such as a worktree made since, gets that of the tree in which the conversation
// began. Hold the lock.
func (c *conversations) baselineOf(one *conversation, key checkKey) (found *baseline, isExact bool) {
	began := one.beginning
	if own := one.baselines[key]; own != nil {
		return own, began.isNew
	}
	met := began.trees[key.root]
	if met == nil {
		return nil, false
	}
	isLikeHome := began.isNew && met.head.Commit == began.home.head.Commit
	if borrowed := one.baselines[checkKey{name: key.name}]; borrowed != nil {
		return borrowed, isLikeHome
	}
	found, _ = c.committed.Get(commitKey{began.home.head.Commit, key.name, one.env})
	return found, found != nil && isLikeHome && began.home.head.IsClean
}

// followRenaming gives a check with no baseline that of another name for the same definition. Hold the lock.
func (c *conversation) followRenaming(key checkKey, definition string) {
	if c.baselines[key] != nil || definition == "" {
		return
	}
	for other, found := range c.baselines {
		if other.root == key.root && found.definition == definition {
			c.baselines[key] = found
			return
		}
	}
}

// excuse weighs a result against an asker's baseline.
func (c *conversations) excuse(question Question, key checkKey, result *Result) {
	c.mu.Lock()
	defer c.mu.Unlock()
	one := c.use(question)
	one.followRenaming(key, result.definition)
	from, isExact := c.baselineOf(one, key)
	from.excuse(result)
	// Two failures with no diagnostic may be one, whose text varies.
	result.hasExactBaseline = isExact && (result.unexplained == 0 || from.unexplained == 0)
	result.isAllNews = !slices.Contains(watcher.Unmatched(result.Findings, one.told[key]), false)
}
