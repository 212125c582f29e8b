package checks

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"marker-watch-mcp/watcher"
	"marker-watch-mcp/watcher/discover"
	"marker-watch-mcp/watcher/runners"
)

// ShellConversation names the asker that every plain `check` is. It lasts as long as the project.
const ShellConversation = "shell"

const (
	// maxConversations bounds the askers that are remembered. The one that asked longest ago goes, with its baselines.
	maxConversations = 256
	// maxReasons is how many reasons for steps that were not checked one answer gives. The next answer gives more.
	maxReasons = 4
)

// conversations remembers, for all the trees of a server, what each asker began with and was last told.
type conversations struct {
	mu  sync.Mutex
	all *simplelru.LRU[asker, *conversation]
}

// An asker is a conversation in one environment, since nothing may reach it from a run in another.
type asker struct {
	name string
	env  uint64
}

// A checkKey is one check of one tree.
type checkKey struct{ root, name string }

type conversation struct {
	began time.Time // zero if it is not known
	// baselines hold the first that each check's name got under the root "" too, for trees that come later.
	baselines map[checkKey]*baseline
	told      map[checkKey][]watcher.Finding
	shown     map[checkKey]*baseline // by the hook after an edit
	// tests holds the last outcomes of those that have failed, or ended otherwise than in the baseline.
	tests    map[checkKey]map[string]runners.Outcome
	sentBack map[string]time.Time // by root: the last edit at that time
	// sentBackFor holds the lost tests of the last hook before a stop that had any.
	sentBackFor map[string]bool
	// explained holds the steps of the last answer whose reason it has had.
	explained map[string]bool
}

func newConversations() *conversations {
	all, _ := simplelru.NewLRU[asker, *conversation](maxConversations, nil) // it refuses only a size of 0
	return &conversations{all: all}
}

// use returns an asker's record, which it makes if need be. Hold the lock.
func (c *conversations) use(question Question) (found *conversation, isNew bool) {
	who := asker{question.Conversation, question.Env.Key()}
	if known, isKnown := c.all.Get(who); isKnown {
		return known, false
	}
	found = &conversation{
		baselines: map[checkKey]*baseline{},
		told:      map[checkKey][]watcher.Finding{},
		shown:     map[checkKey]*baseline{},
		tests:     map[checkKey]map[string]runners.Outcome{},
		sentBack:  map[string]time.Time{},
	}
	isNew = true
	for _, other := range c.all.Keys() {
		if elsewhere, _ := c.all.Peek(other); other.name == who.name {
			found.began = elsewhere.began
			isNew = false
		}
	}
	c.all.Add(who, found)
	return found, isNew
}

// begin reports whether the conversation is new. One that has asked already keeps its beginning, known or not.
func (c *conversations) begin(question Question, at time.Time) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	found, isNew := c.use(question)
	if isNew {
		found.began = at
	}
	return isNew
}

func (c *conversations) began(question Question) time.Time {
	c.mu.Lock()
	defer c.mu.Unlock()
	found, _ := c.use(question)
	return found.began
}

func (c *conversations) end(name string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, who := range c.all.Keys() {
		if who.name == name {
			c.all.Remove(who)
		}
	}
}

func (c *conversations) forget(gone func(checkKey) bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, one := range c.all.Values() {
		maps.DeleteFunc(one.baselines, func(key checkKey, _ *baseline) bool { return gone(key) })
		maps.DeleteFunc(one.shown, func(key checkKey, _ *baseline) bool { return gone(key) })
		maps.DeleteFunc(one.told, func(key checkKey, _ []watcher.Finding) bool { return gone(key) })
		maps.DeleteFunc(one.tests, func(key checkKey, _ map[string]runners.Outcome) bool { return gone(key) })
		maps.DeleteFunc(one.sentBack, func(root string, _ time.Time) bool { return gone(checkKey{root: root}) })
	}
}

// offer gives a result as a baseline to the conversations that began with the files as it saw them.
func (c *conversations) offer(key checkKey, env uint64, result Result) {
	if !result.canBeBaseline() {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	offered := sync.OnceValue(func() *baseline { return baselineOf(result) })
	anyTree := checkKey{name: key.name}
	for _, who := range c.all.Keys() {
		one, _ := c.all.Peek(who)
		if who.env != env || one.baselines[key] != nil || !result.lastEdit.Before(one.began) {
			continue
		}
		one.baselines[key] = offered()
		if one.baselines[anyTree] == nil {
			one.baselines[anyTree] = offered()
		}
	}
}

// baselineOf gives a tree without one, such as a worktree made since, that of the tree in which the conversation began.
func (c *conversation) baselineOf(key checkKey) *baseline {
	return cmp.Or(c.baselines[key], c.baselines[checkKey{name: key.name}])
}

// excuse weighs a result against an asker's baseline.
func (c *conversations) excuse(question Question, key checkKey, result *Result) {
	c.mu.Lock()
	defer c.mu.Unlock()
	one, _ := c.use(question)
	one.baselineOf(key).excuse(result)
	result.isAllNews = !slices.Contains(watcher.Unmatched(result.Findings, one.told[key]), false)
}

// sendBack reports whether the asker has not yet been sent back with the files as they are.
func (c *conversations) sendBack(question Question, root string, lastEdit time.Time) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	one, _ := c.use(question)
	before, wasSentBack := one.sentBack[root]
	one.sentBack[root] = lastEdit
	return !wasSentBack || lastEdit.After(before)
}

// unshown returns the failures with introduced errors that the asker has not been shown, with only those.
func (c *conversations) unshown(question Question, root string, results []Result) (news []Result) {
	c.mu.Lock()
	defer c.mu.Unlock()
	one, _ := c.use(question)
	for _, result := range results {
		if !result.hasFindings() {
			continue
		}
		key := checkKey{root, result.Name}
		result.Findings = slices.DeleteFunc(slices.Clone(result.Findings), func(f watcher.Finding) bool {
			return f.Preexisting || !isError(f)
		})
		shown := one.shown[key]
		if shown == nil {
			shown = &baseline{}
		}
		one.shown[key] = baselineOf(result)
		result.Findings = onlyUnmatched(result.Findings, shown.findings)
		result.Errors = len(result.Findings)
		result.Warnings = 0
		isNewText := result.unexplained != 0 && result.unexplained != shown.unexplained
		if result.Verdict == Failed && result.introduced > 0 && (result.Errors > 0 || isNewText) {
			result.introduced = max(1, result.Errors)
			news = append(news, result)
		}
	}
	return news
}

// compare marks the findings that are new to an asker, counts those that it was told of and that
// have gone, and remembers the answer. A watcher's first answer is compared with its previous build.
func (c *conversations) compare(question Question, root string, answer *Answer) {
	c.mu.Lock()
	defer c.mu.Unlock()
	one, _ := c.use(question)
	var allFixed []watcher.Finding
	for _, result := range answer.Results {
		if !result.hasFindings() {
			continue
		}
		key := checkKey{root, result.Name}
		before, wasTold := one.told[key]
		lost := one.noteLostTests(key, result)
		answer.LostTests = append(answer.LostTests, lost...)
		// What a partial build did not revisit still stands, whether or not it is listed.
		standing := slices.Concat(result.Findings, onlyUnmatched(result.unrevisited, result.Findings))
		fixed, unrevisited := result.sortOut(onlyUnmatched(before, standing), lost)
		one.told[key] = withoutDetails(slices.Concat(standing, unrevisited))
		answer.FirstLook = answer.FirstLook || !wasTold
		if !wasTold && result.run == nil {
			answer.Fixed += result.fixed
			continue
		}
		for i, isUntold := range watcher.Unmatched(result.Findings, before) {
			isIntroduced := result.hasBaseline && !result.Findings[i].Preexisting
			result.Findings[i].New = isUntold && (wasTold || isIntroduced)
		}
		allFixed = append(allFixed, onlyUnmatched(fixed, allFixed)...)
	}
	answer.Fixed += len(allFixed)
	sortLostTests(answer.LostTests)
	answer.Partial = answer.Partial || (answer.Verdict == Passed && answer.mayHideFailure())
	answer.listFindings()
	if question.Conversation != ShellConversation {
		one.explainOnce(answer)
	}
}

// explainOnce keeps only the reasons that the conversation has not had, and puts those steps first.
func (c *conversation) explainOnce(answer *Answer) {
	explained := map[string]bool{}
	var first, rest []discover.NotChecked
	for _, step := range answer.NotChecked {
		if !c.explained[step.What] && len(first) < maxReasons {
			explained[step.What] = true
			first = append(first, step)
			continue
		}
		explained[step.What] = c.explained[step.What]
		step.Why = ""
		rest = append(rest, step)
	}
	c.explained = explained
	answer.NotChecked = slices.Concat(first, rest)
}

func onlyUnmatched(some, others []watcher.Finding) (kept []watcher.Finding) {
	for i, isUnmatched := range watcher.Unmatched(some, others) {
		if isUnmatched {
			kept = append(kept, some[i])
		}
	}
	return kept
}
