package read

// Each command of a job becomes an entry, with what the job so far says of it.

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"marker-watch-mcp/watcher/discover/internal/ci"
	"marker-watch-mcp/watcher/discover/internal/list"
	"marker-watch-mcp/watcher/discover/internal/shell"
	"marker-watch-mcp/watcher/disk"
	"marker-watch-mcp/watcher/environ"
)

// command adds a simple command, with its variables before it. Its redirections are dropped: the output is ours.
func (w *jobWalk) command(c shell.Call, line int) {
	deploys := w.step.IsAside && ci.Deploys(strings.Join(c.Args[:min(3, len(c.Args))], " "))
	w.usesService = w.usesService || startsService(c.Args) || deploys
	w.hasChanged = w.hasChanged || w.changesWhatIsChecked(c)
	if list.Has("mvn mvnw", filepath.Base(c.Args[0])) {
		c.Args = withoutJavaVersion(c.Args)
	}
	for i, word := range c.Args {
		c.Args[i] = w.fromFolder(c.Dir, word)
	}
	text := strings.TrimSpace(w.shell.Spell(c.Args))
	if slices.ContainsFunc(c.Args, func(word string) bool { return w.shell.IsPattern(word) && list.Mentions(word, "{") }) {
		// Only bash expands braces.
		text = "bash -c " + shell.Quote(text)
	}
	if c.Unset != "" {
		text += " " + shell.Quote(computed)
	}
	command := Command{Entry: Entry{Line: shell.SpellVariables(w.carried(c)) + text}, Args: c.Args}
	for _, variable := range c.Env {
		name, value, _ := strings.Cut(variable, "=")
		if ci.IsSecret(name, value) {
			command.TestObstacle = NeedsSecret
		}
	}
	if c.Env.Database() != "" || slices.ContainsFunc(w.carried(c), leadsToService) {
		command.TestObstacle = cmp.Or(command.TestObstacle, TestsNeedService)
	}
	if !isForOtherSystem(c) {
		w.add(command, line)
	}
}

// compound adds syntax that cannot be taken whole. A command inside it may still serve, or be named.
func (w *jobWalk) compound(statement *syntax.Stmt) {
	text := shell.Printed(statement)
	env := w.carried(w.shell.State)
	for _, variable := range w.shell.State.Env {
		name, _, _ := strings.Cut(variable, "=")
		if list.Mentions(text, "$"+name+" ${"+name) {
			env = env.With(variable)
		}
	}
	syntax.Walk(statement, func(node syntax.Node) bool {
		if inner, isCall := node.(*syntax.CallExpr); isCall && len(inner.Args) > 0 {
			w.usesService = w.usesService || startsService(strings.Fields(shell.Printed(inner)))
		}
		return true
	})
	command := Command{Entry: Entry{Line: text, Given: env, IsCompound: true}}
	w.shell.Forget(statement)
	// General commands such as grep can check something too.
	fails := strings.Contains(text, "exit 1")
	isTest := list.Has("test [", shell.FirstWord(statement))
	searchesFiles := (fails || isTest) && !w.step.IsAside && fileSearch().MatchString(text)
	exitsInCheck := (fails && ci.PromisesCheck(w.step.Name)) || searchesFiles
	failsOnFinding := (statement.Negated || exitsInCheck) && list.Mentions(text, "grep diff")
	checks := failsOnFinding || comparison().MatchString(text)
	if checks && shell.ListerIn(statement) == nil {
		command.Name = "check"
	}
	w.add(command, int(statement.Pos().Line()))
}

func (w *jobWalk) add(command Command, line int) {
	command.Dir = w.shell.State.Dir
	if !disk.Contains(w.project.Root, command.Dir) {
		return
	}
	file, _ := filepath.Rel(command.Dir, w.step.File)
	command.Source = fmt.Sprintf("%s:%d", file, w.step.Line+line-1)
	command.Name = "ci " + cmp.Or(command.Name, entryCalledBy(command.Args))
	command.InCI = true
	command.MayFail = w.step.MayFail
	command.IsSetUp = w.step.IsAsideFor(command.Args)
	command.IsAmongOtherWork = w.step.IsAside
	command.FollowsChange = w.hasChanged
	if w.usesService || w.shell.State.Env.Database() != "" || slices.ContainsFunc(command.Given, leadsToService) {
		command.TestObstacle = cmp.Or(command.TestObstacle, TestsNeedService)
	}
	switch {
	case w.step.NeedsSecret || strings.Contains(command.Line, ci.Secret):
		command.Obstacle = NeedsSecret
	case !w.project.IsFolder(command.Dir):
		command.Obstacle = shell.Cause{Text: "it runs in a folder that only CI has"}
	}
	w.commands = append(w.commands, command)
}

// carried returns the variables that a check keeps from CI.
func (w *jobWalk) carried(c shell.Call) (env environ.Env) {
	for _, variable := range c.Env {
		name, value, _ := strings.Cut(variable, "=")
		value = w.fromFolder(c.Dir, value)
		env = env.Without(name)
		if !w.unexported[name] && value != "" && shell.SaysWhatIsChecked(name, value) {
			env = env.With(name + "=" + value)
		}
	}
	return env
}

// fromFolder spells the checkout's path, where a word has it, from a folder.
func (w *jobWalk) fromFolder(dir, word string) string {
	top, _ := filepath.Rel(dir, w.project.Top)
	return strings.ReplaceAll(word, w.project.Top, top)
}
