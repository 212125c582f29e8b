package ci

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"marker-watch-mcp/watcher/discover/internal/list"
	"marker-watch-mcp/watcher/disk"
)

// A frame is what a part of a workflow inherits.
type frame struct {
	file  string
	depth int
	scope scope
	// events are those that start the workflow.
	events []scope
	env    map[string]string
	// dir and shell are the defaults for a script.
	dir, shell string
	mayFail    bool
	// enforcesNothing marks a workflow whose name says so.
	enforcesNothing bool
	// isAside marks a job in which only the known tools count.
	isAside bool
	// onlySteps, if set, holds the numbers of the job's steps that count. The others only prepare them.
	onlySteps []int
}

func (s scope) with(more map[string]string) scope {
	joined := maps.Clone(s)
	maps.Copy(joined, more)
	return joined
}

func (s scope) isTrue(v value) bool { return s.fillIn(v.text) == "true" }

func (s scope) systemOf(job value) string {
	labels := append(job.at("runs-on").names(), job.at("runs-on", "labels").names()...)
	if job.has("uses") {
		// The workflow that is called gets its runner as an input.
		for _, input := range job.at("with").fields {
			if strings.Contains(input.text, "matrix.") {
				labels = append(labels, input.text)
			}
		}
	}
	return systemOf(s.fillIn(strings.Join(labels, " ")))
}

func (f frame) allows(part value) bool { return len(f.eventsFor(part)) > 0 }

// eventsFor returns those of the frame's events for which the condition of a job or a step may hold.
func (f frame) eventsFor(part value) []scope {
	condition := part.at("if").text
	return slices.DeleteFunc(slices.Clone(f.events), func(event scope) bool {
		return condition != "" && !f.scope.with(event).mayHold(condition)
	})
}

// enter adds the variables and defaults of a workflow, a job or a step.
func (f frame) enter(part value) frame {
	outer := f.scope
	f.scope = maps.Clone(f.scope)
	f.env = maps.Clone(f.env)
	for name, v := range part.at("env").fields {
		f.env[name] = outer.fillIn(v.text)
		f.scope["env."+strings.ToLower(name)] = f.env[name]
	}
	f.dir = cmp.Or(part.at("working-directory").text, part.at("defaults", "run", "working-directory").text, f.dir)
	f.shell = cmp.Or(part.at("shell").text, part.at("defaults", "run", "shell").text, f.shell)
	f.mayFail = f.mayFail || f.scope.isTrue(part.at("continue-on-error"))
	return f
}

// call returns the frame of an action or a workflow that is used with some inputs.
func (f frame) call(file string, declared, given value) frame {
	outer := f.scope
	f.scope = maps.Clone(f.scope)
	maps.DeleteFunc(f.scope, func(name, _ string) bool { return strings.HasPrefix(name, "inputs.") })
	for name, input := range declared.fields {
		f.scope["inputs."+strings.ToLower(name)] = outer.fillIn(input.at("default").text)
	}
	for name, input := range given.fields {
		f.scope["inputs."+strings.ToLower(name)] = outer.fillIn(input.text)
	}
	f.file = file
	f.depth++
	f.dir = ""
	f.shell = ""
	return f
}

func (r *reader) readWorkflows() {
	dir := filepath.Join(r.top, ".github/workflows")
	names := slices.DeleteFunc(r.view.List(dir), func(name string) bool {
		ending := strings.ToLower(filepath.Ext(name))
		return ending != ".yml" && ending != ".yaml"
	})
	if len(names) > maxFiles {
		r.problem(dir, fmt.Errorf("only the first %d workflows are read", maxFiles))
		names = names[:maxFiles]
	}
	var all []value
	for _, name := range names {
		all = append(all, *cmp.Or(r.load(filepath.Join(dir, name)), &value{}))
	}
	for i, name := range names {
		path := filepath.Join(dir, name)
		started := eventsAmong(all, all[i], 0)
		if r.loaded[path] == nil || len(started) == 0 {
			continue
		}
		title := name + " " + all[i].at("name").text
		// These events mostly serve labels, comments and deployments.
		isForOtherWork := list.Has("pull_request_target workflow_run", started[0]["github.event_name"])
		r.readWorkflow(all[i], frame{
			file: path, events: started, env: map[string]string{},
			scope:           started[0].with(scope{"github.workspace": r.top}),
			enforcesNothing: enforcesNothing(title),
			isAside:         isOtherWork(title) || isForOtherWork,
		})
	}
}

func (r *reader) readWorkflow(workflow value, f frame) {
	jobs := workflow.at("jobs")
	if jobs.fields == nil {
		r.problem(f.file, ErrNoJobs)
	}
	f = f.enter(workflow)
	for _, id := range jobs.keys() {
		job := jobs.at(id)
		name := id + " " + embedded().ReplaceAllString(job.at("name").text, "")
		environment := cmp.Or(job.at("environment").text, job.at("environment", "name").text)
		isDeployed := environment != "" && !namesAny(environment, "ci")
		if enforcesNothing(name) || (f.enforcesNothing && !PromisesCheck(name)) || !f.allows(job) {
			continue
		}
		for _, run := range r.runsOf(job, f) {
			if !r.mayGoOn(f.file, f.depth) {
				return
			}
			inner := f
			inner.isAside = isOtherWork(name) || ((f.isAside || isDeployed) && !PromisesCheck(name))
			inner.events = f.eventsFor(job)
			inner.scope = f.scope.with(run.entry)
			inner.onlySteps = run.onlySteps
			inner.scope["runner.os"] = "Linux"
			if inner.scope.systemOf(job) == "darwin" {
				inner.scope["runner.os"] = "macOS"
			}
			r.readJob(name, job, inner.enter(job))
		}
	}
}

func (r *reader) readJob(name string, job value, f frame) {
	if job.has("uses") {
		r.readCalledWorkflow(name, job, f)
		return
	}
	// The environment of a job that delivers is where its work goes, and not what its tests use.
	read := Job{HasServices: len(job.at("services").fields) > 0 || (job.has("environment") && !f.isAside)}
	r.readSteps(&read, job.at("steps"), f)
	if !mendsFiles(read) || PromisesCheck(name) {
		r.pipeline.Jobs = append(r.pipeline.Jobs, read)
	}
}

func (r *reader) readCalledWorkflow(name string, job value, f frame) {
	uses := job.at("uses")
	if !strings.HasPrefix(uses.text, "./") {
		path, _, _ := strings.Cut(uses.text, "@")
		unread := Reference{Place: Place{File: f.file, Line: uses.line}, Name: path}
		isListed := slices.ContainsFunc(r.pipeline.Unread, func(other Reference) bool { return other.Name == path })
		if !isOtherWork(name+" "+filepath.Base(path)) && !f.isAside && !isListed {
			r.pipeline.Unread = append(r.pipeline.Unread, unread)
		}
		return
	}
	path := filepath.Join(r.top, uses.text)
	called := r.load(path)
	if called == nil {
		return
	}
	f = f.call(path, called.at("on", "workflow_call", "inputs"), job.at("with"))
	f.env = map[string]string{}
	f.enforcesNothing = false
	maps.DeleteFunc(f.scope, func(name, _ string) bool { return strings.HasPrefix(name, "matrix") })
	r.readWorkflow(*called, f)
}

func (r *reader) readSteps(job *Job, steps value, outer frame) {
	for i, step := range steps.items {
		if !r.mayGoOn(outer.file, outer.depth) {
			return
		}
		f := outer.enter(step)
		if failsLater(step, steps.items[i+1:]) {
			f.mayFail = outer.mayFail
		}
		f.mayFail = f.mayFail || (f.onlySteps != nil && !slices.Contains(f.onlySteps, i))
		f.onlySteps = nil
		uses := step.at("uses")
		switch {
		case !f.allows(step):
		case step.has("parallel"):
			r.readSteps(job, step.at("parallel"), f)
		case step.has("run"):
			script := step.at("run")
			job.Steps = append(job.Steps, r.stepOf(job, step, f.scope.fillIn(script.text), script.line, f))
		case strings.HasPrefix(uses.text, "./"):
			r.readLocalAction(job, step, f)
		case checksOutAnother(step):
			return
		case strings.HasPrefix(uses.text, "actions/checkout") && !step.at("with").has("repository"):
			job.checkout = r.folderOf(f.scope.fillIn(step.at("with", "path").text))
		default:
			r.readAction(job, step, f)
		}
	}
}

// failsLater reports whether a step that may fail has its outcome turned into a failure by a later one.
func failsLater(step value, later []value) bool {
	if !step.has("id") {
		return false
	}
	outcome := "steps." + step.at("id").text + ".outcome"
	return slices.ContainsFunc(later, func(other value) bool {
		script := other.at("run").text
		return strings.Contains(other.at("if").text+script, outcome) && strings.Contains(script, "exit 1")
	})
}

// checksOutAnother reports whether a step puts another repository in the project's place.
func checksOutAnother(step value) bool {
	repository := step.at("with", "repository").text
	return strings.HasPrefix(step.at("uses").text, "actions/checkout") && repository != "" &&
		!strings.Contains(repository, "${{") && !step.at("with").has("path")
}

func (r *reader) stepOf(job *Job, step value, script string, line int, f frame) Step {
	name := step.at("name").text
	read := Step{
		Place: Place{File: f.file, Line: line}, Name: name, Script: script,
		IsAside: IsNoCheck(name) || (f.isAside && !saysThatItChecks(name, "")),
		Dir:     r.folderOf(f.scope.fillIn(f.dir)), Env: variablesOf(f.env), MayFail: f.mayFail,
	}
	isPullRequest := func(event scope) bool { return event["github.event_name"] == "pull_request" }
	setsUpOrScans := namesAny(name, setUpWords+" "+unlistedWords)
	read.judgesChange = !setsUpOrScans && slices.ContainsFunc(f.eventsFor(step), isPullRequest)
	if job.checkout != "" && disk.Contains(job.checkout, read.Dir) {
		read.Dir = filepath.Join(r.top, strings.TrimPrefix(read.Dir, job.checkout))
	}
	for name := range step.at("env").fields {
		read.NeedsSecret = read.NeedsSecret || IsSecret(name, f.env[name])
	}
	shell, _, _ := strings.Cut(f.scope.fillIn(f.shell), " ")
	if shell != "" && !namesAny(shell, "sh bash") {
		read.OtherShell = shell
	}
	return read
}

func (r *reader) folderOf(path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(r.top, path)
}

// IsSecret reports whether a variable holds a secret, other than one for CI's own caches and reports.
func IsSecret(name, text string) bool {
	const ownServices = "github gh codecov coveralls turbo nx sonar npm codspeed deepsource cc"
	return strings.Contains(text, Secret) && !namesAny(name, ownServices) && name != "NODE_AUTH_TOKEN"
}

func (r *reader) readLocalAction(job *Job, step value, f frame) {
	dir := filepath.Join(r.top, step.at("uses").text)
	for _, name := range []string{"action.yml", "action.yaml"} {
		path := filepath.Join(dir, name)
		if !r.view.Exists(path) {
			continue
		}
		action := r.load(path)
		if action != nil {
			f = f.call(path, action.at("inputs"), step.at("with"))
			f.scope["github.action_path"] = dir
			r.readSteps(job, action.at("runs", "steps"), f)
		}
		return
	}
}
