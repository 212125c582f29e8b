package checks

import (
	"context"
	"time"

	"marker-watch-mcp/watcher/discover"
	"marker-watch-mcp/watcher/environ"
	"marker-watch-mcp/watcher/inputs"
	"marker-watch-mcp/watcher/internal/git"
)

// meetWait is how long an asker's first sight may be held up by git, and then by a look at the files.
const meetWait = time.Second

// Meet notes that an asker came at a time, unless it is known. It starts no check.
func (p *Project) Meet(asker Question, came time.Time) { p.meetAndLook(asker, beginning{at: came}) }

// meetAndLook takes for a new asker's baseline what is known of the files, or is about to be from a watcher's build.
func (p *Project) meetAndLook(asker Question, began beginning) (met *tree, isFirst bool) {
	met, isFirst = p.meet(asker, began)
	if !isFirst {
		return met, false
	}
	var wasAsked bool
	p.call(func() { wasAsked = len(p.checks) > 0 })
	if wasAsked && (met.isClean(meetWait) || began.isNew) {
		p.askPassively(context.Background(), asker, meetWait)
	}
	// An edit that follows at once could otherwise seem to be from before.
	time.Sleep(time.Until(began.at.Add(inputs.ClockLag)))
	return met, true
}

// meet has git asked about the tree, once for each conversation.
func (p *Project) meet(asker Question, began beginning) (met *tree, isFirst bool) {
	met, isFirst = p.conversations.meet(asker, p.root, began)
	if !isFirst {
		return met, false
	}
	isAsking := discover.Checkout(p.root) != "" && p.call(func() {
		p.helpers.Go(func() {
			head := git.HeadOf(p.looks, p.root)
			p.conversations.noteHead(met, head, time.Now())
		})
	})
	if !isAsking {
		p.conversations.noteHead(met, git.Head{}, time.Now())
	}
	return met, true
}

// isClean waits for git's answer, but no longer than a time.
func (t *tree) isClean(wait time.Duration) bool {
	select {
	case <-t.known:
		return t.head.IsClean
	case <-time.After(wait):
		return false
	}
}

// askPassively returns after one look, or else after a time. What that finds serves as a baseline.
// The next question reports any fault.
func (p *Project) askPassively(ctx context.Context, asker Question, wait time.Duration) {
	q, err := p.newInquiry(Question{Conversation: asker.Conversation, Env: asker.Env, Passive: true})
	if err == nil {
		_, _ = p.await(ctx, q, wait)
	}
}

// shellAsker is a plain `check` in an environment.
func shellAsker(env environ.Env) Question { return Question{Conversation: ShellConversation, Env: env} }

// EndConversation forgets what an asker was told.
func (p *Project) EndConversation(name string) { p.conversations.end(name) }
