package finding

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/git-pkgs/gitignore"
	"github.com/pelletier/go-toml/v2"

	"marker-watch-mcp/watcher/disk"
	"marker-watch-mcp/watcher/environ"
)

const (
	// maxSearched bounds the folders that one search for a file lists.
	maxSearched = 300
	// maxSearchedFiles and maxSearchedBytes bound the files whose text one search reads, and the size of each.
	maxSearchedFiles = 500
	maxSearchedBytes = 4 << 20
)

// first returns the first of the names that exists in dir, or "".
func (f *finder) first(dir string, names ...string) string {
	for _, name := range names {
		if f.Exists(dir, name) {
			return name
		}
	}
	return ""
}

// starting returns the first name in dir that begins with one of the prefixes, or "".
func (f *finder) starting(dir string, prefixes ...string) string {
	for _, name := range f.List(dir) {
		if slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) }) {
			return name
		}
	}
	return ""
}

// text joins the text of those files in dir that can be read.
func (f *finder) text(dir string, names ...string) (joined string) {
	for _, name := range names {
		if text, err := f.Read(dir, name); err == nil {
			joined += text + "\n"
		}
	}
	return joined
}

// withParts returns dir and the folders, two levels deep, in which the parts of a build usually lie.
func (f *finder) withParts(dir string) []string {
	dirs := []string{dir}
	for i := 0; i < len(dirs) && i < maxSearched && strings.Count(dirs[i][len(dir):], "/") < 2; i++ {
		dirs = append(dirs, slices.DeleteFunc(f.subfolders(dirs[i]), func(sub string) bool {
			return isSideFolder(filepath.Base(sub)) || f.isIgnored(sub)
		})...)
	}
	return dirs
}

// textOfParts joins the text of the named files in a project and its parts.
func (f *finder) textOfParts(dir string, names ...string) string {
	var joined strings.Builder
	for _, part := range f.withParts(dir) {
		joined.WriteString(f.text(part, names...))
	}
	return joined.String()
}

// upwards yields dir and the folders above it, as far as the top of the checkout.
func (f *finder) upwards(dir string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for at := dir; yield(at) && at != f.top && disk.Contains(f.top, at); {
			at = filepath.Dir(at)
		}
	}
}

// nearest returns the closest folder, at or above dir, that holds one of the names, or "".
func (f *finder) nearest(dir string, names ...string) string {
	for at := range f.upwards(dir) {
		if f.first(at, names...) != "" {
			return at
		}
	}
	return ""
}

func resolve(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

func (f *finder) subfolders(dir string) (paths []string) {
	for _, name := range f.List(dir) {
		if strings.HasSuffix(name, "/") && name[0] != '.' && name != "node_modules/" {
			paths = append(paths, filepath.Join(dir, name))
		}
	}
	return paths
}

// holds reports whether a file at or below dir has a name that matches. Past the limit, one is assumed to.
func (f *finder) holds(dir string, matches func(name string) bool) bool {
	queue := []string{dir}
	for i := 0; i < len(queue); i++ {
		if i == maxSearched || slices.ContainsFunc(f.List(queue[i]), matches) {
			return true
		}
		queue = append(queue, slices.DeleteFunc(f.subfolders(queue[i]), f.isIgnored)...)
	}
	return false
}

// holdsText is holds for files whose text must match too. It keeps no text, and an edit makes
// the search out of date only if it changes the answer for that file.
func (f *finder) holdsText(dir string, isWanted, matches func(string) bool) bool {
	queue := []string{dir}
	count := 0
	for i := 0; i < len(queue); i++ {
		for _, name := range f.List(queue[i]) {
			path := filepath.Join(queue[i], name)
			if strings.HasSuffix(name, "/") || !isWanted(strings.TrimPrefix(path, dir)) {
				continue
			}
			count++
			if count > maxSearchedFiles || f.fileMatches(path, matches) {
				return true
			}
		}
		queue = append(queue, slices.DeleteFunc(f.subfolders(queue[i]), f.isIgnored)...)
		if i == maxSearched {
			return true
		}
	}
	return false
}

func (f *finder) fileMatches(path string, matches func(text string) bool) bool {
	var stamp disk.Stamp
	isSettled := false
	read := func() bool {
		stamp, _ = disk.StampOf(path)
		isSettled = stamp.IsSettled(time.Now())
		text, err := disk.ReadText(path, maxSearchedBytes)
		return err != nil || matches(text)
	}
	answer := read()
	f.Track(func(environ.Env) bool {
		if now, _ := disk.StampOf(path); now == stamp && isSettled {
			return false
		}
		differs := read() != answer
		isSettled = isSettled && !differs
		return differs
	})
	return answer
}

// A memoKey names a value that was parsed or worked out.
type memoKey struct {
	of   reflect.Type
	name string
}

// parse reads a manifest once. It returns nil for one that is missing, or broken and now named as a problem.
func parse[T any](f *finder, path string, decode func(text []byte, into *T) error) *T {
	key := memoKey{reflect.TypeFor[*T](), path}
	if known, seen := f.parsed[key].(*T); seen {
		return known
	}
	parsed := new(T)
	text, err := f.Read(path)
	if err == nil {
		err = decode([]byte(text), parsed)
	}
	if err != nil {
		if parsed = nil; !errors.Is(err, fs.ErrNotExist) {
			f.problem(path, err)
		}
	}
	f.parsed[key] = parsed
	return parsed
}

// remember works a value out once in a search.
func remember[T any](f *finder, name string, compute func() T) T {
	key := memoKey{reflect.TypeFor[T](), name}
	value, seen := f.parsed[key].(T)
	if !seen {
		value = compute()
		f.parsed[key] = value
	}
	return value
}

func fromJSON[T any](text []byte, into *T) error {
	err := json.Unmarshal(text, into)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		before := string(text[:min(int(syntax.Offset), len(text))])
		return fmt.Errorf("line %d: %w", 1+strings.Count(before, "\n"), err)
	}
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		// PHP writes an empty object as [], and npm accepts the same.
		rest := strings.TrimSpace(string(text[min(int(mismatch.Offset), len(text)):]))
		if mismatch.Field != "" && mismatch.Value == "array" && strings.HasPrefix(rest, "]") {
			return nil
		}
		return fmt.Errorf("%s has the wrong type: %s", strings.TrimSpace("the value "+mismatch.Field), mismatch.Value)
	}
	return err
}

func fromTOML[T any](text []byte, into *T) error {
	err := toml.Unmarshal(text, into)
	if located, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := located.Position()
		return fmt.Errorf("line %d: %w", line, err)
	}
	return err
}

// oneOrMany is a JSON string, or a list of them. Any other value is an empty list.
type oneOrMany []string

func (o *oneOrMany) UnmarshalJSON(text []byte) error {
	var one string
	if json.Unmarshal(text, &one) == nil {
		*o = []string{one}
	} else if json.Unmarshal(text, (*[]string)(o)) != nil {
		*o = nil
	}
	return nil
}

// ignoreRules holds the checkout's own rules. The user's global ones are left out, so that
// everyone finds the same checks.
type ignoreRules struct {
	matcher *gitignore.Matcher
	loaded  map[string]bool
}

// isIgnored reports whether git ignores the path. One that is missing counts as a folder if it has no extension.
func (f *finder) isIgnored(path string) bool {
	hasExtension := filepath.Ext(strings.TrimPrefix(filepath.Base(path), ".")) != ""
	if !f.IsFolder(path) && (hasExtension || f.Exists(path)) {
		return f.matchesIgnoreRule(path, false)
	}
	// A rule such as dist/* ignores all that a folder holds, though not the folder.
	return f.matchesIgnoreRule(path, true) || (path != f.top && f.matchesIgnoreRule(path+"/any-output", false))
}

func (f *finder) matchesIgnoreRule(path string, isFolder bool) bool {
	if path == f.top || !disk.Contains(f.top, path) {
		return false
	}
	rules := &f.ignores
	if rules.matcher == nil {
		rules.matcher = gitignore.New("")
		rules.loaded = map[string]bool{}
		rules.matcher.AddPatterns([]byte(f.text(f.top, ".git/info/exclude")), "")
	}
	fromTop := func(path string) string { return strings.TrimPrefix(path[len(f.top):], "/") }
	for _, dir := range slices.Backward(slices.Collect(f.upwards(filepath.Dir(path)))) {
		if !rules.loaded[dir] {
			rules.loaded[dir] = true
			rules.matcher.AddPatterns([]byte(f.text(dir, ".gitignore")), fromTop(dir))
		}
	}
	return rules.matcher.MatchPath(fromTop(path), isFolder)
}

// scratchName is our own folder, for products that the project gives no place. It ignores itself.
const scratchName = ".marker-watch"

// scratchFolder returns a folder in scratchName, and the commands that make it.
func scratchFolder(name string) (folder, prepare string) {
	return scratchName + "/" + name, "mkdir -p " + scratchName + " && echo '*' > " + scratchName + "/.gitignore && "
}
