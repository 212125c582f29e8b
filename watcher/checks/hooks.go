package checks

import (
	"context"
	"slices"
	"time"

	"marker-watch-mcp/markers"
	"marker-watch-mcp/watcher"
	"marker-watch-mcp/watcher/verdict"
)

const (
	// maxBackground bounds the questions that go on with no asker. A further one would only join their runs.
	maxBackground = 8
	// backgroundWait bounds such a question, and noticeWait one that only waits for a watcher's build.
	backgroundWait, noticeWait = time.Hour, time.Minute
	// meetWait is how long the start of a conversation may be held up by a look at the files.
	meetWait = time.Second
)

// Meet notes that a conversation began at a time, unless it is known, and takes for its baseline what is already
// known of the files, or is about to be from a watcher's build. It starts nothing.
func (p *Project) Meet(conversation string, began time.Time) {
	if !p.conversations.begin(conversation, began) {
		return
	}
	p.mu.Lock()
	all := p.checks
	p.mu.Unlock()
	if len(all) == 0 {
		return
	}
	looked := make(chan struct{})
	go func() {
		for _, c := range all {
			p.offerAsBaseline(c, c.known(p.pool.lifetime, 0))
		}
		close(looked)
		for _, c := range all {
			if c.watch.running() != nil && p.conversations.lacksBaseline(conversation, p.keyOf(c)) {
				p.inBackground(func() { p.offerAsBaseline(c, c.known(p.pool.lifetime, noticeWait)) })
			}
		}
	}()
	select {
	case <-looked:
	case <-time.After(meetWait):
	}
}

// Begin is Meet, and also starts the checks for a baseline. It does not wait for them.
func (p *Project) Begin(conversation string) {
	p.Meet(conversation, time.Now())
	p.askInBackground(Question{Conversation: conversation})
}

func (p *Project) inBackground(work func()) {
	if p.background.Add(1) > maxBackground {
		p.background.Add(-1)
		return
	}
	go func() {
		defer p.background.Add(-1)
		work()
	}()
}

// askInBackground asks with no asker, so that checks which wait for others start too.
// Its results stay for the next asker.
func (p *Project) askInBackground(question Question) {
	question.Timeout, question.unattended = backgroundWait, true
	p.inBackground(func() { _, _ = p.ask(p.pool.lifetime, question, time.Now()) })
}

// AfterEdit asks the eager checks, and reports whether the answer has errors that the conversation
// introduced and has not been shown. It lists only those. Failures stay for the next asker too.
func (p *Project) AfterEdit(ctx context.Context, question Question) (answer Answer, tell bool, err error) {
	question.OnlyEager = true
	asked, err := p.ask(ctx, question, time.Now())
	if err != nil {
		return answer, false, err
	}
	if slices.ContainsFunc(asked.results, func(r Result) bool { return r.Verdict == verdict.Pending }) {
		p.askInBackground(question)
	}
	news := p.conversations.unshown(question.Conversation, p.Root(), asked.results)
	if len(news) == 0 {
		return asked.answer(), false, nil
	}
	return join(news, true), true, nil
}

// A Parting is what to do with an agent that is about to stop.
type Parting struct {
	// SendBack is for errors that the conversation introduced, once for the same files.
	SendBack bool
	// Unchanged says that the conversation has changed nothing. Then nothing is asked.
	Unchanged bool
}

// BeforeStop gets a whole verdict, and says whether to send the agent back.
func (p *Project) BeforeStop(ctx context.Context, question Question) (Answer, Parting, error) {
	now := time.Now()
	if began := p.conversations.began(question.Conversation); !began.IsZero() && p.unchangedSince(ctx, began, now) {
		return Answer{Verdict: verdict.Unknown}, Parting{Unchanged: true}, nil
	}
	question.NeedsRun = true
	asked, err := p.ask(ctx, question, now)
	if err != nil {
		return Answer{}, Parting{}, err
	}
	answer := p.deliver(asked, question.Conversation)
	blamed := slices.ContainsFunc(answer.Results, func(r Result) bool {
		return r.Verdict == verdict.Failed && r.introduced > 0 || r.Verdict == verdict.Stale && r.Outcome == markers.Failure
	})
	sendBack := blamed && p.conversations.sendBack(question.Conversation, p.Root(), answer.LastEdit)
	return answer, Parting{SendBack: sendBack}, nil
}

// unchangedSince is false whenever it cannot be sure. It starts nothing.
func (p *Project) unchangedSince(ctx context.Context, began, now time.Time) bool {
	all, _, err := p.refresh()
	return err == nil && !slices.ContainsFunc(all, func(c *check) bool {
		if c.runner != nil {
			edited, err := c.runner.lastEdit(now)
			return err != nil || !edited.Before(began)
		} else if w := c.watch.running(); w != nil {
			answer, err := w.Check(ctx, watcher.Question{Passive: true})
			return err != nil || !answer.LastEdit.Before(began)
		}
		return true
	})
}

// Began is when a conversation did, or zero if that is not known.
func (p *Project) Began(conversation string) time.Time { return p.conversations.began(conversation) }
