package finding

import (
	"slices"

	"marker-watch-mcp/watcher/discover/internal/judge"
)

// containedIn returns the checks that do all of a candidate's work between them, or nil.
func (c *candidate) containedIn(checks []*candidate) (holders []*candidate) {
	for _, w := range c.Works {
		at := slices.IndexFunc(checks, func(other *candidate) bool {
			canServe := other.Missing == "" || c.Missing != ""
			// A wrapper, such as one for coverage, may have a threshold.
			keepsWrappers := other.Calls-len(other.Works) >= c.Calls-len(c.Works)
			keepsBuild := other.providesBuild() || !c.providesBuild()
			return canServe && keepsWrappers && keepsBuild && slices.ContainsFunc(other.Works, func(done judge.Work) bool {
				return done.Contains(w)
			})
		})
		if at < 0 {
			return nil
		}
		holders = append(holders, checks[at])
	}
	return holders
}
