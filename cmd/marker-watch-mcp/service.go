package main

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"marker-watch-mcp/cmd/marker-watch-mcp/internal/options"
	"marker-watch-mcp/mcpapi"
	"marker-watch-mcp/mcpapi/httpapi"
	"marker-watch-mcp/mcpapi/share"
	"marker-watch-mcp/watcher"
	"marker-watch-mcp/watcher/checks"
	"marker-watch-mcp/watcher/discover"
	"marker-watch-mcp/watcher/environ"
	"marker-watch-mcp/watcher/makefile"
)

// A service is all that one server runs.
type service struct {
	processes watcher.Processes
	history   *watcher.History
	project   *checks.Project
	runner    *makefile.Runner
	api       *mcpapi.Server

	http             *httpapi.Server
	token, tokenFile string
}

// start leaves running whatever it got to, so close the service even after an error.
func (s *service) start(line *options.Line, withChecks bool) error {
	dropStartersRepository()
	offerMark(&s.processes)
	config := mcpapi.Config{Version: version, AllowRestart: line.AllowRestart, MaxOutputChars: line.MaxOutputChars}
	root, err := rootOf(line)
	if err != nil {
		return err
	}
	if config.Make, err = s.startMake(line, withChecks); err != nil {
		return err
	}
	if err := s.listen(line); err != nil {
		return err
	}
	if withChecks {
		if err := s.startProject(line, root); err != nil {
			return err
		}
	}
	config.Project = s.project
	config.HasOnlyAWatcher = len(line.Watcher.Command) > 0 && line.Run == ""
	s.api = mcpapi.New(config)
	return nil
}

func (s *service) startProject(line *options.Line, root string) (err error) {
	s.history = watcher.NewHistory(line.MaxResults, line.LogFile)
	config := checks.Config{
		Dir:           root,
		AllowRestart:  line.AllowRestart,
		Console:       line.Watcher.Console,
		Inputs:        line.Inputs,
		Ignore:        line.Ignore,
		NoPTY:         line.Watcher.NoPTY,
		TriggerWindow: line.Watcher.TriggerWindow,
		OwnFiles:      []string{line.LogFile, s.tokenFile},
		NoTouch:       line.NoTouch,
		Jobs:          line.Jobs,
		Processes:     &s.processes,
		History:       s.history,
	}
	if s.runner != nil {
		config.OwnFiles = append(config.OwnFiles, s.runner.OutputFolder())
	}
	if line.HasCommand() {
		config.Dir = line.Watcher.Dir
		config.Given = new(givenCheck(line))
	}
	s.project, err = checks.New(config)
	if errors.Is(err, watcher.ErrNotFound) && strings.Contains(line.Watcher.Command[0], " ") {
		err = fmt.Errorf("%w; %s", err, noShell)
	}
	return err
}

// givenCheck is the check that the command line gives.
func givenCheck(line *options.Line) discover.Spec {
	return discover.Spec{
		Name:      cmp.Or(line.Name, share.DefaultName),
		Run:       runOf(line),
		Watch:     discover.Words(line.Watcher.Command),
		Eager:     len(line.Watcher.Command) > 0,
		Markers:   line.Watcher.Markers,
		RerunKeys: line.Watcher.RerunKeys,
		Source:    "the command line",
	}
}

const noShell = "no shell is used, so give each argument as a word of its own"

// dropStartersRepository removes the variables that tie this process to its starter's git command or make.
// A server outlives both, and its own calls of git are for any worktree.
func dropStartersRepository() {
	kept := environ.Current().ForRun()
	for _, variable := range environ.Current() {
		if name, _, _ := strings.Cut(variable, "="); !slices.Contains(kept, variable) {
			_ = os.Unsetenv(name)
		}
	}
}

// offerMark lets a command use `mark`, though clients start us by a full path.
func offerMark(processes *watcher.Processes) {
	if path, err := os.Executable(); err == nil {
		processes.Helper = filepath.Join(filepath.Dir(path), program)
	}
}

func (s *service) startMake(line *options.Line, withChecks bool) (*mcpapi.MakeConfig, error) {
	_, watchesMake := makefile.ParseInvocation(line.Watcher.Command)
	needed := line.Makefile != "" || !withChecks
	switch {
	case line.NoMake && !withChecks:
		return nil, usageError(
			errors.New("nothing to serve: with --no-make, give a command after --, or " + noChecksBriefly()))
	case line.NoMake, !needed && !watchesMake && line.HasCommand():
		return nil, nil
	}
	config, err := readMakefile(line)
	switch unread := err != nil && config.File == nil; {
	case unread && !needed:
		if _, missing := makefile.Find(config.Dir); watchesMake || missing == nil {
			slog.Warn("no make tools", "error", err)
		}
		return nil, nil
	case unread && line.Makefile == "":
		return nil, fmt.Errorf("no command to watch (give one after --), no checks, and %w; %s", err, noChecksBriefly())
	case err != nil:
		return nil, err
	}
	if len(config.Selection.Exposed(config.File)) == 0 && needed {
		slog.Warn(mcpapi.NothingDocumented)
	}
	runner := line.Runner
	runner.Makefile = config.File.Path
	if watchesMake && !strings.Contains(line.Watcher.Command[0], "/") {
		runner.Program = line.Watcher.Command[0]
	}
	if runner.Dirs, err = watcher.RealPaths(config.Dir); err == nil {
		s.runner, err = makefile.NewRunner(&s.processes, runner)
	}
	config.Runner = s.runner
	return &config, err
}

// takeToken returns the environment's bearer token, and hides it from our children:
// whatever a recipe or the watcher prints can end up in a reply or a log.
func takeToken() string {
	token := strings.TrimSpace(os.Getenv(options.TokenVariable))
	_ = os.Unsetenv(options.TokenVariable)
	return token
}

func (s *service) listen(line *options.Line) (err error) {
	s.token = takeToken()
	s.tokenFile = line.TokenFile
	if line.Listen == "" {
		return nil
	}
	if s.http, err = httpapi.Listen(line.Listen); err != nil {
		return fmt.Errorf("--listen: %w", err)
	}
	if s.token != "" {
		s.tokenFile = ""
		return nil
	}
	if s.tokenFile == "" {
		folder, err := share.Folder()
		if err != nil {
			return err
		}
		s.tokenFile = filepath.Join(folder, fmt.Sprintf("%d.token", os.Getpid()))
		_ = os.Remove(s.tokenFile) // an earlier process's
		if err := s.processes.RemoveAfterwards(s.tokenFile); err != nil {
			return err
		}
	}
	if s.token, err = httpapi.TokenFromFile(s.tokenFile); err != nil {
		return fmt.Errorf("--token-file: %w", err)
	}
	return nil
}

func (s *service) serveHTTP(hold func() (release func())) {
	s.http.Start(s.api.MCP, s.token, hold)
	fmt.Fprintf(&logs, "%s: listening on %s with the bearer token in %s\n",
		program, s.http.URL(), cmp.Or(s.tokenFile, options.TokenVariable))
}

// stopWork ends the watcher and the runs. Calls that wait for them then answer.
func (s *service) stopWork(reason error) {
	var stopping sync.WaitGroup
	if s.runner != nil {
		stopping.Go(s.runner.Close)
	}
	why := "the server is ending: " + reason.Error()
	if s.project != nil {
		stopping.Go(func() { s.project.Close(why) })
	}
	if s.api != nil {
		stopping.Go(func() { s.api.CloseWorktrees(why) })
	}
	stopping.Wait()
	if s.history != nil {
		s.history.Close()
	}
	if s.http != nil {
		s.http.Close()
	}
}

// close comes after stopWork, and returns when no process is left.
func (s *service) close() {
	if s.api != nil {
		s.api.Close()
	}
	s.processes.Close()
}
