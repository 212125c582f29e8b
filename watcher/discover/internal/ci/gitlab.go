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
	"marker-watch-mcp/watcher/discover/internal/list"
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
	// depth counts the pipelines that have started this one.
	depth int
}

func (r *reader) readGitLab() {
	path := filepath.Join(r.top, ".gitlab-ci.yml")
	if !r.view.Exists(path) {
		return
	}
	g := &gitLab{reader: r, files: map[string]string{}}
	g.include(path, 0)
	g.readJobs()
}

func (g *gitLab) readJobs() {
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
	g.includeAll(file.at("include"), path, depth+1)
	g.all = merge(g.all, *file)
	for key := range file.fields {
		g.files[key] = path
	}
}

// unlistedTemplates begin the names of GitLab's own templates that enforce no check of the code.
const unlistedTemplates = `Workflows/ Jobs/Secret-Detection Jobs/Dependency-Scanning Jobs/Container-Scanning
	Jobs/License-Scanning Jobs/Code-Quality Jobs/DAST Jobs/Build Code-Quality`

// includeAll reads the files that a list in one file names, and names those that lie elsewhere.
func (g *gitLab) includeAll(items value, path string, depth int) {
	for _, item := range items.list() {
		local := cmp.Or(item.at("local").text, item.text)
		if local != "" && !strings.Contains(local, "://") {
			for _, included := range g.matches(local) {
				g.include(included, depth)
			}
			continue
		}
		name := local
		for _, key := range []string{"remote", "component", "project", "template", "artifact"} {
			name = cmp.Or(name, item.at(key).text)
		}
		if name != "" && !isOtherWork(name) && !list.HasPrefixOf(unlistedTemplates, name) {
			g.pipeline.Unread = append(g.pipeline.Unread, Reference{Place: Place{File: path, Line: item.line}, Name: name})
		}
	}
}

// maxGlobFolders bounds the folders in which one include's glob is matched.
const maxGlobFolders = 200

// matches returns the files that an include names.
func (g *gitLab) matches(glob string) (paths []string) {
	if !strings.Contains(glob, "*") {
		return []string{filepath.Join(g.top, glob)}
	}
	// For GitLab, **.yml spans folders too.
	base, pattern := doublestar.SplitPattern(strings.ReplaceAll(glob, "**.", "**/*."))
	folders := []string{""}
	for i := 0; i < len(folders) && i < maxGlobFolders; i++ {
		for _, name := range g.view.List(g.top, base, folders[i]) {
			name = folders[i] + name
			isFolder := strings.HasSuffix(name, "/")
			switch {
			case isFolder && strings.Contains(pattern, "/") && !list.Mentions(name, ".git/ node_modules/"):
				folders = append(folders, name)
			case !isFolder && list.MatchesGlob(pattern, name):
				paths = append(paths, filepath.Join(g.top, base, name))
			}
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
	isAside := isOtherWork(name) || (isDelivery && !PromisesCheck(name))
	isMeasured := enforcesNothing(name) || (isAside && enforcesNothing(job.at("stage").text))
	if isMeasured || (isAside && job.has("trigger")) || isElsewhere || !g.isEnforced(job, file) {
		return
	}
	if job.at("trigger").has("include") && g.mayGoOn(file, g.depth) {
		child := &gitLab{reader: g.reader, files: map[string]string{}, depth: g.depth + 1}
		child.includeAll(job.at("trigger", "include"), file, 0)
		child.readJobs()
		return
	}
	lines := append(g.flatten(inherited("before_script"), file, 0), g.flatten(job.at("script"), file, 0)...)
	for _, step := range job.at("run").items {
		lines = append(lines, step.at("script").list()...)
	}
	hasServices := len(inherited("services").items) > 0 || (job.has("environment") && !isAside) || job.has("id_tokens")
	for _, env := range g.environments(job) {
		read := Job{HasServices: hasServices}
		for i, line := range lines {
			if !g.mayGoOn(file, 0) {
				return
			}
			script := gitLabInput().ReplaceAllString(line.text, Unknown)
			read.Steps = append(read.Steps, Step{
				Place: Place{File: file, Line: line.line}, Script: script, Dir: g.top, Env: env, SharesShell: i > 0,
				IsAside: isAside,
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

var gitLabInput = lazy.Regexp(`\$\[\[.*?\]\]`)
