package ci

import (
	"slices"
	"strings"

	"marker-watch-mcp/results/lazy"
)

// isEnforced reports whether a job runs for new commits, and fails the pipeline if it fails.
func (g *gitLab) isEnforced(job value, file string) bool {
	only := refsOf(job.at("only"))
	isForCommits := func(ref string) bool { return !namesAny(ref, "tags schedules web triggers api pipelines") }
	isForOthers := len(only) > 0 && !slices.ContainsFunc(only, isForCommits)
	isExcepted := slices.Contains(refsOf(job.at("except")), "branches") && !slices.Contains(only, "merge_requests")
	if !isAutomatic(job) || isForOthers || isExcepted {
		return false
	}
	rules := g.flatten(job.at("rules"), file, 0)
	return len(rules) == 0 || mayRunFor("push", rules) || mayRunFor("merge_request_event", rules)
}

func refsOf(filter value) []string {
	if filter.fields != nil {
		return filter.at("refs").names()
	}
	return filter.names()
}

// mayRunFor reports whether some rules may run a job for an event. The first rule that holds decides.
func mayRunFor(event string, rules []value) bool {
	for _, rule := range rules {
		outcome := outcomeOf(rule.at("if").text, event)
		isSure := !isUnknown(outcome) && !rule.has("changes") && !rule.has("exists")
		switch {
		case isFalse(outcome):
		case isAutomatic(rule):
			return true
		case isSure:
			return false
		}
	}
	return false
}

func isAutomatic(part value) bool {
	return part.at("allow_failure").text != "true" && !namesAny(part.at("when").text, "never manual failure")
}

var gitLabVariable = lazy.Regexp(`\$\{?(\w+)\}?`)

// outcomeOf works a rule's condition out as one of GitHub's expressions, which it is but for its spelling.
func outcomeOf(condition, event string) string {
	condition = strings.ReplaceAll(gitLabVariable().ReplaceAllString(condition, "$1"), `"`, "'")
	switch {
	case condition == "":
		return "true"
	case strings.HasPrefix(condition, "CI_COMMIT_TAG =~") && !strings.Contains(condition, "||"):
		return "false"
	}
	return scope{"ci_pipeline_source": event, "ci_commit_tag": ""}.evaluate(condition)
}
