package watcher

import (
	"cmp"
	"context"
	"log/slog"
	"slices"
	"time"

	"marker-watch-mcp/markers"
	"marker-watch-mcp/watcher/inputs"
	"marker-watch-mcp/watcher/internal/filekind"
	"marker-watch-mcp/watcher/internal/freshness"
	"marker-watch-mcp/watcher/internal/renew"
	"marker-watch-mcp/watcher/verdict"
)

const (
	// maxRenewals bounds how often one call renews files' times.
	maxRenewals = 3
	// A tool whose end line comes early is done once it has been idle at idleLooks looks, idlePause apart.
	idleLooks, idlePause = 4, 15 * time.Millisecond
)

// An inquiry is one call of Check, with the facts that it has gathered.
type inquiry struct {
	call
	session *session
	sessionState
	changes []inputs.Change
	// rewritten is a file that keeps changing, even if it is the builds that write it.
	rewritten  string
	toolChecks []toolCheck
	renewals   int
	// unrenewed says that a file needed a new time, and could not be given one.
	unrenewed bool
	idle      int
}

// Check waits until it can say whether the newest build is true of the files on
// disk. It returns ErrExited if the command exited without any build.
func (w *Watcher) Check(ctx context.Context, question Question) (Answer, error) {
	c := &inquiry{call: call{Question: question, settings: w.settings, calledAt: time.Now()}}
	deadline := c.calledAt.Add(question.Timeout)
	w.session.Load().child.Drain() // takes in what has been printed and not read yet
	for lookAfter := c.calledAt; ; {
		if err := c.gather(ctx, w.session.Load(), lookAfter); err != nil {
			return Answer{}, err
		}
		if c.exit != nil && c.newest() == nil {
			return Answer{session: c.session}, ErrExited
		}
		if c.renewFiles(ctx) {
			lookAfter = time.Now()
			continue
		}
		r, err := c.decide()
		switch {
		case err != nil:
			return Answer{}, err
		case r.Action == freshness.Rerun && c.Passive:
			return c.pending(), nil
		case r.Action == freshness.Rerun:
			c.session.typeKeys(c.tools[0], c.toolChecks[0].watch.RerunKeys)
			continue
		case r.Action != freshness.Wait && r.Action != freshness.Confirmed && r.doubt.Subject == "" && c.isOutdated():
			continue
		case r.Action != freshness.Wait:
			return c.answer(r), nil
		case !c.now.Before(deadline):
			return c.pending(), nil
		case c.OnWait != nil:
			c.OnWait()
		}
		wake := slices.MinFunc([]time.Time{deadline, cmp.Or(r.Until, deadline), c.now.Add(stallPoll)}, time.Time.Compare)
		select {
		case <-c.changed:
		case <-time.After(time.Until(wake)):
			lookAfter = wake
		case <-ctx.Done():
			return Answer{}, ctx.Err()
		}
	}
}

// gather brings the facts up to date. The files are looked at after the builds are
// chosen and after they have ended, so no edit can fall between the two.
func (c *inquiry) gather(ctx context.Context, s *session, lookAfter time.Time) (err error) {
	first, previous := c.session != s, c.newest()
	c.session, c.startedAt, c.sessionState = s, s.startedAt, s.sessionState()
	newest := c.newest()
	commands := s.commands(newest, first)
	var habits []markers.Habits
	for _, t := range c.tools {
		habits = append(habits, habitsOf(t, commands, c.settings))
	}
	stillBuilding := !first && c.running() && newest == previous && (newest == nil || !newest.End.After(c.calledAt))
	// Under a build that is going to end, nothing on disk could change the decision to wait.
	if restarts, _ := c.restarts(); !stillBuilding || restarts >= someRestarts {
		if newest != nil {
			lookAfter = later(lookAfter, newest.End)
		}
		if c.changes, err = c.lookAtFiles(ctx, habits, commands, lookAfter); err != nil {
			return err
		}
	}
	c.toolChecks = c.toolChecks[:0]
	for i, t := range c.tools {
		h := newToolCheck(t, habits[i], c.changesFor(habits[i]), c.sessionState, c.call)
		h.watch.FolderReplaced = !c.restarting && s.folderReplaced()
		if c.restarting {
			h.watch.Changes, h.watch.Contradicted = nil, false
		}
		c.toolChecks = append(c.toolChecks, h)
	}
	return nil
}

func (c *inquiry) lookAtFiles(
	ctx context.Context, habits []markers.Habits, commands [][]string, after time.Time,
) ([]inputs.Change, error) {
	query := queryFor(habits, commands, c.session.origin.realDir())
	query.Paths, query.Since = c.Paths, c.startedAt
	if c.countsEveryFile() {
		query.Only = nil
	}
	changes, err := c.session.scanner.changes(ctx, query, after)
	c.rewritten = restlessFile(changes, c.calledAt)
	for _, t := range c.tools {
		changes = t.withoutOwnWrites(c.session.origin.root, changes)
	}
	for _, change := range changes {
		if change.IsEdit() {
			c.session.scanner.noteEdit(change.Latest)
		}
	}
	return changes, err
}

// countsEveryFile is true where the check's run may read more than the watcher's tool does.
func (c *inquiry) countsEveryFile() bool { return c.Run != nil && !c.Run.SameTool }

func (c *inquiry) changesFor(habits markers.Habits) []inputs.Change {
	changes := slices.Clone(c.changes)
	if habits.SkipsProse && len(c.Paths) == 0 && len(c.settings.Inputs) == 0 && !c.countsEveryFile() {
		changes = slices.DeleteFunc(changes, func(change inputs.Change) bool { return filekind.IsProse(change.Path) })
	}
	for i, change := range changes {
		// A renewal is for the next build to act on, as an edit is.
		if change.Kind == inputs.Rewritten && habits.Follows == nil && renew.IsRenewal(change) {
			changes[i].Kind = inputs.Modified
		}
	}
	return changes
}

// renewFiles renews the files that a tool without state may have missed, and reports whether to look again.
func (c *inquiry) renewFiles(ctx context.Context) bool {
	var files []renew.File
	var removed string
	var deafUntil time.Time
	for _, h := range c.toolChecks {
		if h.watch.Follows == nil && h.newest != nil {
			missed, gone := h.toRenew(h.watch.Changes, h.watch.DropsEdits)
			files, removed = append(files, missed...), cmp.Or(removed, gone)
			if h.watch.DropsEdits {
				deafUntil = h.newest.End.Add(freshness.DeafAfterRun)
			}
		}
	}
	s := c.session
	files = renew.Needed(s.origin.root, files)
	c.unrenewed = len(files) > 0
	// A watcher that never rests has no time between builds. A file is safe to renew under one that
	// began after its edit.
	earlier := slices.DeleteFunc(slices.Clone(files), func(f renew.File) bool {
		return c.buildsSince(later(f.Latest, c.calledAt)) < someRestarts
	})
	hurries := len(earlier) > 0
	if hurries {
		files, removed = earlier, ""
	}
	if len(files) == 0 && removed == "" || c.running() && !hurries || !c.mayRenew() {
		return false
	}
	s.renewing.Lock()
	defer s.renewing.Unlock()
	if s.renewedAt.After(c.now) {
		return true // another caller has, since we looked
	}
	if !hurries {
		select {
		case <-time.After(time.Until(deafUntil)):
		case <-c.changed:
			return true
		}
	}
	err := renew.Files(ctx, s.origin.root, files)
	if removed != "" {
		err = cmp.Or(err, renew.Folder(ctx, s.origin.root, removed))
	}
	if err != nil {
		slog.Debug("a file's time was not renewed", "error", err)
	}
	c.renewals, s.renewedAt = c.renewals+1, time.Now()
	return true
}

func (c *inquiry) mayRenew() bool {
	return c.exit == nil && !c.settings.NoTouch && !c.Passive && c.renewals < maxRenewals
}

// decide assesses each tool, and then the whole command.
func (c *inquiry) decide() (r assessment, err error) {
	assessments := make([]assessment, len(c.toolChecks))
	for i, h := range c.toolChecks {
		if assessments[i], err = h.assess(); err != nil {
			return r, err
		}
	}
	switch r = joinTools(c.toolChecks, assessments); {
	case r.Action == freshness.Wait:
		return c.doubtIfStalled(r), nil
	case c.unrenewed && c.running() && c.mayRenew():
		return c.doubtIfStalled(assessment{}), nil // files are renewed between builds
	case r.Action > freshness.Assumed, r.outcome != markers.Success:
	case c.unfollowed != "":
		r.Action, r.doubt = freshness.Stale, verdict.Doubt{Reason: verdict.OtherTool, Subject: c.unfollowed}
	case c.mayStillWork(r.builds):
		r.Decision = freshness.Decision{Action: freshness.Wait, Until: c.now.Add(idlePause)}
	case c.unrenewed && c.Run != nil:
		r.Action, r.doubt = freshness.Stale, verdict.Doubt{Reason: verdict.NoBuild}
	case c.unrenewed:
		r.Action = freshness.Assumed
	}
	if r.doubt.Reason == verdict.NoBuild && c.Run == nil && c.session.child.Activity().Suspended {
		r.doubt.Reason = verdict.Suspended
	}
	return r, nil
}

// mayStillWork reports whether a first build whose end line can come early has yet to be seen idle.
func (c *inquiry) mayStillWork(builds []*Build) bool {
	early := slices.ContainsFunc(builds, func(b *Build) bool { return b.first && b.Preset.EndsEarly })
	if !early || c.session.seenIdle.Load() {
		return false
	}
	if c.idle++; c.session.child.Activity().Busy {
		c.idle = 0
	}
	c.session.seenIdle.Store(c.idle >= idleLooks)
	return true
}

func (c *inquiry) answer(r assessment) Answer {
	answer := Answer{Freshness: Confirmed, Doubt: r.doubt, LastEdit: c.session.scanner.lastEdit(), session: c.session}
	if len(r.builds) > 0 {
		answer.Build, answer.Others = r.builds[0], r.builds[1:]
	}
	h := c.toolChecks[max(0, slices.IndexFunc(c.toolChecks, func(h toolCheck) bool { return h.newest == answer.Build }))]
	switch r.Action {
	case freshness.Stale:
		answer.Freshness, answer.Changed = Stale, pathsOf(r.Missed)
		if r.doubt.Subject != "" && r.doubt.Reason != verdict.OtherTool {
			others := slices.DeleteFunc(answer.Changed, func(path string) bool { return path == r.doubt.Subject })
			answer.Changed = slices.Insert(others, 0, r.doubt.Subject)
		}
		answer.Hint = h.hintFor(r)
		return answer
	case freshness.Assumed:
		answer.Freshness = Assumed
	}
	answer.Hint = h.caveat(c.Rerun)
	return answer
}

func (c *inquiry) pending() Answer {
	answer := Answer{
		Freshness: Pending, Build: c.newest(), Changed: pathsOf(freshness.Missed(c.toolChecks[0].facts)),
		LastEdit: c.session.scanner.lastEdit(), session: c.session,
	}
	if c.tools[0].preset == nil {
		answer.Hint = nothingRecognised
	}
	return answer
}
