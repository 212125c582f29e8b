// Command agent-loop does what a coding agent does. It starts the server on a copy of
// examples/make-watch, breaks a file and mends it, and calls check_build after each edit.
package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/mcp"
)

func main() {
	if err := run(context.Background()); err != nil {
		fmt.Fprintln(os.Stderr, "agent-loop:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context) error {
	scratch, err := os.MkdirTemp("", "agent-loop-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	server := filepath.Join(scratch, "marker-watch-mcp")
	project := filepath.Join(scratch, "project")
	if err := setUp(server, project); err != nil {
		return err
	}
	file := filepath.Join(project, "greet.go")
	good, err := os.ReadFile(file)
	if err != nil {
		return err
	}

	fmt.Println("Starting: marker-watch-mcp -- make watch")
	agent, err := client.NewStdioMCPClient(server, nil, "--cwd", project, "--", "make", "watch")
	if err != nil {
		return err
	}
	defer agent.Close()
	hello := mcp.InitializeParams{ClientInfo: mcp.Implementation{Name: "agent-loop", Version: "1"}}
	if _, err := agent.Initialize(ctx, mcp.InitializeRequest{Params: hello}); err != nil {
		return err
	}
	if err := checkBuild(ctx, agent, "passed"); err != nil {
		return err
	}

	fmt.Println("\nBreaking greet.go")
	if err := os.WriteFile(file, bytes.Replace(good, []byte("+ name"), []byte("+ nmae"), 1), 0o644); err != nil {
		return err
	}
	if err := checkBuild(ctx, agent, "failed"); err != nil {
		return err
	}

	fmt.Println("\nMending it")
	if err := os.WriteFile(file, good, 0o644); err != nil {
		return err
	}
	return checkBuild(ctx, agent, "passed")
}

func setUp(server, project string) error {
	listed, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}").Output()
	if err != nil {
		return fmt.Errorf("find the checkout: %w", err)
	}
	checkout := strings.TrimSpace(string(listed))
	build := exec.Command("go", "build", "-o", server, "./cmd/marker-watch-mcp")
	build.Dir = checkout
	build.Stderr = os.Stderr
	if err := build.Run(); err != nil {
		return fmt.Errorf("build the server: %w", err)
	}
	return os.CopyFS(project, os.DirFS(filepath.Join(checkout, "examples", "make-watch")))
}

func checkBuild(ctx context.Context, agent *client.Client, want string) error {
	began := time.Now()
	result, err := agent.CallTool(ctx, mcp.CallToolRequest{Params: mcp.CallToolParams{Name: "check_build"}})
	if err != nil {
		return err
	}
	text := mcp.GetTextFromContent(result.Content[0])
	fmt.Printf("check_build, %d ms, %d bytes:\n  %s\n", time.Since(began).Milliseconds(), len(text), text)
	var reply struct{ Verdict string }
	if err := json.Unmarshal([]byte(text), &reply); err != nil {
		return err
	}
	switch reply.Verdict {
	case want:
		return nil
	case "pending":
		return checkBuild(ctx, agent, want)
	}
	return fmt.Errorf("the verdict should have been %s", want)
}
