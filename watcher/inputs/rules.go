package inputs

import (
	"bytes"
	"path/filepath"
	"slices"
	"strings"

	"github.com/git-pkgs/gitignore"
	"golang.org/x/sys/unix"
)

// A standing says when an entry counts.
type standing uint8

const (
	input standing = iota
	// narrowed and gitIgnored entries count only below a folder that a caller names.
	narrowed
	gitIgnored
	output
)

// rules are what one folder says of the entries below it.
type rules struct {
	files   []ruleFile
	own     *repository
	passed  inherited
	known   bool
	applied int // the generation by which the children were classified
}

type ruleFile struct {
	name  string
	stamp stamp
	text  []byte
}

// inherited is the sum of the rules of the folders above an entry.
type inherited struct {
	repository *repository
	ignores    []ignoreFile
	matcher    *gitignore.Matcher
	emitted    []string // where tsconfig files send output
}

type ignoreFile struct {
	folder string
	text   []byte
}

func (i inherited) ignored(path string, isDir bool) bool {
	return i.matcher != nil && i.matcher.MatchPath(path[1:], isDir)
}

// applyRules classifies a folder's entries if they, or any rule, have changed.
func (s *scan) applyRules(fd int, e *entry, in *scope) {
	if s.refreshRuleFiles(fd, e) && e.known {
		s.generation++
	}
	if e.applied != s.generation {
		path := e.path()
		e.passed = s.combine(e, path, *in)
		for _, child := range e.children {
			child.standing = s.classify(child, filepath.Join(path, child.name), e.passed)
		}
		e.applied, e.known = s.generation, true
	}
	in.inherited = e.passed
}

// refreshRuleFiles reads the folder's rule files again where needed, and reports any difference.
func (s *scan) refreshRuleFiles(fd int, e *entry) (differ bool) {
	var files []ruleFile
	hasRepository := false
	for _, name := range s.ruleFileNames(fd, e) {
		path := filepath.Join(e.path(), name)
		now, err := stampAt(unix.AT_FDCWD, path)
		if err != nil {
			continue
		}
		if name == ".git" {
			hasRepository = true
			continue
		}
		file := ruleFile{name: name}
		if at := slices.IndexFunc(e.files, func(old ruleFile) bool { return old.name == name }); at >= 0 {
			file = e.files[at]
		}
		if file.stamp != now {
			text := readSmallFile(path, now)
			differ = differ || !bytes.Equal(text, file.text)
			if file.text, file.stamp = text, now; now.racyAt(s.began) {
				file.stamp = stamp{}
			}
		}
		files = append(files, file)
	}
	differ = differ || len(files) != len(e.files) || hasRepository != (e.own != nil)
	if e.files = files; !hasRepository {
		e.own = nil
	} else if e.own == nil {
		e.own = &repository{dir: e.path()}
	}
	return e.own.changed(s.ctx) || differ
}

func (s *scan) ruleFileNames(fd int, e *entry) (names []string) {
	for _, name := range []string{".git", ".gitignore"} {
		if fd == unix.AT_FDCWD || e.find(name) != nil {
			names = append(names, name)
		}
	}
	if s.tool.TypeScriptOutputs && within(e.path(), s.Dir) {
		names = append(names, typeScriptConfigs(e)...)
	}
	return names
}

func (s *scan) combine(e *entry, path string, in scope) inherited {
	sum := in.inherited
	// Rules from outside do not hide a repository, the project itself or what --inputs names.
	if e.own != nil || in.home != nil && sum.ignored(path, true) {
		sum.ignores, sum.matcher = nil, nil
	}
	if e.own != nil {
		sum.repository = e.own
	}
	var emitted []string
	for _, file := range e.files {
		switch {
		case file.name != ".gitignore":
			emitted = append(emitted, emittedPaths(path, file.text)...)
		case sum.repository != nil || within(path, s.Dir):
			sum.ignores = append(slices.Clip(sum.ignores), ignoreFile{strings.TrimPrefix(path, "/"), file.text})
			sum.matcher = gitignore.New("")
			for _, ignore := range sum.ignores {
				sum.matcher.AddPatterns(ignore.text, ignore.folder)
			}
		}
	}
	sum.emitted = slices.Concat(sum.emitted, emitted)
	s.noteEmittedAside(path, emitted)
	return sum
}

func (s *scan) classify(e *entry, path string, rules inherited) standing {
	switch {
	case e.name == ".git", slices.Contains(s.Own, path), slices.Contains(s.tool.Outputs, path), matchesAny(s.ignore, path),
		s.tool.TypeScriptOutputs && (slices.Contains(rules.emitted, path) || isEmittedBesideSource(e) || s.isEmittedAside(e, path)):
		return output
	case isUsualOutput(e) && !rules.repository.tracks(s.ctx, path):
		return output
	case mayBeOutput(e, path, s.Dir) && rules.repository.canTell(s.ctx) && !rules.repository.tracks(s.ctx, path):
		return output
	case rules.ignored(path, e.isDir) && !rules.repository.tracks(s.ctx, path):
		return gitIgnored
	case e.isDir:
		return input
	case len(s.include) > 0 && !matchesAny(s.include, path),
		len(s.include) == 0 && !s.toolReads(e.name, path):
		return narrowed
	}
	return input
}

func (s *scan) toolReads(name, path string) bool {
	only := s.tool.Only
	return len(only) == 0 || matchesName(only, strings.ToLower(name)) || matchesName(only, name) ||
		slices.ContainsFunc(only, func(folder string) bool {
			return strings.HasSuffix(folder, "/") && strings.Contains(strings.TrimPrefix(path, s.Dir), "/"+folder)
		})
}

func matchesName(globs []string, name string) bool {
	return slices.ContainsFunc(globs, func(glob string) bool {
		if suffix, plain := strings.CutPrefix(glob, "*"); plain && !strings.ContainsAny(suffix, globCharacters) {
			return strings.HasSuffix(name, suffix)
		}
		matched, _ := filepath.Match(glob, name)
		return matched
	})
}
