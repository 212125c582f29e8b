package mcpapi

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"marker-watch-mcp/mcpapi/internal/tool"
	"marker-watch-mcp/results"
	"marker-watch-mcp/watcher/environ"
	"marker-watch-mcp/watcher/makefile"
)

const (
	// makefilePoll is how soon an idle client hears of an edit. A call never waits for it.
	makefilePoll = 500 * time.Millisecond
	// targetToolBytes bounds the targets' part of the tool list, which a client puts in every
	// request to its model. It holds about 37 tools; the rest are served unlisted.
	targetToolBytes = 20_000
	// descriptionChars keeps a description under the 2 KB at which a client cuts it.
	descriptionChars = 1000
	targetListBytes  = 200_000
)

// NothingDocumented is what to tell someone whose Makefile exposes no target.
const NothingDocumented = "No target is exposed. Document targets with `## text`, or pass --all-targets."

type listedTarget struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	Category    string `json:"category,omitempty"`
	ToolName    string `json:"tool_name,omitempty"`

	// toolDescription is empty for a target that the tool list leaves out.
	toolDescription string
}

// A reading is the Makefile as last read.
type reading struct {
	file    *makefile.File
	exposed []listedTarget
	// tools is how many of the exposed targets are in the tool list.
	tools int
	err   error
}

type targetList struct {
	mu sync.Mutex
	reading
	// env is that of the last asker, for whom the Makefile was read.
	env environ.Env
}

func (s *Server) followMakefile(ctx context.Context, hooks *server.Hooks) {
	s.targets.reading = s.readingOf(s.config.Make.File)
	s.targets.env = environ.Current()
	s.publishTools()
	hooks.AddBeforeListTools(func(ctx context.Context, _ any, _ *mcp.ListToolsRequest) { s.targetsFor(ctx) })
	s.running.Go(func() {
		ticker := time.NewTicker(makefilePoll)
		defer ticker.Stop()
		for {
			select {
			case <-ticker.C:
				s.targets.mu.Lock()
				s.refreshTargets()
				s.targets.mu.Unlock()
			case <-ctx.Done():
				return
			}
		}
	})
}

// targetsFor returns the Makefile as make would read it for the asker.
func (s *Server) targetsFor(ctx context.Context) reading {
	s.targets.mu.Lock()
	defer s.targets.mu.Unlock()
	s.targets.env = environ.FromContext(ctx)
	return s.refreshTargets()
}

// refreshTargets reads the Makefile again if it has changed. While it cannot be read, nothing runs.
// The caller holds the list's lock.
func (s *Server) refreshTargets() reading {
	list := &s.targets
	if list.err == nil && !list.file.Changed(list.env) {
		return list.reading
	}
	before := list.reading
	file, err := makefile.Read(s.config.Make.File.Path, s.config.Make.Dir, list.env)
	list.reading = reading{err: err}
	if err == nil {
		list.reading = s.readingOf(file)
	} else if before.err == nil {
		slog.Warn("the Makefile cannot be read", "error", err)
	}
	if !slices.Equal(before.exposed, list.exposed) {
		s.publishTools()
	}
	return list.reading
}

func (s *Server) readingOf(file *makefile.File) reading {
	exposed := s.config.Make.Selection.Exposed(file)
	// Hidden targets keep their claim to a name, so that it never passes to another target.
	var claimants []string
	hidden := slices.DeleteFunc(slices.Clone(file.Targets), func(t makefile.Target) bool { return !t.Hidden })
	for _, target := range slices.Concat(exposed, hidden) {
		claimants = append(claimants, target.Name)
	}
	names := toolNames(s.config.Make.ToolPrefix, claimants)
	current := reading{file: file}
	for _, target := range exposed {
		current.exposed = append(current.exposed, listedTarget{
			Name: target.Name, Description: results.FirstChars(target.Description, descriptionChars),
			Category: target.Category, ToolName: names[target.Name],
		})
	}
	// Documented targets have the first claim to the tool list.
	room := targetToolBytes
	for _, documented := range []bool{true, false} {
		for i := 0; i < len(exposed) && room > 0; i++ {
			if exposed[i].Documented != documented {
				continue
			}
			target := current.exposed[i]
			target.toolDescription = describeTarget(exposed[i])
			room -= len(tool.Encode(s.targetTool(target).Tool)) + len(",")
			if room >= 0 {
				current.exposed[i] = target
				current.tools++
			}
		}
	}
	return current
}

func describeTarget(target makefile.Target) string {
	text := cmp.Or(target.Description, "Run make "+target.Name)
	if target.Category != "" {
		text = fmt.Sprintf("[%s] %s", target.Category, text)
	}
	if len(target.Dependencies) > 0 {
		text += " (depends on: " + strings.Join(target.Dependencies, ", ") + ")"
	}
	if short := results.FirstChars(text, descriptionChars); short != text {
		return short + "..."
	}
	return text
}

func (s *Server) publishTools() {
	tools := s.fixedTools()
	for _, target := range s.targets.exposed {
		if target.toolDescription != "" {
			tools = append(tools, s.targetTool(target))
		}
	}
	s.MCP.SetTools(tools...)
}

func (s *Server) targetTool(target listedTarget) server.ServerTool {
	return tool.New(target.ToolName, target.toolDescription, tool.Runs,
		func(ctx context.Context, arguments runArguments) (runReply, error) {
			return s.runTarget(ctx, runTargetArguments{target.Name, arguments})
		})
}

type targetsReply struct {
	MakefilePath     string         `json:"makefile_path"`
	WorkingDirectory string         `json:"working_directory"`
	Targets          []listedTarget `json:"targets"`
	Note             string         `json:"note,omitempty"`
}

func (s *Server) listTargets(ctx context.Context, _ struct{}) (targetsReply, error) {
	current := s.targetsFor(ctx)
	if current.err != nil {
		return targetsReply{}, current.err
	}
	reply := targetsReply{
		MakefilePath: current.file.Path, WorkingDirectory: s.config.Make.Dir,
		Targets: append([]listedTarget{}, fitList(current.exposed, targetListBytes)...),
	}
	if len(current.exposed) == 0 {
		reply.Note = NothingDocumented
	} else if omitted := len(current.exposed) - len(reply.Targets); omitted > 0 {
		reply.Note = fmt.Sprintf("Cut: %d more targets. `marker-watch-mcp list` names them all.", omitted)
	}
	if current.tools < len(current.exposed) {
		reply.Note = strings.TrimSpace(fmt.Sprintf(
			"Only %d of the targets are in the tool list: run_target runs any of them. %s", current.tools, reply.Note))
	}
	return reply, nil
}
