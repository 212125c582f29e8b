package checks

import (
	"maps"
	"slices"
	"sync"
	"time"

	"marker-watch-mcp/watcher"
	"marker-watch-mcp/watcher/verdict"
)

// ShellConversation names the asker that every plain `check` is. It lasts as long as the project.
const ShellConversation = "shell"

// maxConversations bounds the askers that are remembered. The one that asked longest ago goes, with its baselines.
const maxConversations = 256

// conversations remembers, for all the trees of a server, what each asker began with and was last told.
type conversations struct {
	mu  sync.Mutex
	all []*conversation // the latest asker last
}

// A checkKey is one check of one tree.
type checkKey struct{ root, name string }

type conversation struct {
	name  string
	began time.Time // zero if it is not known
	// baselines hold the first that each check's name got under the root "" too, for trees that come later.
	baselines map[checkKey]*baseline
	told      map[checkKey][]watcher.Finding
	shown     map[checkKey]*baseline // by the hook after an edit
	sentBack  map[string]time.Time   // by root: the last edit at that time
}

func (c *conversations) find(name string) int {
	return slices.IndexFunc(c.all, func(other *conversation) bool { return other.name == name })
}

// use returns an asker's record, which it makes if need be. Hold the lock.
func (c *conversations) use(name string) *conversation {
	asker := &conversation{
		name: name, baselines: map[checkKey]*baseline{}, told: map[checkKey][]watcher.Finding{},
		shown: map[checkKey]*baseline{}, sentBack: map[string]time.Time{},
	}
	if at := c.find(name); at >= 0 {
		asker = c.all[at]
		c.all = slices.Delete(c.all, at, at+1)
	} else if len(c.all) == maxConversations {
		c.all = slices.Delete(c.all, 0, 1)
	}
	c.all = append(c.all, asker)
	return asker
}

// begin reports whether the conversation is new. One that has asked already keeps its beginning, known or not.
func (c *conversations) begin(name string, at time.Time) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	isNew := c.find(name) < 0
	if asker := c.use(name); isNew {
		asker.began = at
	}
	return isNew
}

func (c *conversations) began(name string) time.Time {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.use(name).began
}

func (c *conversations) end(name string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if at := c.find(name); at >= 0 {
		c.all = slices.Delete(c.all, at, at+1)
	}
}

func (c *conversations) forget(gone func(checkKey) bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, asker := range c.all {
		maps.DeleteFunc(asker.baselines, func(key checkKey, _ *baseline) bool { return gone(key) })
		maps.DeleteFunc(asker.shown, func(key checkKey, _ *baseline) bool { return gone(key) })
		maps.DeleteFunc(asker.told, func(key checkKey, _ []watcher.Finding) bool { return gone(key) })
		maps.DeleteFunc(asker.sentBack, func(root string, _ time.Time) bool { return gone(checkKey{root: root}) })
	}
}

func (c *conversations) forgetTree(root string) {
	c.forget(func(key checkKey) bool { return key.root == root })
}

func (c *conversations) offer(key checkKey, result Result) {
	c.mu.Lock()
	defer c.mu.Unlock()
	var shared *baseline
	for _, asker := range c.all {
		if asker.baselines[key] != nil || !result.lastEdit.Before(asker.began) {
			continue
		}
		if shared == nil {
			shared = baselineOf(result)
		}
		anyTree := checkKey{name: key.name}
		if asker.baselines[key] = shared; asker.baselines[anyTree] == nil {
			asker.baselines[anyTree] = shared
		}
	}
}

func (c *conversations) lacksBaseline(name string, key checkKey) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	at := c.find(name)
	return at >= 0 && c.all[at].baselines[key] == nil
}

// excuse weighs a result against an asker's baseline. A tree without one, such as a
// worktree made since, takes that of the tree in which the conversation began.
func (c *conversations) excuse(name string, key checkKey, result *Result) {
	c.mu.Lock()
	defer c.mu.Unlock()
	asker := c.use(name)
	from := asker.baselines[key]
	if from == nil {
		from = asker.baselines[checkKey{name: key.name}]
	}
	from.excuse(result)
}

// sendBack reports whether the asker has not yet been sent back with the files as they are.
func (c *conversations) sendBack(name, root string, lastEdit time.Time) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	asker := c.use(name)
	before, known := asker.sentBack[root]
	asker.sentBack[root] = lastEdit
	return !known || lastEdit.After(before)
}

// unshown returns the failures with introduced errors that the asker has not been shown, with only those.
func (c *conversations) unshown(name, root string, results []Result) (news []Result) {
	c.mu.Lock()
	defer c.mu.Unlock()
	asker := c.use(name)
	for _, result := range results {
		if !result.hasFindings() {
			continue
		}
		key := checkKey{root, result.Name}
		result.Findings = slices.DeleteFunc(slices.Clone(result.Findings), func(f watcher.Finding) bool {
			return f.Preexisting || !isError(f)
		})
		shown := asker.shown[key]
		if asker.shown[key] = baselineOf(result); shown == nil {
			shown = &baseline{}
		}
		result.Findings, result.Warnings = onlyUnmatched(result.Findings, shown.findings), 0
		result.Errors = len(result.Findings)
		isNews := result.Errors > 0 || result.unexplained != shown.unexplained && result.unexplained != 0
		if result.Verdict == verdict.Failed && result.introduced > 0 && isNews {
			result.introduced = max(1, result.Errors)
			news = append(news, result)
		}
	}
	return news
}

// compare marks the findings that are new to an asker, counts those that it was told of and that
// have gone, and remembers the results. A watcher's first answer is compared with its previous build.
func (c *conversations) compare(name, root string, results []Result) (fixed int, firstLook bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	asker := c.use(name)
	var gone []watcher.Finding
	for _, result := range results {
		if !result.hasFindings() {
			continue
		}
		key := checkKey{root, result.Name}
		before, known := asker.told[key]
		// What a partial build did not revisit still stands, whether or not it is listed.
		standing := slices.Concat(result.Findings, onlyUnmatched(result.unrevisited, result.Findings))
		asker.told[key], firstLook = standing, firstLook || !known
		if !known && result.Build.Run == nil {
			fixed += result.fixed
			continue
		}
		for i, isNew := range watcher.Unmatched(result.Findings, before) {
			result.Findings[i].New = isNew && (known || result.hasBaseline && !result.Findings[i].Preexisting)
		}
		if result.showsFixes {
			gone = append(gone, onlyUnmatched(onlyUnmatched(before, standing), gone)...)
		}
	}
	return fixed + len(gone), firstLook
}

func onlyUnmatched(some, others []watcher.Finding) (kept []watcher.Finding) {
	for i, unmatched := range watcher.Unmatched(some, others) {
		if unmatched {
			kept = append(kept, some[i])
		}
	}
	return kept
}
