package mcpapi

import (
	"slices"
	"sort"

	"marker-watch-mcp/mcpapi/internal/tool"
	"marker-watch-mcp/results/diagnostics"
	"marker-watch-mcp/watcher"
	"marker-watch-mcp/watcher/runners"
)

const (
	// leastGrouped is how many failures with one place and message are listed as one.
	leastGrouped = 4
	// leastDetailBytes is the least of a detail that is worth showing.
	leastDetailBytes = 160
)

// groupFailures lists once the failures of tests that have one place and message.
func groupFailures(findings []watcher.Finding) (listed []watcher.Finding) {
	type group struct {
		cause       watcher.Cause
		check       string
		preexisting bool
	}
	groupOf := func(f watcher.Finding) group { return group{watcher.CauseOf(f.Diagnostic), f.Check, f.Preexisting} }
	sizes := map[group]int{}
	for _, finding := range findings {
		if finding.TestID != "" {
			sizes[groupOf(finding)]++
		}
	}
	isListed := map[group]bool{}
	for _, finding := range findings {
		if its := groupOf(finding); finding.TestID != "" && sizes[its] >= leastGrouped {
			if isListed[its] {
				continue
			}
			isListed[its] = true
			finding.Count = sizes[its]
		}
		listed = append(listed, finding)
	}
	return listed
}

// fitFindings returns the first findings that fit in size bytes. The first detail may take two thirds
// of them before the list is cut. The room that is left goes to the details in order.
func fitFindings(findings []watcher.Finding, size int) []watcher.Finding {
	bare := slices.Clone(findings)
	reserved := 0
	for i := range bare {
		if reserved == 0 && bare[i].Detail != "" {
			reserved = min(detailSize(bare[i].Detail), size*2/3)
		}
		bare[i].Detail = ""
	}
	listed := fitList(bare, size-reserved)
	room := size - len(tool.Encode(listed))
	wanted := 0
	for i := range listed {
		wanted += detailSize(findings[i].Detail)
	}
	for i := range listed {
		wanted -= detailSize(findings[i].Detail)
		share := max(room-wanted, room*2/3, min(room, reserved))
		listed[i].Detail = fitDetail(findings[i].Detail, share)
		room -= detailSize(listed[i].Detail)
		if findings[i].Detail != "" {
			reserved = 0
		}
	}
	return listed
}

// detailSize is what a detail adds to a finding's JSON.
func detailSize(detail string) int {
	if detail == "" {
		return 0
	}
	return len(`,"detail":`) + len(tool.Encode(detail))
}

func fitDetail(detail string, size int) string {
	if detailSize(detail) <= size {
		return detail
	}
	more := sort.Search(size, func(more int) bool {
		return detailSize(runners.Shorten(detail, leastDetailBytes+more)) > size
	})
	if more == 0 {
		return ""
	}
	return runners.Shorten(detail, leastDetailBytes+more-1)
}

// countOf returns how many errors and warnings some findings stand for.
func countOf(findings []watcher.Finding) (count int) {
	for _, finding := range findings {
		count += max(1, finding.Count)
	}
	return count
}

// inOrderOfUrgency lets each check's first introduced error come early, so that one check's flood hides no other's.
func inOrderOfUrgency(findings []watcher.Finding) []watcher.Finding {
	slices.SortStableFunc(findings, func(a, b watcher.Finding) int { return urgency(b) - urgency(a) })
	var first, rest []watcher.Finding
	isShown := map[string]bool{}
	for _, finding := range findings {
		if !isShown[finding.Check] && !finding.Preexisting && finding.Severity == diagnostics.Error {
			isShown[finding.Check] = true
			first = append(first, finding)
		} else {
			rest = append(rest, finding)
		}
	}
	return append(first, rest...)
}

// urgency puts what was there at the start last; otherwise errors first, and new ones first among their kind.
func urgency(finding watcher.Finding) (rank int) {
	if !finding.Preexisting {
		rank += 4
	}
	if finding.Severity == diagnostics.Error {
		rank += 2
	}
	if finding.New {
		rank++
	}
	return rank
}
