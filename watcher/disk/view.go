package disk

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"marker-watch-mcp/watcher/environ"
)

// maxFileBytes bounds one file; no manifest comes near it.
const maxFileBytes = 4 << 20

// A View is the files and variables as they were when first asked for. Its paths are absolute.
// Only Changed is safe for concurrent use.
type View struct {
	// kinds holds the paths that were looked at. Those in absent were not: their folder's
	// kind or listing shows that they are missing, and will show when they appear.
	kinds     map[string]kind
	absent    map[string]bool
	contents  map[string]*content
	env       environ.Env
	variables map[string]variable
	others    []func(environ.Env) bool
	mu        sync.Mutex
}

type variable struct {
	value string
	isSet bool
}

type kind int

const (
	missing kind = iota
	plainFile
	executable
	folder
)

// A content is a file's text, or a folder's names, each ended by a NUL.
type content struct {
	stamp Stamp
	// settled says that the stamp was old enough to be trusted alone.
	settled bool
	text    string
	err     error
	read    func(path string) (string, error)
}

// NewView returns a view that has seen nothing yet, for someone who has an environment.
func NewView(env environ.Env) *View {
	return &View{
		env:   env,
		kinds: map[string]kind{}, absent: map[string]bool{},
		contents: map[string]*content{}, variables: map[string]variable{},
	}
}

func kindOf(path string) kind {
	switch info, err := os.Stat(path); {
	case err != nil:
		return missing
	case info.IsDir():
		return folder
	case info.Mode()&0o111 != 0:
		return executable
	}
	return plainFile
}

func (v *View) kind(parts []string) kind {
	path := filepath.Join(parts...)
	if found, seen := v.kinds[path]; seen || v.absent[path] {
		return found
	}
	if parent := filepath.Dir(path); parent != path && !v.mayHold(parent, filepath.Base(path)) {
		v.absent[path] = true
		return missing
	}
	v.kinds[path] = kindOf(path)
	return v.kinds[path]
}

func (v *View) mayHold(dir, name string) bool {
	if listed := v.contents[dir]; listed != nil && listed.err == nil {
		return strings.Contains(listed.text, name+"\x00") || strings.Contains(listed.text, name+"/\x00")
	}
	return v.IsFolder(dir)
}

// Exists reports whether the joined path names anything.
func (v *View) Exists(parts ...string) bool { return v.kind(parts) != missing }

// IsFolder reports whether the joined path names a folder.
func (v *View) IsFolder(parts ...string) bool { return v.kind(parts) == folder }

// IsProgram reports whether the joined path names an executable file.
func (v *View) IsProgram(parts ...string) bool { return v.kind(parts) == executable }

// Getenv returns an environment variable, or "".
func (v *View) Getenv(name string) string {
	value, _ := v.LookupEnv(name)
	return value
}

// LookupEnv returns an environment variable, and whether it is set.
func (v *View) LookupEnv(name string) (value string, isSet bool) {
	seen, wasAsked := v.variables[name]
	if !wasAsked {
		seen.value, seen.isSet = v.env.Lookup(name)
		v.variables[name] = seen
	}
	return seen.value, seen.isSet
}

// Env returns the environment, for a reader whose own change test is given to Track.
func (v *View) Env() environ.Env { return v.env }

// OnPath reports whether PATH holds the program.
func (v *View) OnPath(program string) bool {
	for _, dir := range filepath.SplitList(v.Getenv("PATH")) {
		if filepath.IsAbs(dir) && v.IsProgram(dir, program) {
			return true
		}
	}
	return false
}

// Read returns a file's text, without a byte order mark and with LF line ends.
func (v *View) Read(parts ...string) (string, error) {
	if v.kind(parts) == folder {
		return "", errors.New("it is a folder")
	}
	text, err := v.load(parts)
	if strings.Contains(text, "\x00") {
		return "", errors.New("it is not text: save it as UTF-8")
	}
	return strings.ReplaceAll(text, "\r\n", "\n"), err
}

// ReadUTF8 is the function of that name. The path is taken as it is, since link/.. is not where link is.
func (v *View) ReadUTF8(path string, limit int64) (string, Stamp, error) {
	if v.contents[path] == nil {
		v.contents[path] = load(path, func(path string) (string, error) { return ReadUTF8(path, limit) })
	}
	found := v.contents[path]
	return found.text, found.stamp, found.err
}

// List returns the sorted names in a folder. Those of folders, though not of links to them, end in a slash.
func (v *View) List(parts ...string) []string {
	if v.kind(parts) != folder {
		return nil
	}
	text, _ := v.load(parts)
	return strings.FieldsFunc(text, func(r rune) bool { return r == 0 })
}

func (v *View) load(parts []string) (string, error) {
	if v.kind(parts) == missing {
		return "", fs.ErrNotExist
	}
	path := filepath.Join(parts...)
	if v.contents[path] == nil {
		v.contents[path] = load(path, textOrNames)
	}
	return v.contents[path].text, v.contents[path].err
}

func load(path string, read func(string) (string, error)) *content {
	now := time.Now()
	stamp, _ := StampOf(path)
	loaded := &content{stamp: stamp, settled: stamp.IsSettled(now), read: read}
	loaded.text, loaded.err = read(path)
	return loaded
}

func textOrNames(path string) (string, error) {
	if kindOf(path) == folder {
		return names(path)
	}
	return ReadText(path, maxFileBytes)
}

func names(path string) (string, error) {
	entries, err := os.ReadDir(path)
	var text strings.Builder
	for _, entry := range entries {
		text.WriteString(entry.Name())
		if entry.IsDir() {
			text.WriteByte('/')
		}
		text.WriteByte(0)
	}
	return text.String(), err
}

// Track adds the change test of a reader that goes to the disk itself.
func (v *View) Track(changed func(environ.Env) bool) { v.others = append(v.others, changed) }

// Changed reports whether anything that was read, listed or looked for is different now.
// It reads a file again only if its times have moved or are too recent to trust.
func (v *View) Changed(env environ.Env) bool {
	v.mu.Lock()
	defer v.mu.Unlock()
	for name, seen := range v.variables {
		if value, isSet := env.Lookup(name); value != seen.value || isSet != seen.isSet {
			return true
		}
	}
	for path, seen := range v.kinds {
		if kindOf(path) != seen {
			return true
		}
	}
	for path, seen := range v.contents {
		if current, _ := StampOf(path); current == seen.stamp && seen.settled {
			continue
		}
		again := load(path, seen.read)
		if again.text != seen.text || (again.err == nil) != (seen.err == nil) {
			return true
		}
		v.contents[path] = again
	}
	for _, changed := range v.others {
		if changed(env) {
			return true
		}
	}
	return false
}
