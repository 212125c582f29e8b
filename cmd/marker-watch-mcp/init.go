package main

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"marker-watch-mcp/cmd/marker-watch-mcp/internal/clientconfig"
	"marker-watch-mcp/cmd/marker-watch-mcp/internal/options"
	"marker-watch-mcp/markers"
	"marker-watch-mcp/mcpapi/httpapi"
	"marker-watch-mcp/watcher/discover"
)

func initClient(line *options.Line) error {
	client, err := clientconfig.Named(line.Client)
	if err != nil {
		return usageError(err)
	}
	line.Watcher.Dir = client.Resolve(line.Watcher.Dir)
	if _, err := realDir(line); err != nil {
		return err
	}
	if err := checkServer(line); err != nil {
		return usageError(err)
	}
	if err := checkHasUse(line); err != nil {
		return usageError(err)
	}
	makePortable(line)
	launch, advice := launcher()
	edits, err := editsFor(client, line, launch)
	if err != nil {
		return err
	}
	changes := false
	for _, edit := range edits {
		if err := carryOut(edit, line.Print); err != nil {
			return err
		}
		changes = changes || edit.Changes
	}
	if advice != "" {
		fmt.Fprintln(os.Stderr, advice)
	}
	if changes && !line.Print {
		fmt.Fprintln(os.Stderr, "Next: "+client.TrustStep)
	}
	return nil
}

// editsFor works out every file before any is written, so that a refusal changes none.
func editsFor(client clientconfig.Client, line *options.Line, launch []string) ([]clientconfig.Edit, error) {
	entry, err := entryFor(client, line, launch)
	if err != nil {
		return nil, err
	}
	server, err := client.AddServer(entry)
	if err != nil || !line.Hooks {
		return []clientconfig.Edit{server}, err
	}
	hooks, err := client.AddHooks(clientconfig.Hooks{
		Program: quoteWords(launch), Place: hookPlace(client, line.Watcher.Dir), AwaitEntry: hasOwnSettings(line),
	}, server)
	if hooks.Path == server.Path {
		return []clientconfig.Edit{hooks}, err
	}
	return []clientconfig.Edit{server, hooks}, err
}

// checkServer finds what would otherwise only show later, in the client's log.
func checkServer(line *options.Line) error {
	if command := line.Watcher.Command; len(command) > 0 && strings.Contains(command[0], " ") {
		if _, err := os.Stat(from(line.Watcher.Dir, command[0])); err != nil {
			return fmt.Errorf("%q not found; %s, or give a command that ends with --run", command[0], noShell)
		}
	}
	if line.Listen != "" {
		if _, err := httpapi.Loopback(line.Listen); err != nil {
			return fmt.Errorf("--listen: %w", err)
		}
	}
	_, err := markers.Compile(line.Watcher.Markers)
	return err
}

// checkHasUse refuses an entry that could never give a verdict.
func checkHasUse(line *options.Line) error {
	root, err := rootOf(line)
	if err != nil {
		return err
	}
	if len(line.Watcher.Command) > 0 {
		saysHow := line.Force || line.Run != "" || line.Watcher.Markers.Explicit() || line.Watcher.Markers.Preset != ""
		if advice := adviceFor(discover.NatureOf(line.Watcher.Command, root), line); advice != "" && !saysHow {
			return errors.New(advice + "Nothing was written. If it is a watcher after all, add --force.")
		}
		return nil
	}
	listing, err := listChecks(line, root)
	if err == nil && len(listing.Checks) == 0 {
		err = errors.New(strings.Join(append(listing.Problems, noChecks(line, root)), "\n"))
	}
	return err
}

func carryOut(edit clientconfig.Edit, onlyPrint bool) error {
	for _, note := range edit.Notes {
		fmt.Fprintf(os.Stderr, "%s: %s\n", edit.Path, note)
	}
	switch {
	case onlyPrint:
		fmt.Fprintf(os.Stderr, "%s would hold:\n", edit.Path)
		_, err := os.Stdout.Write(edit.Text)
		return err
	case !edit.Changes:
		fmt.Printf("%s is up to date\n", edit.Path)
		return nil
	}
	if err := edit.Write(); err != nil {
		return err
	}
	fmt.Printf("wrote %s\n", edit.Path)
	return nil
}
