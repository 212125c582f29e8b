package inputs

import (
	"slices"
	"strings"

	"marker-watch-mcp/watcher/internal/filekind"
)

// A fileClass says when an entry counts as an input.
type fileClass uint8

const (
	input fileClass = iota
	// narrowed and gitIgnored entries count only below a folder that a caller names.
	narrowed
	gitIgnored
	output
)

// classify sets an entry's class, and for a folder what counts inside it.
func (s *scan) classify(e *entry, path string, rules inherited) {
	e.search, e.likelyOutput = rules.search, rules.likelyOutput
	untracked := func() bool { return !rules.repository.tracks(s.ctx, path) }
	ignored := rules.search == forIncluded || rules.ignored(path, e.isDir)
	namedLikeOutput := isNamedLikeOutput(e, path, s.Dir) && rules.repository.canTell(s.ctx) && untracked()
	// No watcher wakes for an agent's notes, so they would only make its verdict stale.
	onlyTracked := isToolFolder(e) && !s.ForRuns
	switch {
	case s.isKnownOutput(e, path, rules):
		e.class = output
	case rules.search == forTracked && untracked():
		e.class = output
	case (isCache(e) || onlyTracked) && untracked():
		if e.class = output; e.isDir && e.name != "node_modules" {
			e.searchIgnored(path, rules)
		}
	case namedLikeOutput && !e.isDir && !s.ForRuns:
		e.class = output
	case ignored && untracked():
		e.class, e.likelyOutput = gitIgnored, !filekind.IsEnv(e.name)
		switch {
		case e.isDir && s.ForRuns && rules.search == everything && !e.holdsData && isImported(e, path, s.Dir):
			e.class, e.search = input, forCode
		case e.isDir:
			e.searchIgnored(path, rules)
		case readsIgnored(e, path, rules):
			e.class = s.classOfFile(e.name, path)
		}
	case e.isDir:
		e.class, e.likelyOutput = input, e.likelyOutput || namedLikeOutput
		if onlyTracked {
			e.search = forTracked
		}
		// Outside a checkout nothing else tells a watcher's output from an edit.
		if namedLikeOutput && rules.repository == nil && !s.ForRuns {
			e.search = forSources
		}
	case rules.search == forSources && !filekind.IsSource(e.name):
		e.class = narrowed
	default:
		e.class = s.classOfFile(e.name, path)
		e.likelyOutput = e.likelyOutput || hasAnySuffix(e.name, outputSuffixes) && untracked()
	}
}

func (e *entry) searchIgnored(path string, rules inherited) {
	if search := searchOfIgnored(e, path, rules); search != everything && !e.holdsData {
		e.class, e.search, e.likelyOutput = input, search, true
	}
}

func (s *scan) isKnownOutput(e *entry, path string, rules inherited) bool {
	if e.name == ".git" || e.markedAsCache || matchesAny(s.ignore, path) {
		return true
	}
	if slices.Contains(s.Own, path) || slices.Contains(s.tool.Outputs, path) {
		return true
	}
	return s.tool.TypeScriptOutputs &&
		(slices.Contains(rules.emitted, path) || isEmittedBesideSource(e) || s.isEmittedAside(e, path))
}

func (s *scan) classOfFile(name, path string) fileClass {
	if len(s.include) > 0 && !matchesAny(s.include, path) || len(s.include) == 0 && !s.toolReads(name, path) {
		return narrowed
	}
	return input
}

func (s *scan) toolReads(name, path string) bool {
	only := s.tool.Only
	return len(only) == 0 || filekind.Matches(only, strings.ToLower(name)) || filekind.Matches(only, name) ||
		s.isInToolsFolder(path)
}

// isInToolsFolder reports whether a path lies in a folder of which the tool reads every file, such as testdata.
func (s *scan) isInToolsFolder(path string) bool {
	return slices.ContainsFunc(s.tool.Only, func(folder string) bool {
		return strings.HasSuffix(folder, "/") && strings.Contains(strings.TrimPrefix(path, s.Dir), "/"+folder)
	})
}
