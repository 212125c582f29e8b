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
	now := time.Now()
	q := request{
		wish:  wish{calledAt: now, lookAfter: now, paths: question.Paths},
		whole: question.Whole || question.Rerun, rerun: question.Rerun, deadline: now.Add(question.Timeout),
	}
	for ; ; q.rerun = false {
		all, listing, err := p.refresh()
		if err != nil {
			return Answer{}, err
		}
		r := &round{request: q}
		if r.checks, err = choose(all, listing, question); err != nil {
			return Answer{}, err
		}
		for _, c := range r.checks {
			if q.rerun && c.runner != nil {
				c.runner.forgetPasses()
			}
		}
		results, err := r.run(ctx)
		if err != nil && !errors.Is(err, errReplaced) {
			return Answer{}, err
		}
		if err != nil || r.waited.Load() && !p.stillLists(listing) {
			continue
		}
		// A check that passed early may have been overtaken while the others were awaited.
		if answer := join(results, false); r.waited.Load() && len(results) > 1 && answer.Verdict == verdict.Passed {
			q.lookAfter = lastEnd(results, q.lookAfter)
			continue
		}
		return p.deliver(results, question.Conversation, listing, len(results) < len(all)), nil
	}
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
		if (len(question.Checks) == 0 || slices.Contains(question.Checks, c.spec.Name)) && (c.spec.Eager || !question.OnlyEager) {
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

func (p *Project) deliver(results []Result, conversation string, listing *discover.Listing, leftOut bool) Answer {
	for _, result := range results {
		if result.deliver != nil {
			result.deliver()
		}
	}
	fixed, firstLook := p.conversations.compare(conversation, results)
	answer := join(results, leftOut || len(listing.Problems) > 0)
	answer.Fixed, answer.FirstLook, answer.Problems = fixed, firstLook, listing.Problems
	return answer
}
