package checks

import (
	"context"
	"fmt"
	"slices"
	"time"

	"marker-watch-mcp/markers"
	"marker-watch-mcp/watcher/discover"
	"marker-watch-mcp/watcher/environ"
	"marker-watch-mcp/watcher/inputs"
)

// meetWait is how long the start of a conversation may be held up by a look at the files.
const meetWait = time.Second

// Meet notes that a conversation began at a time, unless it is known, and takes for its baseline what is already
// known of the files, or is about to be from a watcher's build. It starts nothing.
func (p *Project) Meet(asker Question, began time.Time) {
	// An edit that follows at once could otherwise seem to be from before.
	defer func() { time.Sleep(time.Until(began.Add(inputs.ClockLag))) }()
	var wasAsked bool
	p.call(func() { wasAsked = len(p.checks) > 0 })
	if p.conversations.begin(asker, began) && wasAsked {
		_, _ = p.askPassively(context.Background(), asker, meetWait) // the next question reports any fault
	}
}

// askPassively returns what is known after one look, or else after a time.
func (p *Project) askPassively(ctx context.Context, asker Question, wait time.Duration) (Answer, error) {
	q, err := p.newInquiry(Question{Conversation: asker.Conversation, Env: asker.Env, Passive: true})
	if err != nil {
		return Answer{}, err
	}
	return p.await(ctx, q, wait)
}

// Begin is Meet, and also starts the checks for a baseline. It returns the tests that it did not start.
func (p *Project) Begin(question Question) (notStarted []discover.NotChecked) {
	p.Meet(question, time.Now())
	q, err := p.newInquiry(Question{Conversation: question.Conversation, Env: question.Env, fromHook: true})
	if err != nil {
		return nil // the next question reports it
	}
	for _, d := range q.asked {
		if d.spec.Reason == "" && mayHarmDatabase(d.spec, question.Env) {
			notStarted = append(notStarted, heldBack(d.spec, question.Env))
		}
	}
	_, _ = p.await(context.Background(), q, 0)
	return notStarted
}

// mayHarmDatabase reports whether a check is found tests, in an environment that holds a database's address.
func mayHarmDatabase(spec discover.Spec, env environ.Env) bool {
	return spec.Kind == "test" && env.Database() != ""
}

func heldBack(spec discover.Spec, env environ.Env) discover.NotChecked {
	const why = "%s holds a database's address, and tests may empty that database, so no hook starts them. " +
		"To allow it, name the command in %s; `marker-watch-mcp checks --save` writes that file."
	return discover.NotChecked{What: spec.Run.Line, Why: fmt.Sprintf(why, env.Database(), discover.FileName)}
}

// AfterEdit asks the eager checks, and reports whether the answer has errors that the conversation
// introduced and has not been shown. It lists only those. Failures stay for the next asker too.
func (p *Project) AfterEdit(ctx context.Context, question Question) (answer Answer, tell bool, err error) {
	question.onlyEager = true
	question.fromHook = true
	if answer, err = p.ask(ctx, question); err != nil {
		return answer, false, err
	}
	news := p.conversations.unshown(question, p.root, answer.Results)
	if len(news) == 0 {
		return answer, false, nil
	}
	return joinResults(news, true), true, nil
}

// A StopDecision is what to do with an agent that is about to stop.
type StopDecision struct {
	// SendBack is for errors that the conversation introduced, once for the same files, and once for a lost test.
	SendBack bool
	// Unchanged says that the conversation has changed nothing. Then nothing is run.
	Unchanged bool
}

// BeforeStop gets a whole verdict, and says whether to send the agent back.
func (p *Project) BeforeStop(ctx context.Context, question Question) (Answer, StopDecision, error) {
	if p.isUnchanged(ctx, question) {
		return Answer{Verdict: Unknown}, StopDecision{Unchanged: true}, nil
	}
	question.needsRun = true
	question.fromHook = true
	answer, err := p.Check(ctx, question)
	if err != nil {
		return answer, StopDecision{}, err
	}
	isToBlame := slices.ContainsFunc(answer.Results, func(r Result) bool {
		lastFailed := r.Verdict == Stale && r.Outcome == markers.Failure
		return lastFailed || (r.Verdict == Failed && r.introduced > 0)
	})
	hasLostTest := p.conversations.sendBackForLost(question, answer.LostTests)
	sendBack := (isToBlame && p.conversations.sendBack(question, p.root, answer.LastEdit)) || hasLostTest
	return answer, StopDecision{SendBack: sendBack}, nil
}

// isUnchanged reports whether no source has changed since the conversation began. It is false if it cannot be sure.
func (p *Project) isUnchanged(ctx context.Context, question Question) bool {
	began := p.Began(question)
	if began.IsZero() {
		return false
	}
	known, err := p.askPassively(ctx, question, meetWait)
	wasLookedAt := err == nil && (len(known.Results) == 0 || !known.LastEdit.IsZero())
	return wasLookedAt && known.LastEdit.Before(began)
}

// Began is when the asker's conversation did, or zero if that is not known.
func (p *Project) Began(question Question) time.Time { return p.conversations.began(question) }

// EndConversation forgets what an asker was told.
func (p *Project) EndConversation(name string) { p.conversations.end(name) }
