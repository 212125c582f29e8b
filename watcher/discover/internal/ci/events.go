package ci

import (
	"slices"
	"strings"
)

// maxBranches bounds the branches of one workflow for which conditions are worked out.
const maxBranches = 10

// eventsOf returns the runs of a workflow that count. A job or a step counts if its condition may hold in one of them.
func eventsOf(triggers value) (events []scope) {
	add := func(event, ref string) {
		if startsOn(triggers, event) {
			events = append(events, scope{"github.event_name": event, "github.ref": ref, "github.ref_type": "branch"})
		}
	}
	add("pull_request", "refs/pull/1/merge")
	branches := slices.DeleteFunc(triggers.at("push", "branches").names(), func(name string) bool {
		return strings.ContainsAny(name, "*!?[+")
	})
	for _, branch := range append([]string{"main", "master"}, branches[:min(len(branches), maxBranches)]...) {
		add("push", "refs/heads/"+branch)
	}
	// This event mostly serves labels and greetings, so it comes last.
	add("pull_request_target", "refs/heads/main")
	return events
}

// maxChain is GitHub's own limit for workflows that start one after another.
const maxChain = 3

// eventsAmong is eventsOf for a workflow that may also start when one of the others has run for new commits.
func eventsAmong(all []value, workflow value, depth int) []scope {
	events := eventsOf(workflow.at("on"))
	leaders := workflow.at("on", "workflow_run", "workflows").names()
	follows := depth < maxChain && slices.ContainsFunc(all, func(other value) bool {
		return slices.Contains(leaders, other.at("name").text) && len(eventsAmong(all, other, depth+1)) > 0
	})
	if !follows {
		return events
	}
	return append(events, scope{
		"github.event_name": "workflow_run", "github.ref": "refs/heads/main", "github.ref_type": "branch",
		"github.event.workflow_run.conclusion": "success",
	})
}

// startsOn reports whether a workflow runs for new commits, and not only for tags or labels.
func startsOn(triggers value, event string) bool {
	if triggers.line == 0 {
		// A file that names no event still shows what its jobs need.
		return true
	}
	if event == "pull_request" && slices.Contains(triggers.names(), "merge_group") {
		return true
	}
	filter := triggers.at(event)
	isForTags := (filter.has("tags") || filter.has("tags-ignore")) &&
		!filter.has("branches") && !filter.has("branches-ignore")
	isForCommits := !filter.has("types") || slices.Contains(filter.at("types").names(), "synchronize")
	return slices.Contains(triggers.names(), event) && !isForTags && isForCommits
}
