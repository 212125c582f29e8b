package main

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"

	"marker-watch-mcp/cmd/marker-watch-mcp/internal/options"
	"marker-watch-mcp/mcpapi"
	"marker-watch-mcp/mcpapi/httpapi"
	"marker-watch-mcp/mcpapi/share"
	"marker-watch-mcp/watcher"
	"marker-watch-mcp/watcher/makefile"
)

// A service is all that one server runs.
type service struct {
	processes watcher.Processes
	watcher   *watcher.Watcher
	runner    *makefile.Runner
	api       *mcpapi.Server

	http             *httpapi.Server
	token, tokenFile string
}

// start leaves running whatever it got to, so close the service even after an error.
func (s *service) start(line *options.Line) error {
	config := mcpapi.Config{Version: version, AllowRestart: line.AllowRestart, MaxOutputChars: line.MaxOutputChars}
	watched := line.Watcher
	if _, err := realDir(line); err != nil {
		return err
	}
	var err error
	if config.Make, err = s.startMake(line); err != nil {
		return err
	} else if config.Make != nil {
		watched.OwnFiles = append(watched.OwnFiles, s.runner.OutputFolder())
	}
	if err := s.listen(line); err != nil {
		return err
	}
	if len(watched.Command) > 0 {
		watched.OwnFiles = append(watched.OwnFiles, s.tokenFile)
		if s.watcher, err = startWatcher(&s.processes, watched); err != nil {
			return err
		}
	}
	config.Watcher = s.watcher
	s.api = mcpapi.New(config)
	return nil
}

const noShell = "no shell is used, so give each argument as a word of its own"

func startWatcher(processes *watcher.Processes, config watcher.Config) (*watcher.Watcher, error) {
	// Clients start us by a full path, and the watcher may need us for `mark`.
	if _, missing := exec.LookPath(program); missing != nil && os.Getenv("PATH") != "" {
		if path, err := os.Executable(); err == nil {
			_ = os.Setenv("PATH", os.Getenv("PATH")+":"+filepath.Dir(path))
		}
	}
	w, err := watcher.Start(processes, config)
	if err != nil && strings.Contains(config.Command[0], " ") && strings.Contains(err.Error(), "not found") {
		err = fmt.Errorf("%w; %s", err, noShell)
	}
	return w, err
}

func (s *service) startMake(line *options.Line) (*mcpapi.MakeConfig, error) {
	_, watchesMake := makefile.ParseInvocation(line.Watcher.Command)
	needed := line.Makefile != "" || len(line.Watcher.Command) == 0
	switch {
	case line.NoMake && len(line.Watcher.Command) == 0:
		return nil, usageError(errors.New("nothing to serve: --no-make needs a command after --"))
	case line.NoMake, !needed && !watchesMake:
		return nil, nil
	}
	config, err := readMakefile(line)
	switch unread := err != nil && config.File == nil; {
	case unread && !needed:
		slog.Warn("no make tools", "error", err)
		return nil, nil
	case unread && line.Makefile == "":
		return nil, fmt.Errorf("no command to watch (give one after --), and %w", err)
	case err != nil:
		return nil, err
	}
	if len(config.Selection.Exposed(config.File)) == 0 && needed {
		slog.Warn(mcpapi.NothingDocumented)
	}
	runner := line.Runner
	if runner.Makefile = config.File.Path; watchesMake && !strings.Contains(line.Watcher.Command[0], "/") {
		runner.Program = line.Watcher.Command[0]
	}
	if runner.Dirs, err = watcher.Spellings(config.Dir); err == nil {
		s.runner, err = makefile.NewRunner(&s.processes, runner)
	}
	config.Runner = s.runner
	return &config, err
}

func (s *service) listen(line *options.Line) (err error) {
	s.token, s.tokenFile = strings.TrimSpace(os.Getenv(options.TokenVariable)), line.TokenFile
	// Whatever a recipe or the watcher prints can end up in a reply or a log.
	if err := os.Unsetenv(options.TokenVariable); err != nil || line.Listen == "" {
		return err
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
	fmt.Fprintf(&logs, "%s: listening on %s with the bearer token in %s\n", program, s.http.URL(), cmp.Or(s.tokenFile, options.TokenVariable))
}

// stopWork ends the watcher and the runs. Calls that wait for them then answer.
func (s *service) stopWork(reason error) {
	var stopping sync.WaitGroup
	if s.runner != nil {
		stopping.Go(s.runner.Close)
	}
	if s.watcher != nil {
		s.watcher.Close("the server is ending: " + reason.Error())
	}
	stopping.Wait()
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

// realDir returns the working directory without symlinks.
func realDir(line *options.Line) (string, error) {
	dirs, err := watcher.Spellings(line.Watcher.Dir)
	if err != nil {
		return "", usageError(fmt.Errorf("--cwd: %w", err))
	}
	return dirs[len(dirs)-1], nil
}
