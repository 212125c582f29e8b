package checks

import (
	"slices"
	"sync"

	"marker-watch-mcp/watcher"
)

// maxConversations bounds the askers whose last answer is remembered. The one that asked longest ago goes.
const maxConversations = 256

// conversations remembers what each asker was last told.
type conversations struct {
	mu  sync.Mutex
	all []*conversation // the latest asker last
}

type conversation struct {
	name string
	told map[string][]watcher.Finding // by check
}

func (c *conversations) take(name string) *conversation {
	at := slices.IndexFunc(c.all, func(other *conversation) bool { return other.name == name })
	if at < 0 {
		return &conversation{name: name, told: map[string][]watcher.Finding{}}
	}
	found := c.all[at]
	c.all = slices.Delete(c.all, at, at+1)
	return found
}

func (c *conversations) end(name string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.take(name)
}

func (c *conversations) forgetCheck(check string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, asker := range c.all {
		delete(asker.told, check)
	}
}

// compare marks the findings that are new to an asker, counts those that it was told of and that
// have gone, and remembers the results. A watcher's first answer is compared with its previous build.
func (c *conversations) compare(name string, results []Result) (fixed int, firstLook bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	asker := c.take(name)
	c.all = append(c.all[max(0, len(c.all)+1-maxConversations):], asker)
	var gone []watcher.Finding
	for _, result := range results {
		if !result.hasFindings() {
			continue
		}
		before, known := asker.told[result.Name]
		// What a partial build did not revisit still stands, whether or not it is listed.
		standing := slices.Clone(result.Findings)
		for i, unlisted := range watcher.Unmatched(result.unrevisited, result.Findings) {
			if unlisted {
				standing = append(standing, result.unrevisited[i])
			}
		}
		asker.told[result.Name], firstLook = standing, firstLook || !known
		if !known && result.Build.Run == nil {
			fixed += result.fixed
			continue
		}
		for i, isNew := range watcher.Unmatched(result.Findings, before) {
			result.Findings[i].New = isNew && known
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
