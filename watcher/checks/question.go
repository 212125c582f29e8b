package checks

import (
	"context"
	"slices"
	"time"

	"marker-watch-mcp/watcher/environ"
	"marker-watch-mcp/watcher/inputs"
)

const (
	// grace is how long past its time limit a caller waits for the look that is under way.
	grace = 250 * time.Millisecond
	// maxBackground bounds the questions that go on with no caller. Past it the oldest is dropped, though not its runs.
	maxBackground = 8
	// backgroundWait is how long such a question goes on if it waits for no run.
	backgroundWait = time.Minute
	// maxWaits bounds the waits that are remembered. An older one counts as a time when nobody waited.
	maxWaits = 256
)

// A Question asks whether the files pass as they are now.
type Question struct {
	// Checks names those to ask, besides the ones that they need. Empty means all.
	Checks []string
	// Paths, if given, are a watcher's only inputs. A run checks everything.
	Paths []string
	// Tests names the only tests to run. Quick runs the eager checks and the tests that a change may concern.
	Tests   []string
	Quick   bool
	Timeout time.Duration
	// Rerun takes no remembered pass, no watcher's word and no tool's cache.
	Rerun bool
	// Passive only learns what is known already. It starts nothing and touches nothing.
	Passive bool
	// Conversation names the asker. Findings are new or fixed against the last answer that it got.
	Conversation string
	// Env is the asker's environment.
	Env environ.Env
	// Hook is set by hooks only.
	Hook Hook

	occasion occasion
}

// An occasion is why a question is put. All but the first are a hook's.
type occasion int

const (
	asked occasion = iota
	atBeginning
	afterEdit
	// inTheBackground is after an edit too, while the agent works on.
	inTheBackground
	beforeStop
	// onlyLooking asks no check.
	onlyLooking
)

func (o occasion) isOfHook() bool { return o != asked }

// isUrgent reports whether somebody needs the answer to go on.
func (o occasion) isUrgent() bool { return o == asked || o == beforeStop }

func (o occasion) wantsOnlyEager() bool { return o == afterEdit || o == inTheBackground }

func (o occasion) wantsEveryFailure() bool { return o == beforeStop || o == inTheBackground }

// An inquiry is a Question while it is being answered. It belongs to the loop.
type inquiry struct {
	question Question
	envKey   uint64
	calledAt time.Time
	deadline time.Time
	// reply takes the one reply. It is nil once the caller has gone, and the inquiry goes on in the background.
	reply chan reply

	listing *listing
	asked   []definition
	// wasLookedAt says that a look has begun since the call, and wasAdvanced that one has covered its checks.
	wasLookedAt bool
	wasAdvanced bool
	progress    map[string]*progress // by check
	sinceHead   sinceHead
}

// sinceHead holds the files that git shows as changed, where a check has had no whole run to go by.
type sinceHead struct {
	paths   []string
	isKnown bool
}

// waitsFor reports whether somebody who asked is waiting for a check, in a form that matches.
func (q *inquiry) waitsFor(name string, matches func(definition) bool) bool {
	isWaiting := q.reply != nil && q.isWaitedFor() && q.question.occasion.isUrgent()
	return isWaiting && slices.ContainsFunc(q.asked, func(d definition) bool {
		return d.spec.Name == name && q.progress[name].result.isOpen() && matches(d)
	})
}

type reply struct {
	answer Answer
	err    error
}

// progress is how far an inquiry has come with one check.
type progress struct {
	// tools are as they were for the definition whose text is toolsOf.
	tools          inputs.Tools
	toolsOf        string
	toolsWereNoted bool
	// joined is the run that it has waited for, and started counts those that it began.
	joined    *run
	started   int
	restarted bool
	renewals  int
	// needsProducts says that a check which needs this one is about to run, so a pass from before will not do
	// if another run has come since. needsNewProducts says that none from before will.
	needsProducts    bool
	needsNewProducts bool
	result           Result
}

// An interval's end is zero while it lasts.
type interval struct{ start, end time.Time }

// Check asks the checks side by side, and joins their results. A new failure is answered at
// once. Runs go on when it returns, for the next asker to find.
func (p *Project) Check(ctx context.Context, question Question) (Answer, error) {
	answer, err := p.ask(ctx, question)
	if err == nil {
		p.deliver(&answer, question)
	}
	return answer, err
}

// deliver notes that an asker is getting an answer.
func (p *Project) deliver(answer *Answer, question Question) {
	p.call(func() {
		for _, result := range answer.Results {
			if result.run != nil {
				result.run.delivered = true
				result.run.toldErrors = result.Errors
				result.run.toldEarly = result.Unfinished
			}
		}
	})
	p.conversations.compare(question, p.root, answer)
}

func (p *Project) ask(ctx context.Context, question Question) (Answer, error) {
	q, err := p.newInquiry(question)
	if err != nil {
		return Answer{}, err
	}
	// A result is a commit's baseline only if git has answered before it is looked at.
	met, _ := p.meet(question, beginning{at: q.calledAt})
	met.isClean(min(meetWait, question.Timeout))
	return p.await(ctx, q, grace)
}

func (p *Project) newInquiry(question Question) (*inquiry, error) {
	now := time.Now()
	q := &inquiry{
		question: question,
		envKey:   question.Env.Key(),
		calledAt: now,
		deadline: now.Add(question.Timeout),
		reply:    make(chan reply, 1),
		progress: map[string]*progress{},
	}
	all, err := p.lister.list(question.Env)
	if err != nil {
		return nil, err
	}
	return q, q.use(all)
}

func (q *inquiry) use(all *listing) (err error) {
	q.listing = all
	q.asked, err = all.choose(q.question)
	for _, d := range q.asked {
		if q.progress[d.spec.Name] == nil {
			q.progress[d.spec.Name] = &progress{result: Result{Verdict: Pending}}
		}
	}
	return err
}

// await returns when the inquiry is answered, or its time and a grace are up.
func (p *Project) await(ctx context.Context, q *inquiry, grace time.Duration) (Answer, error) {
	replies := q.reply
	overdue := time.After(time.Until(q.deadline) + grace)
	if !p.call(func() { p.admit(q) }) {
		return Answer{}, context.Canceled
	}
	select {
	case got := <-replies:
		return got.answer, got.err
	case <-overdue:
		p.call(func() { p.answer(q) })
	case <-ctx.Done():
		p.call(func() { p.send(q, reply{err: ctx.Err()}) })
	}
	got := <-replies
	return got.answer, got.err
}

func (p *Project) admit(q *inquiry) {
	if p.closing != "" {
		p.send(q, reply{err: context.Canceled})
		return
	}
	p.questions = append(p.questions, q)
	p.updateChecks(q.listing)
	if q.question.Rerun {
		for _, d := range q.asked {
			p.checks[d.spec.Name].forgetRuns()
		}
	}
	p.wantLook(time.Now())
}

// send lets the caller go, if it has not gone yet. The inquiry goes on, so that checks which wait for others start too.
func (p *Project) send(q *inquiry, sent reply) {
	if q.reply == nil {
		return
	}
	q.reply <- sent
	q.reply = nil
	q.deadline = time.Now().Add(backgroundWait)
	if q.isWaitedFor() {
		p.waits = append(p.waits[max(0, len(p.waits)+1-maxWaits):], interval{q.calledAt, time.Now()})
	}
	inBackground := slices.DeleteFunc(slices.Clone(p.questions), func(other *inquiry) bool { return other.reply != nil })
	if len(inBackground) > maxBackground {
		p.drop(inBackground[0])
	}
}

// isWaitedFor reports whether an inquiry's caller does nothing else while it waits.
func (q *inquiry) isWaitedFor() bool {
	return !q.question.Passive && q.question.Timeout > 0 && q.question.occasion != inTheBackground
}

func (p *Project) drop(q *inquiry) {
	p.turns.leave(q)
	p.questions = slices.DeleteFunc(p.questions, func(other *inquiry) bool { return other == q })
}

func (p *Project) fail(q *inquiry, err error) {
	p.drop(q)
	p.send(q, reply{err: err})
}

func (p *Project) failQuestions(err error) {
	for _, q := range slices.Clone(p.questions) {
		p.fail(q, err)
	}
}

// wasAwaited reports whether a caller was waiting at a change. An agent edits between its calls.
func (p *Project) wasAwaited(change inputs.Change) bool {
	for _, q := range p.questions {
		if q.reply != nil && q.isWaitedFor() && q.calledAt.Before(change.Latest) {
			return true
		}
	}
	return slices.ContainsFunc(p.waits, func(wait interval) bool {
		return wait.start.Before(change.Latest) && wait.end.After(change.Latest)
	})
}
