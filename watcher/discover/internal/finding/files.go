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

	"github.com/git-pkgs/gitignore"
	"github.com/pelletier/go-toml/v2"

	"marker-watch-mcp/watcher/disk"
)

// maxSearched bounds the folders that one search for a file lists.
const maxSearched = 300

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

// settings returns the text of configuration files without blanks or quotes, as in watch:true.
func (f *finder) settings(dir string, names ...string) string {
	return strings.NewReplacer(" ", "", "\t", "", "\n", "", `"`, "", "'", "").Replace(f.text(dir, names...))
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

// isIgnored reports whether git ignores the path, as a folder if it is one or has no extension.
func (f *finder) isIgnored(path string) bool {
	if path == f.top || !disk.Contains(f.top, path) {
		return false
	}
	rules := &f.ignores
	if rules.matcher == nil {
		rules.matcher, rules.loaded = gitignore.New(""), map[string]bool{}
		rules.matcher.AddPatterns([]byte(f.text(f.top, ".git/info/exclude")), "")
	}
	fromTop := func(path string) string { return strings.TrimPrefix(path[len(f.top):], "/") }
	for _, dir := range slices.Backward(slices.Collect(f.upwards(filepath.Dir(path)))) {
		if !rules.loaded[dir] {
			rules.loaded[dir] = true
			rules.matcher.AddPatterns([]byte(f.text(dir, ".gitignore")), fromTop(dir))
		}
	}
	name := fromTop(path)
	if filepath.Ext(strings.TrimPrefix(filepath.Base(path), ".")) != "" && !f.IsFolder(path) {
		return rules.matcher.MatchPath(name, false)
	}
	// A rule such as dist/* ignores all that a folder holds, though not the folder.
	return rules.matcher.MatchPath(name, true) || rules.matcher.MatchPath(name+"/any-output", false)
}

// mayWrite reports whether a tool's product at the path leaves `git status` as it was.
func (f *finder) mayWrite(path string) bool {
	return !f.inCheckout || path == "/dev/null" || f.isIgnored(path)
}

// scratchFolder returns a folder, from dir, for products that the project gives no place,
// and the commands that make it. The folder ignores itself.
func scratchFolder(name string) (folder, prepare string) {
	return ".marker-watch/" + name, "mkdir -p .marker-watch && echo '*' > .marker-watch/.gitignore && "
}
