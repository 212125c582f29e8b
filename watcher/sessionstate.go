package watcher

import (
	"cmp"
	"slices"
	"time"

	"marker-watch-mcp/markers"
)

// emptyRestart is how long a start line may stand alone before we take it that nothing runs.
const emptyRestart = 3 * time.Second

// A sessionState is a session's state, copied so that it can be judged without the lock.
type sessionState struct {
	now     time.Time
	tools   []tool // at least one
	changed <-chan struct{}
	exit    *Exit // nil while the command runs, or restarts
	// restarting says that the session is being replaced.
	restarting, contradicted bool
	// unfollowed names a tool that prints to the terminal too, and whose builds are not followed.
	unfollowed string
	lastOutput time.Time
}

// A tool is one of a command's tools at one moment.
type tool struct {
	recorded
	preset      *markers.Preset // nil until one is recognised
	awaited     string
	running     bool
	overlapping bool
}

func (s *session) sessionState() sessionState {
	s.mu.Lock()
	defer s.mu.Unlock()
	m := sessionState{
		now: time.Now(), changed: s.changed.Next(), restarting: s.replaced,
		contradicted: s.contradicted, lastOutput: s.lastOutput,
	}
	if s.exit != nil && !s.replaced {
		m.exit = new(*s.exit)
	}
	if s.splitter.Crowded() {
		m.unfollowed = "further tools"
	}
	for _, part := range s.splitter.Parts() {
		r := s.recorders[part.Label]
		m.tools = append(m.tools, tool{
			recorded: r.recorded, preset: part.Preset(), awaited: part.Awaited(),
			running: s.replaced || r.isBuilding(m.now), overlapping: part.Overlapping() && s.exit == nil,
		})
		m.unfollowed = cmp.Or(m.unfollowed, part.Rival())
	}
	return m
}

// isBuilding is false for a start line that nothing has followed for three seconds, as `node --test --watch` can print.
func (r recorded) isBuilding(now time.Time) bool {
	return r.open != nil && (!r.open.Preset.EmptyRestarts || r.printed || now.Sub(r.open.Start) <= emptyRestart)
}

// newest returns the last build of any tool, or nil.
func (m sessionState) newest() (newest *Build) {
	for _, t := range m.tools {
		if t.newest != nil && (newest == nil || t.newest.Version > newest.Version) {
			newest = t.newest
		}
	}
	return newest
}

func (m sessionState) running() bool {
	return slices.ContainsFunc(m.tools, func(t tool) bool { return t.running })
}

// isOutdated reports whether a build has begun or ended since.
func (m sessionState) isOutdated() bool {
	select {
	case <-m.changed:
		return true
	default:
		return false
	}
}

// typeKeys types rerun keys for a tool, unless another caller or the watcher has acted since that moment.
func (s *session) typeKeys(t tool, keys string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if r := s.recorders[t.label]; r.rerunAt.Equal(t.rerunAt) && r.newest == t.newest && !r.isBuilding(time.Now()) {
		r.rerunAt, r.rerunOpen = time.Now(), true
		s.child.Type([]byte(keys))
	}
}
