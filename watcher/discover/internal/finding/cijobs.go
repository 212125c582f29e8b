package finding

// A job of CI is cut into commands, so that an install or an upload beside a check hides nothing.
// Each command is an entry, and is followed and judged as any other is.

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"marker-watch-mcp/watcher/discover/internal/ci"
	"marker-watch-mcp/watcher/disk"
	"marker-watch-mcp/watcher/environ"
)

// maxRounds bounds the rounds of all the loops of one job. A longer loop is not followed.
const maxRounds = 40

// A ciCommand is one command of a job, with what its job says of it.
type ciCommand struct {
	entry
	dir  string
	args []string
	// obstacle says why none of it may run, and testObstacle why its tests may not.
	obstacle, testObstacle cause
	// followsChange says that the job has patched files or installed other versions before it.
	followsChange bool
	// promisesNoCheck marks one such as `npm run deploy`. It counts only if it turns out to be a plain linter.
	promisesNoCheck bool
}

// A jobWalk goes through a job's scripts as its shell would, and runs nothing.
type jobWalk struct {
	shell    *shell
	step     ci.Step
	commands []ciCommand
	// handedOn holds the variables that steps give to later ones, and unexported those that no program gets.
	handedOn   environ.Env
	unexported map[string]bool
	rounds     int
	// usesService and hasChanged are set from the command on that starts a service, or changes what is checked.
	usesService, hasChanged bool
}

func (f *finder) commandsOf(job ci.Job) []ciCommand {
	w := &jobWalk{
		shell:      &shell{trace: f.newTrace(entry{}), hidesEnv: true},
		unexported: map[string]bool{}, usesService: job.HasServices,
	}
	for _, step := range job.Steps {
		w.step = step
		if !step.SharesShell {
			env := slices.Concat(environ.Env{"GITHUB_WORKSPACE=" + f.top}, w.handedOn, step.Env)
			w.shell.state = call{dir: step.Dir, env: env}
			clear(w.unexported)
		}
		file := w.shell.parseShell(step.Script)
		switch {
		case file != nil && step.OtherShell == "":
			w.sequence(file.Stmts)
		case !step.MayFail && !ci.IsNoCheck(step.Name):
			why := cause{text: "its script cannot be read as one for sh"}
			w.add(ciCommand{entry: entry{line: Quote(shorten(step.Script, maxWhat))}, obstacle: why}, 1)
		}
	}
	return w.commands
}

func (w *jobWalk) sequence(statements []*syntax.Stmt) {
	for _, statement := range statements {
		w.statement(statement)
	}
}

func (w *jobWalk) statement(statement *syntax.Stmt) {
	readsInput := slices.ContainsFunc(statement.Redirs, func(r *syntax.Redirect) bool {
		return r.Op != syntax.DplOut && !writesFile(r)
	})
	w.usesService = w.usesService || statement.Background
	if statement.Background || statement.Negated || readsInput || w.shell.listerIn(statement) != nil {
		w.compound(statement)
		return
	}
	switch command := statement.Cmd.(type) {
	case *syntax.CallExpr:
		w.simple(statement, command)
	case *syntax.DeclClause:
		for _, assignment := range command.Args {
			w.set(&w.shell.state, assignment, command.Variant.Value == "export")
		}
	case *syntax.Block:
		w.sequence(command.Stmts)
	case *syntax.Subshell:
		outer := w.shell.state
		w.sequence(command.Stmts)
		w.shell.state = outer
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
	right := firstWord(command.Y)
	switch {
	case inList("[ [[ test", firstWord(command.X)):
		w.compound(statement)
	case command.Op == syntax.AndStmt:
		w.statement(command.X)
		w.statement(command.Y)
	case command.Op == syntax.OrStmt && inList("true : echo", right):
		// The failure is hidden, so the command enforces nothing.
	case command.Op == syntax.OrStmt || right == "tee":
		w.statement(command.X)
	default:
		w.compound(statement)
	}
}

// loop follows a loop over plain words, such as the folders of some modules.
func (w *jobWalk) loop(statement *syntax.Stmt, command *syntax.ForClause) {
	over, isOverWords := command.Loop.(*syntax.WordIter)
	var words []string
	if isOverWords {
		for _, item := range over.Items {
			words = append(words, w.shell.fields(&call{}, item)...)
		}
	}
	w.rounds += len(words)
	if len(words) == 0 || w.rounds > maxRounds || strings.ContainsAny(strings.Join(words, ""), globLetters+computed) {
		w.compound(statement)
		return
	}
	w.unexported[over.Name.Value] = true
	for _, word := range words {
		w.shell.state.env = w.shell.state.env.With(over.Name.Value + "=" + word)
		w.sequence(command.Do)
	}
}

func (w *jobWalk) set(c *call, assignment *syntax.Assign, isExported bool) {
	if assignment.Name == nil {
		return
	}
	name := assignment.Name.Value
	_, wasSet := c.env.Lookup(name)
	w.unexported[name] = !isExported && (w.unexported[name] || !wasSet)
	if assignment.Naked {
		return
	}
	var used call
	value := ""
	if assignment.Value != nil {
		value = w.shell.value(&used, assignment.Value)
	}
	if used.unset != "" || assignment.Array != nil || assignment.Append {
		value = computed
	}
	c.env = c.env.With(name + "=" + value)
}

func (w *jobWalk) simple(statement *syntax.Stmt, command *syntax.CallExpr) {
	state := &w.shell.state
	c := state.with(nil)
	for _, assignment := range command.Assigns {
		w.set(&c, assignment, len(command.Args) > 0)
	}
	for _, word := range command.Args {
		fields := w.shell.fields(&c, word)
		c.args = append(c.args, fields...)
	}
	handsOn := slices.ContainsFunc(statement.Redirs, func(r *syntax.Redirect) bool {
		return strings.Contains(printed(r.Word), "GITHUB_ENV")
	})
	switch {
	case len(c.args) == 0:
		state.env = c.env
	case inList("cd pushd", c.args[0]) && len(c.args) == 2 && c.args[1] != "-":
		state.dir = resolve(c.dir, c.args[1])
	case inList("cd popd", c.args[0]):
		state.dir = w.step.Dir
	case handsOn && len(c.args) == 2 && strings.Contains(c.args[1], "="):
		w.handedOn = w.handedOn.With(c.args[1])
	default:
		w.command(c, int(statement.Pos().Line()))
	}
}

// command adds a simple command, with its variables before it. Its redirections are dropped: the output is ours.
func (w *jobWalk) command(c call, line int) {
	w.usesService = w.usesService || startsService(c.args)
	w.hasChanged = w.hasChanged || w.shell.changesWhatIsChecked(c)
	if inList("mvn mvnw", filepath.Base(c.args[0])) {
		c.args = withoutJavaVersion(c.args)
	}
	for i, word := range c.args {
		c.args[i] = w.shell.fromFolder(c.dir, word)
	}
	text := strings.TrimSpace(w.shell.spell(c.args))
	if slices.ContainsFunc(c.args, func(word string) bool { return w.shell.patterns[word] && mentions(word, "{") }) {
		// Only bash expands braces.
		text = "bash -c " + Quote(text)
	}
	if c.unset != "" {
		text += " " + Quote(computed)
	}
	command := ciCommand{entry: entry{line: spellVariables(w.carried(c)) + text}, args: c.args}
	for _, variable := range c.env {
		name, value, _ := strings.Cut(variable, "=")
		if ci.IsSecret(name, value) {
			command.testObstacle = needsSecret
		}
	}
	if c.env.Database() != "" {
		command.testObstacle = cmp.Or(command.testObstacle, testsNeedService)
	}
	command.promisesNoCheck = w.shell.promisesNoCheck(c)
	if !w.step.MayFail && !isForOtherSystem(c) {
		w.add(command, line)
	}
}

// compound adds syntax that cannot be taken whole. A command inside it may still serve, or be named.
func (w *jobWalk) compound(statement *syntax.Stmt) {
	text := printed(statement)
	env := w.carried(w.shell.state)
	for _, variable := range w.shell.state.env {
		name, _, _ := strings.Cut(variable, "=")
		if mentions(text, "$"+name+" ${"+name) {
			env = env.With(variable)
		}
	}
	syntax.Walk(statement, func(node syntax.Node) bool {
		if inner, isCall := node.(*syntax.CallExpr); isCall && len(inner.Args) > 0 {
			w.usesService = w.usesService || startsService(strings.Fields(printed(inner)))
		}
		return true
	})
	command := ciCommand{entry: entry{line: text, given: env, isCompound: true}}
	// General commands such as grep can check something too.
	canFail := statement.Negated || strings.Contains(text, "exit 1")
	if canFail && ci.PromisesCheck(w.step.Name) && w.shell.listerIn(statement) == nil && mentions(text, "grep diff") {
		command.name = "check"
	}
	if !w.step.MayFail {
		w.add(command, int(statement.Pos().Line()))
	}
}

func (w *jobWalk) add(command ciCommand, line int) {
	f := w.shell.finder
	command.dir = w.shell.state.dir
	if !disk.Contains(f.root, command.dir) {
		return
	}
	file, _ := filepath.Rel(command.dir, w.step.File)
	command.source = fmt.Sprintf("%s:%d", file, w.step.Line+line-1)
	command.name = "ci " + cmp.Or(command.name, entryCalledBy(command.args))
	command.inCI = true
	command.isSetUp = ci.IsNoCheck(w.step.Name)
	command.followsChange = w.hasChanged
	if w.usesService || w.shell.state.env.Database() != "" {
		command.testObstacle = cmp.Or(command.testObstacle, testsNeedService)
	}
	switch {
	case w.step.NeedsSecret || strings.Contains(command.line, ci.Secret):
		command.obstacle = needsSecret
	case !f.IsFolder(command.dir):
		command.obstacle = cause{text: "it runs in a folder that only CI has"}
	}
	w.commands = append(w.commands, command)
}

// carried returns the variables that a check keeps from CI.
func (w *jobWalk) carried(c call) (env environ.Env) {
	for _, variable := range c.env {
		name, value, _ := strings.Cut(variable, "=")
		value = w.shell.fromFolder(c.dir, value)
		env = env.Without(name)
		if !w.unexported[name] && value != "" && saysWhatIsChecked(name, value) {
			env = env.With(name + "=" + value)
		}
	}
	return env
}

// fromFolder spells the checkout's path, where a word has it, from a folder.
func (f *finder) fromFolder(dir, word string) string {
	top, _ := filepath.Rel(dir, f.top)
	return strings.ReplaceAll(word, f.top, top)
}
