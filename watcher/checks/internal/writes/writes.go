// Package writes tells what a check writes from what someone edits while it runs.
//
// No file system says who wrote a file, so this is learned. A change under a run is an
// edit, and spoils the run, until the same file has changed under enough runs. How many
// is enough depends on how much the file looks like a source: see isEnough. An agent edits
// between its calls, so a change while nobody was waiting for the run teaches nothing.
package writes

import (
	"path/filepath"
	"slices"
	"strings"
	"time"

	"marker-watch-mcp/watcher/inputs"
	"marker-watch-mcp/watcher/internal/filekind"
)

// maxRecords bounds the paths that are remembered. Past it all are forgotten, and learned again.
const maxRecords = 200_000

// A Ledger is what is known of the files that have changed. It is not safe for concurrent use.
type Ledger struct {
	root    string
	records map[string]*record
	edited  time.Time // the last change while nothing ran
}

type record struct {
	// born says that the file appeared under a run, and edited that it has changed while nothing ran.
	born, edited bool
	// source is set for code, and for what git tracks.
	source bool
	// own says that its changes under a run are a check's, and wasOwn that they once were.
	own, wasOwn bool
	// writer is the check that changed it while no other ran.
	writer  string
	tallies map[string]*tally // by check
	// altered is when its bytes last changed under a run, unless it is likely output.
	altered time.Time
}

// A tally counts the runs of one check under which a path changed.
type tally struct {
	runs int
	// inARow counts those since the last that left it alone. Of them, altering changed its bytes and rewriting did not.
	inARow, altering, rewriting int
}

// NewLedger returns an empty Ledger for a project.
func NewLedger(root string) *Ledger { return &Ledger{root: root, records: map[string]*record{}} }

func (l *Ledger) record(key string) *record {
	if l.records[key] == nil {
		if len(l.records) == maxRecords {
			l.edited = l.LastEdit()
			clear(l.records)
		}
		l.records[key] = &record{tallies: map[string]*tally{}}
	}
	return l.records[key]
}

// NoteEdit takes a change that came while nothing ran. It reports whether that was a check's output.
func (l *Ledger) NoteEdit(change inputs.Change) (wasOutput bool) {
	if change.Kind == inputs.Shuffled {
		return false
	}
	if change.IsEdit() && change.Latest.After(l.edited) {
		l.edited = change.Latest
	}
	if change.Kind == inputs.Added {
		delete(l.records, kindOfName(change))
	}
	r := l.record(change.Path)
	if change.Kind == inputs.Removed {
		return r.own
	}
	wasOutput, r.own, r.edited = r.own, false, true
	for _, t := range r.tallies {
		if t.altering = 0; !change.LikelyOutput || filekind.IsSource(change.Path) {
			t.runs = 0
		}
	}
	return wasOutput
}

// LastAltered returns the file whose bytes last changed under a run, or "".
func (l *Ledger) LastAltered() (last string) {
	var at time.Time
	for path, r := range l.records {
		if r.altered.After(at) {
			last, at = path, r.altered
		}
	}
	return last
}

// LastEdit is when a file last changed that is not known to be a check's own.
func (l *Ledger) LastEdit() time.Time {
	last := l.edited
	for _, r := range l.records {
		if !r.own && r.altered.After(last) {
			last = r.altered
		}
	}
	return last
}

func (r *record) noteAltered(change inputs.Change) {
	if change.IsEdit() && (!change.LikelyOutput || filekind.IsSource(change.Path)) {
		r.altered = change.Latest
	}
}

// Edited reports whether a file has changed while nothing ran.
func (l *Ledger) Edited(path string) bool { return l.records[path] != nil && l.records[path].edited }

// Outputs returns the files that checks write, and that no other check is taken to read,
// unless it comes after the writer. reads says which checks those are.
func (l *Ledger) Outputs(reads func(writer string) bool) (paths []string) {
	for path, r := range l.records {
		if r.isOutputFor(reads) {
			paths = append(paths, path)
		}
	}
	return paths
}

func (r *record) isOutputFor(reads func(writer string) bool) bool {
	if !r.own || r.source {
		return false
	}
	if r.writer != "" {
		return !reads(r.writer)
	}
	for check := range r.tallies {
		if reads(check) {
			return false
		}
	}
	return true
}

// SurelyEdited reports whether a change under a run is almost certainly no check's doing.
func (l *Ledger) SurelyEdited(change inputs.Change) bool {
	if !change.IsEdit() || change.LikelyOutput {
		return false
	}
	r := l.records[change.Path]
	if r != nil && (r.own || r.born && !r.edited || r.most(func(t tally) int { return t.inARow }) > 1) {
		return false
	}
	if change.Kind == inputs.Added {
		return filekind.IsCode(change.Path) && l.records[folderKey(filepath.Dir(change.Path))] == nil
	}
	return !filekind.LooksGenerated(filepath.Join(l.root, change.Path))
}

// A Run is what happened under one run that ended by itself.
type Run struct {
	Check string
	// Changes are newest first.
	Changes []inputs.Change
	// Awaited reports whether an asker was waiting for the run at a change.
	Awaited func(inputs.Change) bool
	// Alone says that no other check ran beside it.
	Alone bool
	// Reads says which checks' outputs are this one's inputs.
	Reads func(writer string) bool
}

// A Doubtful change spoils a run.
type Doubtful struct {
	inputs.Change
	// Repeated says that the last run was spoilt by the same path.
	Repeated bool
}

// Learn takes in a run's changes, and returns those that were not shown to be a check's own, one for each path.
func (l *Ledger) Learn(run Run) (doubtful []Doubtful) {
	counted := map[*record]bool{}
	count := func(key string, alters bool) (*record, tally) {
		r := l.record(key)
		if r.tallies[run.Check] == nil {
			r.tallies[run.Check] = &tally{}
		}
		t := r.tallies[run.Check]
		if !counted[r] {
			counted[r], t.runs, t.inARow = true, t.runs+1, t.inARow+1
			if alters {
				t.altering++
			} else {
				t.rewriting++
			}
		}
		return r, *t
	}
	for _, change := range Merge(run.Changes) {
		key := change.Path
		if change.Kind == inputs.Shuffled {
			key = folderKey(key)
		}
		if r := l.record(key); change.IsEdit() && !run.Awaited(change) && !r.own && !l.isPlainlyOutput(change) {
			r.noteAltered(change)
			doubtful = append(doubtful, Doubtful{Change: change})
			continue
		}
		r, t := count(key, change.IsEdit())
		excused := r.most(func(t tally) int { return t.runs }) >= 2
		if change.Kind != inputs.Shuffled {
			// A check that names its report after the time writes a new file at each run.
			if change.Kind == inputs.Added && !filekind.IsCode(change.Path) {
				_, alike := count(kindOfName(change), true)
				r.own = r.own || alike.inARow >= 3
			}
			r.noteAltered(change)
			excused = l.weigh(r, t, change, run)
		}
		if !excused {
			doubtful = append(doubtful, Doubtful{change, t.inARow > 1})
		}
	}
	for _, r := range l.records {
		if t := r.tallies[run.Check]; t != nil && !counted[r] {
			t.inARow, t.altering, t.rewriting = 0, 0, 0
		}
	}
	return doubtful
}

// weigh updates a file's record, and reports whether this change leaves the run sound.
func (l *Ledger) weigh(r *record, t tally, change inputs.Change, run Run) bool {
	r.born = r.born || change.Kind == inputs.Added && t.runs == 1 && !change.Tracked
	r.source = change.Tracked || filekind.IsCode(change.Path) && (!change.LikelyOutput || filekind.IsSource(change.Path))
	r.own = r.own || l.isEnough(r, t, change)
	if r.wasOwn = r.wasOwn || r.own; r.own && run.Alone {
		r.writer = run.Check
	}
	switch {
	case !change.IsEdit(): // a single rewrite may be an edit that was undone
		return r.own || r.most(func(t tally) int { return t.rewriting }) >= 2
	case r.source:
		// Another check may have read the source before its writer changed it.
		return r.own && r.writer == run.Check
	}
	return r.own && (r.writer == run.Check || r.isOutputFor(run.Reads))
}

// isEnough reports whether a file has changed under enough runs to be taken for a check's own.
func (l *Ledger) isEnough(r *record, t tally, change inputs.Change) bool {
	unedited := r.born && !r.edited
	sameBytesAgain := t.inARow >= 2 && !change.IsEdit()
	switch path := filepath.Join(l.root, change.Path); {
	case !change.Tracked && filekind.IsCompiled(path), change.Ignored && !r.source:
		return true
	case l.isPlainlyOutput(change):
		return t.runs >= 2
	case change.LikelyOutput, filekind.LooksGenerated(path):
		return t.inARow >= 2 || t.runs >= 3
	case unedited && !r.source:
		return sameBytesAgain || t.runs >= 3
	case unedited:
		return sameBytesAgain || t.runs >= 4
	case r.wasOwn:
		return t.altering >= 2
	case r.source && r.edited:
		return false
	}
	return t.altering >= 4 || !r.source && !r.edited && t.runs >= 4 && change.IsEdit()
}

// isPlainlyOutput is true of an untracked program, and of what is named like output and is no source.
func (l *Ledger) isPlainlyOutput(change inputs.Change) bool {
	return change.LikelyOutput && !filekind.IsSource(change.Path) ||
		!change.Tracked && filekind.IsCompiled(filepath.Join(l.root, change.Path))
}

func (r *record) most(of func(tally) int) (most int) {
	for _, t := range r.tallies {
		most = max(most, of(*t))
	}
	return most
}

// folderKey and kindOfName have a byte that no path has.
func folderKey(folder string) string { return folder + "\x00" }

func kindOfName(change inputs.Change) string {
	const longestExtension = 5
	folder, extension := filepath.Dir(change.Path), filepath.Ext(change.Path)
	if change.WithFolder {
		folder = ""
	}
	if len(extension) > longestExtension {
		extension = ""
	}
	name := filepath.Base(change.Path)
	stem := name[:strings.IndexAny(name+".", "-_.0123456789")]
	return folder + "\x00" + stem + "*" + extension
}

// Merge gives one change for each path, however many scans saw it. A file that came and went is a Shuffled folder.
func Merge(changes []inputs.Change) (merged []inputs.Change) {
	places, gone := map[string]int{}, map[string]bool{}
	for _, change := range changes {
		at, seen := places[change.Path]
		switch {
		case change.Kind == inputs.Shuffled && change.SameAt.UnixNano() == 0: // a new folder; its files speak for it
		case !seen:
			places[change.Path], merged = len(merged), append(merged, change)
		case merged[at].Kind == inputs.Removed:
			gone[change.Path] = change.Kind == inputs.Added
			merged[at].WithFolder = change.WithFolder
		case change.Kind == inputs.Added:
			merged[at].Kind = inputs.Added
		case change.IsEdit():
			merged[at].Kind = inputs.Modified
		}
	}
	for i, change := range merged {
		if gone[change.Path] {
			merged[i].Kind, merged[i].Path = inputs.Shuffled, filepath.Dir(change.Path)
			if change.WithFolder {
				merged[i].Path = filepath.Dir(merged[i].Path)
			}
		}
	}
	return slices.Clip(merged)
}

// Unexplained is Learn for a run that was stopped, from which nothing is learned.
func (l *Ledger) Unexplained(changes []inputs.Change) (doubtful []Doubtful) {
	for _, change := range Merge(changes) {
		if r := l.record(change.Path); !r.own {
			r.noteAltered(change)
			doubtful = append(doubtful, Doubtful{Change: change})
		}
	}
	return doubtful
}
