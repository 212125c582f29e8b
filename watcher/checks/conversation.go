package checks

import (
	"maps"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"marker-watch-mcp/watcher"
	"marker-watch-mcp/watcher/internal/git"
	"marker-watch-mcp/watcher/runners"
)

// ShellConversation names the asker that every plain `check` is. It lasts as long as the project.
const ShellConversation = "shell"

const (
	// maxConversations bounds the askers that are remembered. The one that asked longest ago goes, with its baselines.
	maxConversations = 256
	// maxAgents bounds the agents of one conversation, and maxCommitted the baselines of commits, in the same way.
	maxAgents    = 64
	maxCommitted = 256
	// maxUserKnows bounds the left-out steps that a person is told of only once. Past it, all are news again.
	maxUserKnows = 10_000
)

// conversations remembers, for all the trees of a server, what each asker began with and was last told.
type conversations struct {
	mu  sync.Mutex
	all *simplelru.LRU[asker, *conversation]
	// committed holds the results for trees with no uncommitted change.
	committed *simplelru.LRU[commitKey, *baseline]
}

// An asker is a conversation in one environment, since nothing may reach it from a run in another.
type asker struct {
	name string
	env  uint64
}

// A checkKey is one check of one tree.
type checkKey struct{ root, name string }

// A commitKey is one check of one commit, in one environment.
type commitKey struct {
	commit, name string
	env          uint64
}

// A beginning is how a conversation was first seen. All its environments share it.
type beginning struct {
	at time.Time
	// isNew says that a hook called it new. Any other may have made edits before.
	isNew bool
	// wasAnnounced says that a hook told of it then, new or not.
	wasAnnounced bool
	// problems are the manifests that could not be read then.
	problems []string
	// listed is the text of the checks' listing then, if a hook told of it.
	listed string
	// checks holds the commands of the first tree's checks by their names, from then or else from the first stop.
	checks map[string]string
	// agents are shared too, so that no change of the environment gives one a new count.
	agents *simplelru.LRU[agentKey, *agent]
	// trees are by their roots. home is the one in which it was first seen.
	trees map[string]*tree
	home  *tree
}

// A tree is what git said of a checkout when a conversation first came to it.
type tree struct {
	head git.Head
	// knownAt is zero until git has answered, and known is closed then.
	knownAt time.Time
	known   chan struct{}
}

type conversation struct {
	beginning *beginning
	env       uint64
	// baselines hold the first that each check's name got under the root "" too, for trees that come later.
	baselines map[checkKey]*baseline
	told      map[checkKey][]watcher.Finding
	// tests holds the last outcomes of those that have failed, or ended otherwise than in the baseline.
	tests map[checkKey]map[string]runners.Outcome
	// explained holds the steps of the last answer whose reason it has had.
	explained map[string]bool
	// knowsOfNoBaseline says that an answer has told it that its errors may be old.
	knowsOfNoBaseline bool
	// userKnows holds the left-out steps that the person has been told of. For userKnowsOfOld, see stopFacts.
	userKnows      map[string]bool
	userKnowsOfOld bool
}

// An agentKey is the main agent or a subagent, in one tree.
type agentKey struct{ root, name string }

// An agent is what the hooks of one have seen and said.
type agent struct {
	// shown holds the introduced errors that it has had, by check.
	shown map[string]*baseline
	// sawEdit is the last change that its hooks after a tool have seen, and sawEditLater the same for the late one.
	sawEdit      time.Time
	sawEditLater time.Time
	// endLater ends the late hook that is waiting, if one is.
	endLater func()
	stops    stopRecord
}

func newConversations() *conversations {
	return &conversations{
		all:       newLRU[asker, *conversation](maxConversations),
		committed: newLRU[commitKey, *baseline](maxCommitted),
	}
}

func newLRU[Key comparable, Value any](size int) *simplelru.LRU[Key, Value] {
	table, _ := simplelru.NewLRU[Key, Value](size, nil) // it refuses only a size of 0
	return table
}

// use returns an asker's record, which it makes if need be. Hold the lock.
func (c *conversations) use(question Question) *conversation {
	who := asker{question.Conversation, question.Env.Key()}
	if known, isKnown := c.all.Get(who); isKnown {
		return known
	}
	found := &conversation{
		beginning: &beginning{trees: map[string]*tree{}, agents: newLRU[agentKey, *agent](maxAgents)},
		env:       who.env,
		baselines: map[checkKey]*baseline{},
		told:      map[checkKey][]watcher.Finding{},
		tests:     map[checkKey]map[string]runners.Outcome{},
		userKnows: map[string]bool{},
	}
	for _, other := range c.all.Keys() {
		if elsewhere, _ := c.all.Peek(other); other.name == who.name {
			found.beginning = elsewhere.beginning
		}
	}
	c.all.Add(who, found)
	return found
}

// with does some work on an asker's record, under the lock.
func (c *conversations) with(question Question, work func(*conversation)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	work(c.use(question))
}

// meet returns an asker's tree. The first asker to come to it has to ask git, and call noteHead.
// A conversation that has been met keeps its beginning.
func (c *conversations) meet(question Question, root string, offered beginning) (met *tree, isFirst bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	began := c.use(question).beginning
	if known := began.trees[root]; known != nil {
		return known, false
	}
	met = &tree{known: make(chan struct{})}
	if began.home == nil {
		offered.trees = began.trees
		offered.agents = began.agents
		offered.home = met
		*began = offered
	}
	began.trees[root] = met
	return met, true
}

func (c *conversations) noteHead(met *tree, head git.Head, at time.Time) {
	c.mu.Lock()
	defer c.mu.Unlock()
	met.head = head
	met.knownAt = at
	close(met.known)
}

// agentOf returns the record of a question's agent, which it makes if need be.
func (c *conversation) agentOf(question Question, root string) *agent {
	key := agentKey{root, question.Hook.Agent}
	found, isKnown := c.beginning.agents.Get(key)
	if !isKnown {
		var since time.Time
		if c.beginning.wasAnnounced {
			since = c.beginning.at
		}
		found = &agent{shown: map[string]*baseline{}, sawEdit: since, sawEditLater: since, endLater: func() {}}
		c.beginning.agents.Add(key, found)
	}
	return found
}

// cleanSince is a time before which the conversation made no edit to a tree, unless it committed that. Hold the lock.
func (b *beginning) cleanSince(root string) time.Time {
	met := b.trees[root]
	if b.isNew || (met != nil && met.head.IsClean) {
		return b.at
	}
	return time.Time{}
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

// forget drops what is kept of some checks. The name "" stands for a tree itself.
func (c *conversations) forget(gone func(checkKey) bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, one := range c.all.Values() {
		maps.DeleteFunc(one.baselines, func(key checkKey, _ *baseline) bool { return gone(key) })
		maps.DeleteFunc(one.told, func(key checkKey, _ []watcher.Finding) bool { return gone(key) })
		maps.DeleteFunc(one.tests, func(key checkKey, _ map[string]runners.Outcome) bool { return gone(key) })
		maps.DeleteFunc(one.beginning.trees, func(root string, _ *tree) bool { return gone(checkKey{root: root}) })
	}
}
