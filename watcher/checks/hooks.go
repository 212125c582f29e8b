package checks

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"marker-watch-mcp/watcher"
	"marker-watch-mcp/watcher/discover"
	"marker-watch-mcp/watcher/environ"
)

// A Hook is what a client tells its hook about the agent.
type Hook struct {
	// Agent names a subagent, and is "" for the main one.
	Agent string `json:"agent,omitempty" unlisted:"yes"`
	// Edited holds the files that it has just edited, as absolute paths without symlinks.
	Edited []string `json:"edited,omitempty" unlisted:"yes"`
	// IsContinuing says that some hook has sent it back since the person last spoke.
	IsContinuing bool `json:"isContinuing,omitempty" unlisted:"yes"`
	// HasWorkingAgents and HasWorkingCommands say what it has left running in the background.
	HasWorkingAgents   bool `json:"hasWorkingAgents,omitempty" unlisted:"yes"`
	HasWorkingCommands bool `json:"hasWorkingCommands,omitempty" unlisted:"yes"`
}

// Begin starts the checks for a baseline, unless the conversation is an old one that can have no use for them.
// The person is told of the tests that it may not start.
func (p *Project) Begin(question Question, isNew bool) (Answer, Advice) {
	question = Question{Conversation: question.Conversation, Env: question.Env, occasion: atBeginning}
	began := beginning{at: time.Now(), isNew: isNew, wasAnnounced: true}
	q, err := p.newInquiry(question)
	if err == nil {
		began.noteListing(q.listing)
	} else if isNew {
		began.problems = []string{err.Error()}
	}
	met, isFirst := p.meetAndLook(question, began)
	answer := Answer{Verdict: Pending}
	isClean := met.isClean(meetWait)
	hasUse := isNew || (isFirst && isClean)
	if err != nil || !hasUse {
		return answer, Advice{}
	}
	for _, d := range q.asked {
		if d.spec.Reason == "" && mayHarmDatabase(d.spec, question.Env) {
			answer.NotChecked = append(answer.NotChecked, heldBack(d.spec, question.Env))
		}
	}
	_, _ = p.await(context.Background(), q, 0)
	var advice Advice
	p.conversations.with(question, func(one *conversation) { advice = one.addNotChecked(advice, &answer) })
	return answer, advice
}

// noteListing keeps the checks that there are. A conversation that is not new may have broken a manifest itself.
func (b *beginning) noteListing(all *listing) {
	if b.isNew {
		b.problems = all.problems
	}
	b.listed = all.text()
	b.checks = map[string]string{}
	for _, d := range all.checks {
		b.checks[d.spec.Name] = firstSet(d.spec.Run, d.spec.Watch).Line
	}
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

// addNotChecked has the person told of each step that was left out, once in a conversation.
func (c *conversation) addNotChecked(advice Advice, answer *Answer) Advice {
	if advice.To == TheAgent {
		return advice
	}
	answer.NotChecked = slices.DeleteFunc(answer.NotChecked, func(step discover.NotChecked) bool {
		return c.userKnows[step.What]
	})
	if len(c.userKnows) > maxUserKnows {
		clear(c.userKnows)
	}
	for _, step := range answer.NotChecked {
		c.userKnows[step.What] = true
	}
	if advice.To == Nobody && len(answer.NotChecked) > 0 {
		return Advice{To: TheUser, Heading: LeftOutHeading}
	}
	return advice
}

// AfterEdit asks the eager checks. If they have errors that the conversation introduced and the agent has not
// been shown, the answer lists only those. Failures stay for the next asker too.
func (p *Project) AfterEdit(ctx context.Context, question Question) (Answer, Advice, error) {
	question.occasion = afterEdit
	p.nameEdits(question)
	answer, err := p.ask(ctx, question)
	if err != nil {
		return answer, Advice{}, err
	}
	var news []Result
	p.withAgent(question, func(_ *conversation, a *agent) {
		a.sawEdit = later(a.sawEdit, answer.LastEdit)
		news = a.unshown(answer.Results)
	})
	return tell(answer, news)
}

func tell(answer Answer, news []Result) (Answer, Advice, error) {
	if len(news) == 0 {
		return answer, Advice{}, nil
	}
	advice := Advice{To: TheAgent, Heading: failingHeading}
	if mayBeOld(news) {
		advice.Note = mayBeOldNote
	}
	return joinResults(news, true), advice, nil
}

// AfterCommand is AfterEdit for a tool that may have changed nothing, as most commands of a shell do.
func (p *Project) AfterCommand(ctx context.Context, question Question) (Answer, Advice, error) {
	p.nameEdits(question)
	if !p.hasUnseenEdit(ctx, question, func(a *agent) *time.Time { return &a.sawEdit }) {
		return Answer{Verdict: Pending}, Advice{}, nil
	}
	return p.AfterEdit(ctx, question)
}

// Later is AfterCommand for a hook that runs while the agent works on. It waits for all the eager checks,
// or until the next such hook or a stop takes its place.
func (p *Project) Later(ctx context.Context, question Question) (Answer, Advice, error) {
	if !p.hasUnseenEdit(ctx, question, func(a *agent) *time.Time { return &a.sawEditLater }) {
		return Answer{Verdict: Pending}, Advice{}, nil
	}
	ctx, end := context.WithCancel(ctx)
	defer end()
	p.withAgent(question, func(_ *conversation, a *agent) {
		a.endLater()
		a.endLater = end
	})
	question.occasion = inTheBackground
	answer, err := p.ask(ctx, question)
	var news []Result
	if err == nil {
		p.withAgent(question, func(_ *conversation, a *agent) { news = a.unshown(answer.Results) })
	}
	return tell(answer, news)
}

// withAgent does some work on the records of a question's asker. It may read the loop's state too.
func (p *Project) withAgent(question Question, work func(*conversation, *agent)) {
	p.call(func() {
		p.conversations.with(question, func(one *conversation) { work(one, one.agentOf(question, p.root)) })
	})
}

func (p *Project) nameEdits(question Question) {
	now := time.Now()
	p.call(func() {
		for _, path := range question.Hook.Edited {
			if fromRoot, err := filepath.Rel(p.root, path); err == nil {
				p.edits.name(fromRoot, authorOf(question), now)
			}
		}
	})
}

// hasUnseenEdit looks at the files, and moves one of an agent's marks past what it finds. It is true if it cannot tell.
func (p *Project) hasUnseenEdit(ctx context.Context, question Question, markOf func(*agent) *time.Time) bool {
	hasEdit := true
	if p.lookFor(ctx, question) {
		p.withAgent(question, func(_ *conversation, a *agent) {
			mark := markOf(a)
			hasEdit, _ = p.edits.changesSince(*mark, authorOf(question))
			*mark = later(*mark, p.edits.lastAt)
		})
	}
	return hasEdit
}

// lookFor has the files looked at, and reports whether that was done within the question's time.
func (p *Project) lookFor(ctx context.Context, question Question) bool {
	question.occasion = onlyLooking
	question.Passive = true
	question.Rerun = false
	answer, err := p.ask(ctx, question)
	return err == nil && answer.wasLookedAt
}

// BeforeStop waits for every check, and says whether to send the agent back. See decideStop.
func (p *Project) BeforeStop(ctx context.Context, question Question) (Answer, Advice, error) {
	question.occasion = beforeStop
	p.meet(question, beginning{at: time.Now()})
	p.withAgent(question, func(_ *conversation, a *agent) {
		a.endLater()
		a.sawEditLater = time.Now()
	})
	answer, isUnchanged, err := p.answerForStop(ctx, question)
	if err != nil || isUnchanged {
		return answer, Advice{}, err
	}
	var advice Advice
	p.withAgent(question, func(one *conversation, _ *agent) {
		advice = one.adviseStop(question, p.root, &p.edits, &answer)
	})
	return answer, advice, nil
}

// answerForStop takes checks that cannot be listed for one more manifest that cannot be read.
func (p *Project) answerForStop(ctx context.Context, question Question) (answer Answer, isUnchanged bool, err error) {
	deadline := time.Now().Add(question.Timeout)
	listed, unlisted := p.lister.list(question.Env)
	if unlisted != nil {
		return Answer{Verdict: Unknown, Problems: []string{unlisted.Error()}}, false, nil
	}
	if len(listed.checks) > 0 && p.isUnchanged(ctx, question, listed) {
		return Answer{Verdict: Unknown}, true, nil
	}
	question.Timeout = max(0, time.Until(deadline))
	answer, err = p.Check(ctx, question)
	return answer, false, err
}

// isUnchanged reports whether no source and no check has changed since a new conversation began.
// It is false if it cannot be sure.
func (p *Project) isUnchanged(ctx context.Context, question Question, now *listing) bool {
	var began beginning
	p.conversations.with(question, func(one *conversation) { began = *one.beginning })
	if !began.isNew || began.listed != now.text() {
		return false
	}
	// An edit that is known already spares the look.
	return !p.hasEditSince(began.at) && p.lookFor(ctx, question) && !p.hasEditSince(began.at)
}

// hasEditSince goes by the looks so far. It is true if the project is closed.
func (p *Project) hasEditSince(since time.Time) (hasEdit bool) {
	isOpen := p.call(func() {
		for _, c := range p.checks {
			hasEdit = hasEdit || !c.lastEdit().Before(since)
		}
	})
	return hasEdit || !isOpen
}

// adviseStop gathers the facts for decideStop, and keeps what it decides.
func (c *conversation) adviseStop(question Question, root string, edits *editLog, answer *Answer) Advice {
	began := c.beginning
	stopping := c.agentOf(question, root)
	by := authorOf(question)
	since := began.cleanSince(root)
	mayBeOwn, hasOthers := edits.changesSince(since, by)
	decided := decideStop(stopFacts{
		answer:         *answer,
		hook:           question.Hook,
		record:         stopping.stops,
		isNew:          began.isNew,
		expectsVerdict: len(began.checks) > 0 || !answer.HasNoChecks,
		removed:        began.removedChecks(question, root, answer),
		broken: slices.DeleteFunc(slices.Clone(answer.Problems), func(problem string) bool {
			return slices.Contains(began.problems, problem)
		}),
		// With no check, no look has covered the files.
		isOthersWork: hasOthers && !mayBeOwn && len(answer.Results) > 0,
		hasOwnError: slices.ContainsFunc(answer.Findings, func(f watcher.Finding) bool {
			return f.IsError() && !f.Preexisting && edits.wasNamedBy(f.File, by, since)
		}),
		userKnowsOfOld: c.userKnowsOfOld,
	})
	stopping.stops = decided.record
	c.userKnowsOfOld = c.userKnowsOfOld || decided.tellsOfOld
	return c.addNotChecked(decided.advice, answer)
}

// removedChecks describes those that there were at first, and whose names and commands are both gone.
func (b *beginning) removedChecks(question Question, root string, answer *Answer) (removed []string) {
	asksOnlySome := len(question.Checks)+len(question.Tests) > 0 || question.Quick
	if asksOnlySome || b.trees[root] != b.home || len(answer.Problems) > 0 {
		return nil
	}
	now := map[string]string{}
	for _, result := range answer.Results {
		now[result.Name] = result.Command
	}
	if b.checks == nil {
		b.checks = now
	}
	for _, name := range slices.Sorted(maps.Keys(b.checks)) {
		isLeft := func(r Result) bool { return r.Name == name || r.Command == b.checks[name] }
		if !slices.ContainsFunc(answer.Results, isLeft) {
			removed = append(removed, fmt.Sprintf("The check %s (%.100s) is gone.", name, b.checks[name]))
		}
	}
	return removed
}
