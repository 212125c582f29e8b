package inputs

import (
	"bytes"
	"path/filepath"
	"slices"
	"strings"

	"github.com/git-pkgs/gitignore"
	"golang.org/x/sys/unix"

	"marker-watch-mcp/watcher/disk"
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
	repository   *repository
	ignores      []ignoreFile
	matcher      *gitignore.Matcher
	emitted      []string // where tsconfig files send output
	included     []string // the globs of what they compile
	search       search
	likelyOutput bool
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
			s.classify(child, filepath.Join(path, child.name), e.passed)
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
		differ = file.refresh(path, now, s.began) || differ
		files = append(files, file)
	}
	differ = differ || len(files) != len(e.files) || hasRepository != (e.own != nil)
	if e.files = files; !hasRepository {
		e.own = nil
	} else if e.own == nil {
		e.own = &repository{dir: e.path()}
	}
	return e.own.changed(s.ctx, s.began) || differ
}

func (s *scan) ruleFileNames(fd int, e *entry) (names []string) {
	for _, name := range []string{".git", ".gitignore"} {
		if fd == unix.AT_FDCWD || e.find(name) != nil {
			names = append(names, name)
		}
	}
	if fd != unix.AT_FDCWD || disk.Contains(s.Dir, e.path()) {
		names = append(names, typeScriptConfigs(e)...)
	}
	return names
}

func (s *scan) combine(e *entry, path string, in scope) inherited {
	sum := in.inherited
	sum.search, sum.likelyOutput = e.search, e.likelyOutput
	// Rules from outside do not hide a repository, the project itself or what --inputs names.
	if e.own != nil || in.home != nil && sum.ignored(path, true) {
		sum.ignores, sum.matcher = nil, nil
	}
	if in.home != nil {
		sum.search, sum.likelyOutput = everything, false
	}
	if e.own != nil {
		sum.repository = e.own
		for _, file := range e.own.excludes {
			sum.addIgnores(path, file.text)
		}
	}
	var emitted []string
	for _, file := range e.files {
		switch {
		case file.name != ".gitignore":
			config := readTypeScriptConfig(path, file.text)
			emitted, sum.included = append(emitted, config.emitted(path)...), slices.Concat(sum.included, config.included(path))
		case sum.repository != nil || disk.Contains(s.Dir, path) || in.mode != passThrough:
			sum.addIgnores(path, file.text)
		}
	}
	sum.emitted = slices.Concat(sum.emitted, emitted)
	if s.tool.TypeScriptOutputs {
		s.noteEmittedAside(path, emitted)
	}
	return sum
}

func (i *inherited) addIgnores(folder string, text []byte) {
	if len(text) == 0 {
		return
	}
	i.ignores = append(slices.Clip(i.ignores), ignoreFile{strings.TrimPrefix(folder, "/"), text})
	i.matcher = gitignore.New("")
	for _, ignore := range i.ignores {
		i.matcher.AddPatterns(ignore.text, ignore.folder)
	}
}

// refresh reads the file again if its stamp is new, and reports whether the text differs.
func (f *ruleFile) refresh(path string, now stamp, began int64) (differs bool) {
	if f.stamp == now {
		return false
	}
	text := readSmallFile(path, now)
	differs = !bytes.Equal(text, f.text)
	if f.text, f.stamp = text, now; now.racyAt(began) {
		f.stamp = stamp{size: -1}
	}
	return differs
}
