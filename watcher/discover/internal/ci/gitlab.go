package ci

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"marker-watch-mcp/results/lazy"
)

var gitLabKeywords = []string{
	"default", "include", "stages", "variables", "workflow", "image", "services", "cache", "before_script",
	"after_script", "spec",
}

// A gitLab holds the keys of .gitlab-ci.yml and of the files that it includes.
type gitLab struct {
	*reader
	all value
	// files holds the file of each key, and read all that were read.
	files map[string]string
	read  []string
}

func (r *reader) readGitLab() {
	path := filepath.Join(r.top, ".gitlab-ci.yml")
	if !r.view.Exists(path) {
		return
	}
	g := &gitLab{reader: r, files: map[string]string{}}
	g.include(path, 0)
	for _, name := range g.all.keys() {
		if !strings.HasPrefix(name, ".") && !slices.Contains(gitLabKeywords, name) {
			g.readJob(name)
		}
	}
}

func (g *gitLab) include(path string, depth int) {
	if slices.Contains(g.read, path) || len(g.read) == maxFiles || !g.mayGoOn(path, depth) {
		return
	}
	g.read = append(g.read, path)
	file := g.load(path)
	if file == nil {
		return
	}
	if file.fields == nil {
		g.problem(path, ErrNoJobs)
		return
	}
	for _, item := range file.at("include").list() {
		local := cmp.Or(item.at("local").text, item.text)
		if local != "" && !strings.Contains(local, "://") {
			for _, included := range g.matches(local) {
				g.include(included, depth+1)
			}
			continue
		}
		name := cmp.Or(local, item.at("remote").text, item.at("component").text, item.at("project").text)
		if name != "" && !isOtherWork(name) {
			g.pipeline.Unread = append(g.pipeline.Unread, Reference{Place: Place{File: path, Line: item.line}, Name: name})
		}
	}
	g.all = merge(g.all, *file)
	for key := range file.fields {
		g.files[key] = path
	}
}

// matches returns the files that an include names. A glob is matched in its first folder.
func (g *gitLab) matches(glob string) (paths []string) {
	if !strings.Contains(glob, "*") {
		return []string{filepath.Join(g.top, glob)}
	}
	base, pattern := doublestar.SplitPattern(glob)
	for _, name := range g.view.List(g.top, base) {
		isMatch, _ := doublestar.Match(pattern, name)
		if isMatch {
			paths = append(paths, filepath.Join(g.top, base, name))
		}
	}
	return paths
}

// merge lays one value over another, as extends does: mappings are joined, and all else is replaced.
func merge(base, over value) value {
	if base.fields == nil || over.fields == nil {
		return over
	}
	joined := maps.Clone(base.fields)
	for key, field := range over.fields {
		joined[key] = merge(joined[key], field)
	}
	over.fields = joined
	return over
}

// resolve returns a job with all that it extends.
func (g *gitLab) resolve(name string, depth int) value {
	job := g.all.at(name)
	if job.fields == nil || !g.mayGoOn(g.files[name], depth) {
		return value{fields: map[string]value{}}
	}
	var base value
	for _, parent := range job.at("extends").names() {
		base = merge(base, g.resolve(parent, depth+1))
	}
	return merge(base, job)
}

// flatten returns the items of a list of lists, with each !reference replaced.
func (g *gitLab) flatten(v value, file string, depth int) (items []value) {
	if !g.mayGoOn(file, depth) {
		return nil
	}
	if v.tag == "!reference" {
		return g.flatten(g.all.at(v.names()...), file, depth+1)
	}
	for _, item := range v.list() {
		if item.items == nil {
			items = append(items, item)
		} else {
			items = append(items, g.flatten(item, file, depth+1)...)
		}
	}
	return items
}

func (g *gitLab) readJob(name string) {
	file := g.files[name]
	job := g.resolve(name, 0)
	inherited := func(key string) value {
		switch {
		case job.has(key):
			return job.at(key)
		case g.all.at("default").has(key):
			return g.all.at("default", key)
		}
		return g.all.at(key)
	}
	isDelivery := job.has("environment") || job.has("release") || isOtherWork(job.at("stage").text)
	system := systemOf(strings.Join(inherited("tags").names(), " "))
	isElsewhere := system != "linux" && system != g.system
	isOther := isOtherWork(name) && !mayCheckToo(name)
	if isOther || (isDelivery && !PromisesCheck(name)) || isElsewhere || !g.isEnforced(job, file) {
		return
	}
	lines := append(g.flatten(inherited("before_script"), file, 0), g.flatten(job.at("script"), file, 0)...)
	hasServices := len(inherited("services").items) > 0 || job.has("environment") || job.has("id_tokens")
	for _, env := range g.environments(job) {
		read := Job{HasServices: hasServices}
		for i, line := range lines {
			if !g.mayGoOn(file, 0) {
				return
			}
			read.Steps = append(read.Steps, Step{
				Place: Place{File: file, Line: line.line}, Script: line.text, Dir: g.top, Env: env, SharesShell: i > 0,
				IsAside: mayCheckToo(name),
			})
		}
		if !mendsFiles(read) || PromisesCheck(name) {
			g.pipeline.Jobs = append(g.pipeline.Jobs, read)
		}
	}
}

// environments returns a job's variables: for the first entry of its matrix, and for each further folder.
func (g *gitLab) environments(job value) (all [][]string) {
	values := map[string]string{"CI_PROJECT_DIR": g.top}
	variables := g.all.at("variables")
	if job.at("variables").fields != nil {
		variables = merge(variables, job.at("variables"))
	}
	for _, name := range variables.keys() {
		text := cmp.Or(variables.at(name).text, variables.at(name, "value").text)
		values[name] = os.Expand(text, func(used string) string {
			known, isSet := values[used]
			if !isSet || len(known)*len(text) > maxText {
				return Unknown
			}
			return known
		})
	}
	for name := range job.at("secrets").fields {
		values[name] = Secret
	}
	seen := map[string]bool{}
	for _, matrix := range job.at("parallel", "matrix").items {
		for key, choices := range matrix.fields {
			matrix.fields[key] = value{items: choices.list(), line: choices.line}
		}
		for _, c := range combinations(matrix, scope{}) {
			work := g.workOf(c, nil)
			if seen[work] {
				continue
			}
			seen[work] = true
			for key := range matrix.fields {
				values[key] = c["matrix."+strings.ToLower(key)]
			}
			all = append(all, variablesOf(values))
		}
	}
	if all == nil {
		return [][]string{variablesOf(values)}
	}
	return all
}

// isEnforced reports whether a job runs for new commits, and fails the pipeline if it fails.
func (g *gitLab) isEnforced(job value, file string) bool {
	if !isAutomatic(job) {
		return false
	}
	only := job.at("only")
	if only.fields != nil {
		only = only.at("refs")
	}
	isForCommits := func(ref string) bool { return !namesAny(ref, "tags schedules web triggers api pipelines") }
	if len(only.names()) > 0 && !slices.ContainsFunc(only.names(), isForCommits) {
		return false
	}
	rules := g.flatten(job.at("rules"), file, 0)
	return len(rules) == 0 || slices.ContainsFunc(rules, func(rule value) bool {
		return isAutomatic(rule) && mayHoldForCommit(rule.at("if").text)
	})
}

func isAutomatic(part value) bool {
	return part.at("allow_failure").text != "true" && !namesAny(part.at("when").text, "never manual failure")
}

var gitLabVariable = lazy.Regexp(`\$\{?(\w+)\}?`)

// mayHoldForCommit works a rule out as one of GitHub's expressions, which it is but for its spelling.
func mayHoldForCommit(condition string) bool {
	condition = strings.ReplaceAll(gitLabVariable().ReplaceAllString(condition, "$1"), `"`, "'")
	if strings.HasPrefix(condition, "CI_COMMIT_TAG =~") && !strings.Contains(condition, "||") {
		return false
	}
	return slices.ContainsFunc([]string{"push", "merge_request_event"}, func(source string) bool {
		return scope{"ci_pipeline_source": source, "ci_commit_tag": ""}.mayHold(condition)
	})
}
