package read

// A job of CI is cut into commands, so that an install or an upload beside a check hides nothing.
// Each command is an entry, and is followed and judged as any other is.

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"marker-watch-mcp/watcher/discover/internal/ci"
	"marker-watch-mcp/watcher/discover/internal/list"
	"marker-watch-mcp/watcher/discover/internal/shell"
	"marker-watch-mcp/watcher/discover/internal/tree"
	"marker-watch-mcp/watcher/environ"
)

// maxRounds bounds the rounds of all the loops of one job. A longer loop is not followed.
const maxRounds = 40

// maxShown bounds the text that stands for a script which cannot be read, in characters.
const maxShown = 80

// A Command is one command of a job, with what its job says of it.
type Command struct {
	Entry
	Dir  string
	Args []string
	// Obstacle says why none of it may run, and TestObstacle why its tests may not.
	Obstacle, TestObstacle shell.Cause
	// FollowsChange says that the job has patched files or installed other versions before it.
	FollowsChange bool
	// MayFail marks a command that enforces nothing.
	MayFail bool
}

// A jobWalk goes through a job's scripts as its shell would, and runs nothing.
type jobWalk struct {
	project *tree.Project
	shell   *shell.Expander
	// isTool reports whether a program is one that checks code, or runs such.
	isTool   func(program string) bool
	step     ci.Step
	commands []Command
	// handedOn holds the variables that steps give to later ones, and unexported those that no program gets.
	handedOn   environ.Env
	unexported map[string]bool
	rounds     int
	// usesService and hasChanged are set from the command on that starts a service, or changes what is checked.
	usesService, hasChanged bool
	// goesOn is set while a failure does not end the script.
	goesOn bool
}

// CommandsOf cuts a job into commands. isTool tells the programs whose pinned version changes nothing.
func (r *Reader) CommandsOf(job ci.Job, isTool func(program string) bool) []Command {
	// A doubt about a word comes up again when its command is followed.
	words := &shell.Expander{Spelling: shell.NewSpelling(r.Top), OnDoubt: func(shell.Cause) {}}
	w := &jobWalk{
		project: r.Project, shell: words, isTool: isTool, unexported: map[string]bool{}, usesService: job.HasServices,
	}
	for _, step := range job.Steps {
		w.step = step
		if !step.SharesShell {
			env := slices.Concat(environ.Env{"GITHUB_WORKSPACE=" + r.Top}, w.handedOn, step.Env)
			w.shell.State = shell.Call{Dir: step.Dir, Env: env}
			clear(w.unexported)
		}
		file := shell.Parse(step.Script)
		switch {
		case file != nil && step.OtherShell == "":
			w.script(file.Stmts)
		case !step.MayFail && !step.IsAside:
			why := shell.Cause{Text: "its script cannot be read as one for sh"}
			w.add(Command{Entry: Entry{Line: shell.Quote(shell.Shorten(step.Script, maxShown))}, Obstacle: why}, 1)
		}
	}
	return w.commands
}

func (w *jobWalk) script(statements []*syntax.Stmt) {
	w.goesOn = false
	mayFail := w.step.MayFail
	for i, statement := range statements {
		w.step.MayFail = mayFail || (w.goesOn && i < len(statements)-1)
		w.statement(statement)
	}
}

func (w *jobWalk) sequence(statements []*syntax.Stmt) {
	for _, statement := range statements {
		w.statement(statement)
	}
}

func (w *jobWalk) statement(statement *syntax.Stmt) {
	readsInput := slices.ContainsFunc(statement.Redirs, func(r *syntax.Redirect) bool {
		return r.Op != syntax.DplOut && !shell.WritesFile(r)
	})
	w.usesService = w.usesService || statement.Background
	if statement.Background || statement.Negated || readsInput || shell.ListerIn(statement) != nil {
		w.compound(statement)
		return
	}
	isToEnv := func(r *syntax.Redirect) bool { return strings.Contains(shell.Printed(r.Word), "GITHUB_ENV") }
	if slices.ContainsFunc(statement.Redirs, isToEnv) {
		w.handOn(statement)
		return
	}
	switch command := statement.Cmd.(type) {
	case *syntax.IfClause:
		w.condition(statement, command)
	case *syntax.CallExpr:
		w.simple(statement, command)
	case *syntax.DeclClause:
		for _, assignment := range command.Args {
			w.set(&w.shell.State, assignment, command.Variant.Value == "export")
		}
	case *syntax.Block:
		w.sequence(command.Stmts)
	case *syntax.Subshell:
		outer := w.shell.State
		w.sequence(command.Stmts)
		w.shell.State = outer
	case *syntax.TimeClause:
		if command.Stmt != nil {
			w.statement(command.Stmt)
		}
	case *syntax.BinaryCmd:
		w.binary(statement, command)
	case *syntax.ForClause:
		w.loop(statement, command)
	default:
		w.compound(statement)
	}
}

func (w *jobWalk) binary(statement *syntax.Stmt, command *syntax.BinaryCmd) {
	failsOnMatch := shell.FirstWord(command.Y) == "exit" && fileSearch().MatchString(shell.Printed(command.X))
	isToTee := command.Op != syntax.OrStmt && shell.FirstWord(command.Y) == "tee"
	switch {
	case list.Has("[ [[ test", shell.FirstWord(command.X)), failsOnMatch:
		w.compound(statement)
	case command.Op == syntax.AndStmt:
		w.statement(command.X)
		w.statement(command.Y)
	case shell.HidesFailure(command):
		mayFail := w.step.MayFail
		w.step.MayFail = true
		w.statement(command.X)
		w.step.MayFail = mayFail
	case isToTee && strings.Contains(shell.Printed(command.Y), "GITHUB_ENV"):
		w.handOn(command.X)
	case command.Op == syntax.OrStmt || isToTee:
		w.statement(command.X)
	default:
		w.compound(statement)
	}
}

// condition takes the command of `if ! COMMAND; then ...; exit 1; fi`, which only spells out that it must pass.
func (w *jobWalk) condition(statement *syntax.Stmt, command *syntax.IfClause) {
	tested := *command.Cond[0]
	call, isCall := tested.Cmd.(*syntax.CallExpr)
	isOfTool := isCall && len(call.Args) > 0 && w.isTool(call.Args[0].Lit())
	exits := len(command.Then) > 0 && shell.Printed(command.Then[len(command.Then)-1]) == "exit 1"
	if !isOfTool || !tested.Negated || !exits || len(command.Cond) > 1 || command.Else != nil {
		w.compound(statement)
		return
	}
	tested.Negated = false
	w.statement(&tested)
}

// handOn notes the variables that a statement prints for later steps.
func (w *jobWalk) handOn(statement *syntax.Stmt) {
	switch command := statement.Cmd.(type) {
	case *syntax.Block:
		for _, inner := range command.Stmts {
			w.handOn(inner)
		}
	case *syntax.CallExpr:
		if len(command.Args) != 2 {
			return
		}
		variable := w.shell.Value(&shell.Call{}, command.Args[1])
		if strings.Contains(variable, "=") {
			w.handedOn = w.handedOn.With(variable)
		}
	}
}

// loop follows a loop over plain words, such as the folders of some modules.
func (w *jobWalk) loop(statement *syntax.Stmt, command *syntax.ForClause) {
	over, isOverWords := command.Loop.(*syntax.WordIter)
	var words []string
	if isOverWords {
		for _, item := range over.Items {
			words = append(words, w.shell.Fields(&shell.Call{}, item)...)
		}
	}
	w.rounds += len(words)
	isPlain := !strings.ContainsAny(strings.Join(words, ""), shell.GlobLetters+computed)
	if len(words) == 0 || w.rounds > maxRounds || !isPlain {
		w.compound(statement)
		return
	}
	w.unexported[over.Name.Value] = true
	for _, word := range words {
		w.shell.State.Env = w.shell.State.Env.With(over.Name.Value + "=" + word)
		w.sequence(command.Do)
	}
}

func (w *jobWalk) set(c *shell.Call, assignment *syntax.Assign, isExported bool) {
	if assignment.Name == nil {
		return
	}
	name := assignment.Name.Value
	_, wasSet := c.Env.Lookup(name)
	w.unexported[name] = !isExported && (w.unexported[name] || !wasSet)
	if assignment.Naked {
		return
	}
	var used shell.Call
	value := ""
	if assignment.Value != nil {
		value = w.shell.Value(&used, assignment.Value)
	}
	if used.Unset != "" || assignment.Array != nil || assignment.Append {
		value = computed
	}
	c.Env = c.Env.With(name + "=" + value)
}

func (w *jobWalk) simple(statement *syntax.Stmt, command *syntax.CallExpr) {
	state := &w.shell.State
	c := state.With(nil)
	for _, assignment := range command.Assigns {
		w.set(&c, assignment, len(command.Args) > 0)
	}
	for _, word := range command.Args {
		fields := w.shell.Fields(&c, word)
		c.Args = append(c.Args, fields...)
	}
	switch {
	case len(c.Args) == 0:
		state.Env = c.Env
		w.captured(command)
	case list.Has("cd pushd", c.Args[0]) && len(c.Args) == 2 && c.Args[1] != "-":
		state.Dir = shell.Resolve(c.Dir, c.Args[1])
	case list.Has("cd popd", c.Args[0]):
		state.Dir = w.step.Dir
	case c.Args[0] == "set" && list.HasAny(c.Args, "+e -e"):
		// A script that goes on after a failure enforces only its last command, unless it looks at exit codes.
		w.goesOn = slices.Contains(c.Args, "+e") && !list.Mentions(w.step.Script, "$? PIPESTATUS || if")
	case list.Has("test [", c.Args[0]) && fileSearch().MatchString(shell.Printed(statement)):
		w.compound(statement)
	default:
		w.command(c, int(statement.Pos().Line()))
	}
}

// captured follows a check whose output a variable takes, as in out=$(go vet ./...). Its failure still counts.
func (w *jobWalk) captured(assignments *syntax.CallExpr) {
	syntax.Walk(assignments, func(node syntax.Node) bool {
		inner, isCommand := node.(*syntax.CmdSubst)
		if isCommand && len(inner.Stmts) == 1 {
			words := strings.Fields(shell.Printed(inner.Stmts[0]))
			if ci.PromisesCheck(strings.Join(words[:min(3, len(words))], " ")) {
				outer := w.shell.State
				w.statement(inner.Stmts[0])
				w.shell.State = outer
			}
		}
		return !isCommand
	})
}
