package makefile

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"marker-watch-mcp/watcher/disk"
	"marker-watch-mcp/watcher/environ"
)

const (
	maxFileBytes  = 8 << 20
	maxTotalBytes = 32 << 20
	// maxFiles counts every attempt to read, so includes that multiply come to an end.
	maxFiles = 5000
	// maxGlobEntries bounds the directory entries that all wildcards together look at.
	maxGlobEntries = 200_000
)

// sources reads files and variables for the parser, within limits, through a view that notices changes.
type sources struct {
	view                      *disk.View
	dir                       string
	attempts, bytes, searched int
	globs                     map[string][]string
}

func newSources(dir string, env environ.Env) *sources {
	s := &sources{view: disk.NewView(env), dir: dir, globs: map[string][]string{}}
	s.view.Track(s.globsChanged)
	return s
}

// locate does not clean the path, as link/.. is not where link is.
func (s *sources) locate(name string) string {
	if filepath.IsAbs(name) {
		return s.unmask(name)
	}
	return s.dir + "/" + name
}

// maskedDir holds the place of the working directory while text is split into names and
// searched for wildcards, so that a folder called "my [app]" reads as any other does.
const maskedDir = "/\x02"

func (s *sources) mask(text string) string {
	if !strings.ContainsAny(s.dir, blanks+shellSpecials) {
		return text
	}
	return strings.ReplaceAll(text, s.dir, maskedDir)
}

func (s *sources) unmask(text string) string { return strings.ReplaceAll(text, maskedDir, s.dir) }

// read returns a file's text. Its errors do not repeat the name.
func (s *sources) read(name string) (string, disk.Stamp, error) {
	s.attempts++
	if s.attempts > maxFiles {
		return "", disk.Stamp{}, fmt.Errorf("more than %d files are included", maxFiles)
	}
	if s.bytes <= maxTotalBytes {
		text, stamp, err := s.view.ReadUTF8(s.locate(name), maxFileBytes)
		s.bytes += len(text)
		if s.bytes <= maxTotalBytes {
			return text, stamp, err
		}
	}
	return "", disk.Stamp{}, fmt.Errorf("the included files are larger than %d MiB together", maxTotalBytes>>20)
}

func (s *sources) expandHome(name string) string {
	if strings.HasPrefix(name, "~/") {
		return s.view.Getenv("HOME") + name[1:]
	}
	return name
}

// glob returns the existing files that a pattern names, sorted, and whether that is all of them.
func (s *sources) glob(pattern string) (names []string, complete bool) {
	names, found := s.globs[pattern]
	if !found {
		names = s.search(pattern, &s.searched)
		if s.searched > maxGlobEntries {
			return nil, false
		}
		s.globs[pattern] = names
	}
	return names, true
}

func hasWildcard(name string) bool { return strings.ContainsAny(name, "*?[") }

// search differs from filepath.Glob in being bounded, and in passing over dot files as make does.
func (s *sources) search(pattern string, searched *int) []string {
	prefixes := []string{""}
	for segment := range strings.SplitAfterSeq(pattern, "/") {
		var longer []string
		for _, prefix := range prefixes {
			*searched++
			if *searched > maxGlobEntries {
				return nil
			}
			if !hasWildcard(segment) {
				longer = append(longer, prefix+segment)
				continue
			}
			entries, _ := os.ReadDir(s.locate(prefix))
			*searched += len(entries)
			longer = append(longer, matching(entries, prefix, segment)...)
		}
		prefixes = longer
	}
	return slices.DeleteFunc(prefixes, func(name string) bool {
		_, err := disk.StampOf(s.locate(name))
		return err != nil
	})
}

func matching(entries []fs.DirEntry, prefix, segment string) (names []string) {
	pattern := strings.TrimSuffix(segment, "/")
	slash := segment[len(pattern):]
	pattern = strings.ReplaceAll(pattern, "[!", "[^")
	for _, entry := range entries {
		name := entry.Name()
		if matched, _ := filepath.Match(pattern, name); matched && (name[0] != '.' || pattern[0] == '.') {
			names = append(names, prefix+name+slash)
		}
	}
	return names
}

func (s *sources) globsChanged(environ.Env) bool {
	for pattern, names := range s.globs {
		if !slices.Equal(names, s.search(pattern, new(0))) {
			return true
		}
	}
	return false
}
