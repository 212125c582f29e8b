// Package ci reads what a project runs on a push or a pull request, from GitHub workflows and GitLab CI.
// It gives shell text with its folder and variables. It runs nothing, and knows nothing of what is safe.
package ci

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"go.yaml.in/yaml/v3"

	"marker-watch-mcp/watcher/discover/internal/yamlfile"
	"marker-watch-mcp/watcher/disk"
	"marker-watch-mcp/watcher/makefile"
)

const (
	// Unknown stands in text for a value that only a run could tell. Secret is such a value.
	Unknown = makefile.Computed
	Secret  = Unknown + "secret" + Unknown

	// maxFiles bounds the workflows, and the files that GitLab CI includes.
	maxFiles = 100
	// maxNesting bounds actions, workflows and templates that use others.
	maxNesting = 8
	// maxSteps bounds the jobs and steps of all files together.
	maxSteps = 5000
	// maxText bounds a script or a value, once its variables are filled in.
	maxText = 64 << 10
)

// A Pipeline is all that CI runs. Its paths are absolute.
type Pipeline struct {
	Jobs []Job
	// Unread lists the workflows that lie in other repositories and may check code.
	Unread   []Reference
	Problems []Problem
}

// A Job is steps that run in turn, in one checkout.
type Job struct {
	Steps []Step
	// HasServices says that it has a database, an account or another service at hand.
	HasServices bool
	// checkout is the folder into which the job has put the project, if it chose one.
	checkout string
}

// A Step is shell text that ends at its first failure.
type Step struct {
	Place
	Name, Script, Dir string
	// Env holds its variables, each as NAME=value.
	Env []string
	// SharesShell says that it goes on where the step before it ended, in the same folder and with its variables.
	SharesShell bool
	// IsAside says that its name, or its job's, promises no check. Only the known tools in it count.
	IsAside bool
	// MayFail marks a step that enforces nothing.
	MayFail bool
	// NeedsSecret says that the step itself, and not only its job, is given a secret.
	NeedsSecret bool
	// OtherShell names the program that runs the script, if that is no sh.
	OtherShell string
	// judgesChange says that it runs for a pull request, and that its name does not say that it sets up or scans.
	judgesChange bool
}

// A Place is a line of a file.
type Place struct {
	File string
	Line int
}

// A Reference is the name of something that a file uses.
type Reference struct {
	Place
	Name string
}

// ErrNoJobs is the Problem of a file that hides no step, such as one that is all comments.
var ErrNoJobs = errors.New("it has no table of jobs")

// A Problem is a file that could not be read.
type Problem struct {
	File string
	Err  error
}

type reader struct {
	view *disk.View
	top  string
	// system is "linux" or "darwin".
	system   string
	pipeline Pipeline
	steps    int
	loaded   map[string]*value
}

// Read returns the pipeline of the checkout at top, as far as it is for a system such as "linux".
func Read(view *disk.View, top, system string) Pipeline {
	r := &reader{view: view, top: top, system: system, loaded: map[string]*value{}}
	r.readWorkflows()
	r.readGitLab()
	return r.pipeline
}

// load decodes a file. It returns nil, and names the file, if that cannot be done.
func (r *reader) load(path string) *value {
	if !disk.Contains(r.top, path) {
		r.problem(path, errors.New("it is outside the project"))
		return nil
	}
	if known, wasRead := r.loaded[path]; wasRead {
		return known
	}
	r.loaded[path] = nil
	decoded := new(value)
	content, err := r.view.Read(path)
	if err == nil {
		err = yamlfile.Decode([]byte(content), decoded)
	}
	if err != nil {
		r.problem(path, err)
		return nil
	}
	r.loaded[path] = decoded
	return decoded
}

func (r *reader) problem(path string, err error) {
	if mismatch, is := errors.AsType[*yaml.TypeError](err); is {
		err = errors.New(mismatch.Errors[0])
	}
	if !slices.ContainsFunc(r.pipeline.Problems, func(p Problem) bool { return p.File == path }) {
		r.pipeline.Problems = append(r.pipeline.Problems, Problem{File: path, Err: err})
	}
}

// mayGoOn counts a job or a step, and names its file if that is past a limit.
func (r *reader) mayGoOn(path string, depth int) bool {
	r.steps++
	switch {
	case r.steps > maxSteps:
		r.problem(path, fmt.Errorf("CI has more than %d steps, so checks may be missing", maxSteps))
	case depth > maxNesting:
		r.problem(path, fmt.Errorf("it uses itself, or nests more than %d deep", maxNesting))
	default:
		return true
	}
	return false
}

func variablesOf(values map[string]string) (variables []string) {
	for _, name := range slices.Sorted(maps.Keys(values)) {
		variables = append(variables, name+"="+values[name])
	}
	return variables
}
