package checks

import (
	"cmp"
	"slices"

	"marker-watch-mcp/watcher"
	"marker-watch-mcp/watcher/discover"
)

// maxReasons is how many reasons for steps that were not checked one answer gives. The next answer gives more.
const maxReasons = 4

// unshown returns the failures with introduced errors that an agent has not been shown, with only those.
// It takes them for shown from now on.
func (a *agent) unshown(results []Result) (news []Result) {
	for _, result := range results {
		if !result.hasFindings() {
			continue
		}
		result.Findings = slices.DeleteFunc(slices.Clone(result.Findings), func(f watcher.Finding) bool {
			return f.Preexisting || !f.IsError()
		})
		shown := cmp.Or(a.shown[result.Name], &baseline{})
		a.shown[result.Name] = &baseline{
			findings: withoutDetails(result.Findings), unexplained: result.unexplained, crash: result.crash,
		}
		result.Findings = onlyUnmatched(result.Findings, shown.findings)
		result.Errors = len(result.Findings)
		result.Warnings = 0
		isNewText := result.unexplained != 0 && result.unexplained != shown.unexplained
		isNewCrash := result.crash != "" && result.crash != shown.crash
		if result.hasIntroducedErrors() && (result.Errors > 0 || isNewText || isNewCrash) {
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
	one := c.use(question)
	var allFixed []watcher.Finding
	for _, result := range answer.Results {
		if !result.hasFindings() {
			continue
		}
		key := checkKey{root, result.Name}
		before, wasTold := one.told[key]
		from, _ := c.baselineOf(one, key)
		lost := one.noteLostTests(key, from, result)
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
	one.agentOf(question, root).unshown(answer.Results)
	if question.Conversation != ShellConversation && !question.occasion.isOfHook() {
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
	lacksBaseline := slices.ContainsFunc(answer.Results, func(r Result) bool {
		return r.Verdict == Failed && !r.hasBaseline
	})
	answer.MayBeOld = lacksBaseline && !c.knowsOfNoBaseline
	c.knowsOfNoBaseline = c.knowsOfNoBaseline || lacksBaseline
}

func onlyUnmatched(some, others []watcher.Finding) (kept []watcher.Finding) {
	for i, isUnmatched := range watcher.Unmatched(some, others) {
		if isUnmatched {
			kept = append(kept, some[i])
		}
	}
	return kept
}
