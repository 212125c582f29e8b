package makefile

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"marker-watch-mcp/results/lazy"
)

var (
	errDoesMore  = errors.New("it does more than start a sub-make")
	errNotKnown  = errors.New("only running it could tell which make it starts")
	harmlessFlag = lazy.Regexp(`^(-[BiknrRsSw]+|-j\d*|-l[\d.]*|-O\w*|[\d.]+|` +
		`--(no-print-directory|print-directory|` +
		`silent|quiet|keep-going|always-make|ignore-errors|dry-run|just-print|no-builtin-rules|no-builtin-variables|` +
		`warn-undefined-variables|(jobs|load-average|max-load|output-sync)(=.*)?))$`)
	// unknownJobs matches -j$(shell nproc).
	unknownJobs = lazy.Regexp(`^(-j|--jobs=)[\x00\x01]$`)
)

func isHarmlessFlag(word string) bool {
	return harmlessFlag().MatchString(word) || unknownJobs().MatchString(word)
}

func areHarmlessFlags(text string) bool {
	return !slices.ContainsFunc(fields(text), func(word string) bool { return !isHarmlessFlag(word) })
}

// with returns the call as some arguments of make change it.
func (c makeCall) with(arguments []string) (makeCall, error) {
	overrides := map[string]string{}
	maps.Copy(overrides, c.overrides)
	c.overrides = overrides
	previous := ""
	for i := 0; i < len(arguments); i++ {
		word := arguments[i]
		isJobCount := previous == "-j" && strings.Trim(word, "0123456789"+Computed) == ""
		previous = word
		a, isAssignment := parseAssignment(word)
		switch letter, value := valuedOption(word); {
		case word == "--" || isJobCount:
		case strings.HasPrefix(word, "-") && isHarmlessFlag(word):
			c.alwaysMake = c.alwaysMake || word == "--always-make" || strings.Contains(word, "B")
		case strings.HasPrefix(word, "-"):
			if value == "" && i+1 < len(arguments) {
				i++
				value = arguments[i]
			}
			if err := c.setPlace(word, letter, value); err != nil {
				return c, err
			}
		case isAssignment && isIdentifier(a.name) && !redirectsMake(a.name) && a.operator == "=":
			c.overrides[a.name] = strings.ReplaceAll(a.value, Computed, unknown)
		case strings.ContainsAny(word, "="+Computed):
			return c, errNotKnown
		default:
			c.goals = append(slices.Clip(c.goals), unescape(word))
		}
	}
	return c, nil
}

// placeFlag matches -C and -f, which may follow other letters.
var placeFlag = lazy.Regexp(`^(-[iknrRsSw]*[Cf]|--(directory|file|makefile)(=|$))`)

func (c *makeCall) setPlace(word string, letter byte, value string) error {
	switch {
	case !placeFlag().MatchString(word):
		return fmt.Errorf("what %.60s does under -n is not known", strings.ReplaceAll(word, Computed, "..."))
	case strings.Contains(value, Computed) || value == "-":
		return errNotKnown
	case letter == 'f':
		c.makefiles = append(slices.Clip(c.makefiles), value)
		return nil
	}
	c.dir = from(c.dir, value)
	if resolved, err := filepath.EvalSymlinks(c.dir); err == nil {
		c.dir = resolved
	}
	return nil
}

// from does not clean the path, as link/.. is not where link is.
func from(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return dir + "/" + path
}

// A forcedScript follows a script that may only start sub-makes: with cd, lists, subshells and for loops.
type forcedScript struct {
	calls     []makeCall
	variables map[string]string
	// next is what a make that started now would inherit. isLost says that a cd may or may not have happened.
	next   makeCall
	isLost bool
	// conditions counts the && and || that what is being read depends on.
	conditions int
	// mayHaveMoved says that the list that is being read holds a cd that may fail or be passed over.
	mayHaveMoved bool
}

// subMakes returns the makes that a script starts, or an error if it may do anything else.
func subMakes(script string, inherited makeCall) ([]makeCall, error) {
	file, err := syntax.NewParser().Parse(strings.NewReader(strings.ReplaceAll(script, unknown, Computed)), "")
	if err != nil {
		return nil, errDoesMore
	}
	s := &forcedScript{next: inherited, variables: map[string]string{}}
	err = s.statements(file.Stmts)
	return s.calls, err
}

func (s *forcedScript) statements(all []*syntax.Stmt) error {
	for _, statement := range all {
		if err := s.statement(statement); err != nil {
			return err
		}
		s.isLost = s.isLost || s.mayHaveMoved
	}
	return nil
}

func (s *forcedScript) statement(statement *syntax.Stmt) error {
	for _, redirect := range statement.Redirs {
		target := redirect.Word.Lit()
		if target != os.DevNull && (redirect.Op != syntax.DplOut || (target != "1" && target != "2")) {
			return errDoesMore
		}
	}
	if statement.Background || statement.Negated || len(s.calls) > maxSubMakes {
		return errNotKnown
	}
	switch command := statement.Cmd.(type) {
	case *syntax.CallExpr:
		return s.command(command)
	case *syntax.BinaryCmd:
		return s.list(command)
	case *syntax.Block:
		return s.statements(command.Stmts)
	case *syntax.Subshell:
		inner := *s
		inner.conditions = 0
		inner.mayHaveMoved = false
		err := inner.statements(command.Stmts)
		s.calls = inner.calls
		return err
	case *syntax.ForClause:
		return s.loop(command)
	}
	return errDoesMore
}

func (s *forcedScript) list(list *syntax.BinaryCmd) error {
	if list.Op != syntax.AndStmt && list.Op != syntax.OrStmt {
		return errDoesMore
	}
	if err := s.statement(list.X); err != nil {
		return err
	}
	s.isLost = s.isLost || (list.Op == syntax.OrStmt && s.mayHaveMoved)
	s.conditions++
	defer func() { s.conditions-- }()
	err := s.statement(list.Y)
	s.isLost = s.isLost || (list.Op == syntax.OrStmt && s.mayHaveMoved)
	return err
}

func (s *forcedScript) loop(loop *syntax.ForClause) error {
	items, isPlain := loop.Loop.(*syntax.WordIter)
	if !isPlain || loop.Select || !items.InPos.IsValid() || redirectsMake(items.Name.Value) {
		return errNotKnown
	}
	values, err := s.words(items.Items)
	for _, value := range values {
		s.variables[items.Name.Value] = value
		if err = s.statements(loop.Do); err != nil {
			break
		}
	}
	return err
}

func (s *forcedScript) command(call *syntax.CallExpr) error {
	words, err := s.words(call.Args)
	if err != nil || len(words) == 0 {
		return errDoesMore
	}
	next := s.next
	next.exported = maps.Clone(next.exported)
	for _, assign := range call.Assigns {
		if redirectsMake(assign.Name.Value) || assign.Array != nil || assign.Index != nil {
			return errNotKnown
		}
		if assign.Value != nil {
			if _, err := s.words([]*syntax.Word{assign.Value}); err != nil {
				return err
			}
		}
		next.exported[assign.Name.Value] = unknown
	}
	switch program := words[0]; {
	case slices.Contains([]string{":", "true", "false", "exit"}, program), slices.Equal(words, []string{"set", "-e"}):
		return nil
	case program == "cd" && len(words) == 2 && !strings.ContainsAny(words[1], Computed) && words[1] != "-":
		s.next.dir = filepath.Clean(from(s.next.dir, words[1]))
		info, missing := os.Stat(s.next.dir)
		s.mayHaveMoved = s.mayHaveMoved || s.conditions > 0 || missing != nil || !info.IsDir()
		return nil
	case !isMake(program):
		return errDoesMore
	case s.isLost:
		return errNotKnown
	}
	next, err = next.with(words[1:])
	s.calls = append(s.calls, next)
	return err
}

// words expands words that hold only text, wildcards and the variables of loops.
func (s *forcedScript) words(words []*syntax.Word) ([]string, error) {
	for _, word := range words {
		for node := range syntax.Preorder(word) {
			switch part := node.(type) {
			case *syntax.Word, *syntax.Lit, *syntax.SglQuoted, *syntax.DblQuoted:
			case *syntax.ParamExp:
				if part.Param == nil || (s.variables[part.Param.Value] == "" && part.Param.Value != "?") {
					return nil, errNotKnown
				}
			default:
				return nil, errDoesMore
			}
		}
		if strings.HasPrefix(word.Lit(), "~") {
			return nil, errNotKnown
		}
	}
	variables := []string{"PWD=" + s.next.dir}
	for name, value := range s.variables {
		variables = append(variables, name+"="+value)
	}
	return expand.Fields(&expand.Config{Env: expand.ListEnviron(variables...), ReadDir2: os.ReadDir}, words...)
}
