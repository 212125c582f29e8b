package checks

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"marker-watch-mcp/watcher/discover"
	"marker-watch-mcp/watcher/verdict"
)

// ErrNoSuchCheck is returned by Check for a name that no check has.
var ErrNoSuchCheck = errors.New("there is no check")

// Check asks the checks side by side, and joins their results. A failure is answered at
// once. Runs go on when it returns, for the next asker to find.
func (p *Project) Check(ctx context.Context, question Question) (Answer, error) {
	asked, err := p.ask(ctx, question, time.Now())
	if err != nil {
		return Answer{}, err
	}
	return p.deliver(asked, question.Conversation), nil
}

// asked is the results of one question, before anyone has been given them.
type asked struct {
	results []Result
	listing *discover.Listing
}

func (a asked) answer() Answer {
	leftOut := len(a.results) < len(a.listing.Checks) || len(a.listing.Problems) > 0 || len(a.listing.NotChecked) > 0
	answer := join(a.results, leftOut)
	answer.NotChecked = a.listing.NotChecked
	answer.Problems, answer.HasNoChecks = a.listing.Problems, len(a.listing.Checks) == 0
	return answer
}

func (p *Project) ask(ctx context.Context, question Question, now time.Time) (asked, error) {
	q := request{
		runRequest: runRequest{calledAt: now, lookAfter: now, paths: question.Paths, unattended: question.unattended},
		needsRun:   question.NeedsRun || question.Rerun, rerun: question.Rerun, deadline: now.Add(question.Timeout),
	}
	for rounds := 1; ; rounds, q.rerun = rounds+1, false {
		all, listing, err := p.refresh()
		if err != nil {
			return asked{}, err
		}
		r := &round{request: q, applyBaseline: func(c *check, result *Result) {
			p.offerAsBaseline(c, result)
			p.conversations.excuse(question.Conversation, p.keyOf(c), result)
		}}
		if r.checks, err = choose(all, listing, question); err != nil {
			return asked{}, err
		}
		for _, c := range r.checks {
			if q.rerun && c.runner != nil {
				c.runner.rerun()
			}
		}
		results, err := r.run(ctx)
		if err != nil && !errors.Is(err, errReplaced) {
			return asked{}, err
		}
		if err != nil || r.waited.Load() && !p.stillLists(listing) {
			continue
		}
		// A check that passed early may have been overtaken while the others were awaited.
		if r.waited.Load() && len(results) > 1 && !slices.ContainsFunc(results, decidesAnswer) {
			if q.lookAfter = lastEnd(results, q.lookAfter); rounds < maxRounds {
				continue
			}
			p.markPassesStale(results)
		}
		return asked{results, listing}, nil
	}
}

// maxRounds bounds how often one question goes round the checks, each of which changes another's inputs.
const maxRounds = 4

// markPassesStale makes stale the passes that never held all at once.
func (p *Project) markPassesStale(results []Result) {
	const hint = "The checks never passed all at once, since files kept changing. If they are being edited, call again. " +
		"If checks rewrite each other's inputs, add those to ignore, or order the checks with needs."
	p.pool.mu.Lock()
	var changed []string
	if path := p.pool.ledger.LastAltered(); path != "" {
		changed = append(changed, path)
	}
	p.pool.mu.Unlock()
	for i, r := range results {
		if r.Verdict == verdict.Passed {
			results[i] = Result{Name: r.Name, Command: r.Command, Verdict: verdict.Stale, Changed: changed, Hint: hint}
		}
	}
}

// decidesAnswer reports whether a result settles the answer, whatever the other checks would now say.
func decidesAnswer(r Result) bool {
	return r.Verdict != verdict.Passed && r.Verdict != verdict.Skipped && (r.Verdict != verdict.Failed || r.introduced > 0)
}

func (p *Project) stillLists(listing *discover.Listing) bool {
	_, now, err := p.refresh()
	return err == nil && now == listing
}

func lastEnd(results []Result, last time.Time) time.Time {
	for _, result := range results {
		if result.Build != nil {
			last = later(last, result.Build.End)
		}
	}
	return last
}

// choose returns the checks that a question names, and those that they need, in the project's order.
func choose(all []*check, listing *discover.Listing, question Question) ([]*check, error) {
	var names, wanted []string
	for _, c := range all {
		names = append(names, c.spec.Name)
		isNamed := len(question.Checks) == 0 || slices.Contains(question.Checks, c.spec.Name)
		if isNamed && (c.spec.Eager || !question.OnlyEager) {
			wanted = slices.Concat(wanted, []string{c.spec.Name}, needsOf(c.spec.Name, listing.Checks))
		}
	}
	for _, name := range question.Checks {
		if !slices.Contains(names, name) {
			return nil, fmt.Errorf("%w %.80q. The checks are: %s", ErrNoSuchCheck, name, strings.Join(names, ", "))
		}
	}
	return slices.DeleteFunc(slices.Clone(all), func(c *check) bool { return !slices.Contains(wanted, c.spec.Name) }), nil
}

func (p *Project) deliver(a asked, conversation string) Answer {
	for _, result := range a.results {
		if result.deliver != nil {
			result.deliver()
		}
	}
	fixed, firstLook := p.conversations.compare(conversation, p.Root(), a.results)
	answer := a.answer()
	answer.Fixed, answer.FirstLook = fixed, firstLook
	return answer
}
