package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"marker-watch-mcp/cmd/marker-watch-mcp/internal/clientconfig"
	"marker-watch-mcp/cmd/marker-watch-mcp/internal/options"
	"marker-watch-mcp/markers"
	"marker-watch-mcp/mcpapi/httpapi"
	"marker-watch-mcp/watcher/discover"
)

func initClient(line *options.Line) error {
	client, err := clientconfig.Named(line.Client)
	if err == nil && line.Hooks && client.HooksFile == "" {
		err = errors.New("--hooks is for --client claude")
	}
	if err != nil {
		return usageError(err)
	}
	if _, err := realDir(line); err != nil {
		return err
	}
	if err := checkServer(line); err != nil {
		return usageError(err)
	}
	if err := checkHasUse(line); err != nil {
		return usageError(err)
	}
	entry, err := entryFor(client, line)
	if err != nil {
		return err
	}
	// Both files are worked out first, so that a refusal changes neither.
	edit, err := client.AddServer(entry)
	edits := []clientconfig.Edit{edit}
	if err == nil && line.Hooks {
		edit, err = client.AddHooks(quoteWords([]string{entry.Command}), hookDir(line.Watcher.Dir))
		edits = append(edits, edit)
	}
	if err != nil {
		return err
	}
	for _, edit := range edits {
		if err := carryOut(edit, line.Print); err != nil {
			return err
		}
	}
	return nil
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

// hookDir is --cwd as a shell word that is right in every clone, wherever the agent stands.
func hookDir(dir string) string {
	switch {
	case dir == "":
		return ""
	case filepath.IsAbs(dir):
		return quoteWords([]string{dir})
	}
	return `"$` + projectVariable + `"/` + quoteWords([]string{filepath.Clean(dir)})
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

func entryFor(client clientconfig.Client, line *options.Line) (entry clientconfig.Entry, err error) {
	entry = clientconfig.Entry{Name: entryName(line.Name), Command: program, Args: append([]string{"--share"}, line.ServerFlags()...)}
	// A project file is shared with others, so it names this machine's path only if it must.
	if _, missing := exec.LookPath(program); missing != nil {
		if entry.Command, err = os.Executable(); err != nil {
			return entry, err
		}
	}
	command := line.Watcher.Command
	if len(command) > 0 && slices.ContainsFunc(command[1:], client.Expands) {
		// In --args a dollar can be written so that the client does not see it.
		arguments, _ := json.Marshal(command[1:])
		entry.Args = append(entry.Args, "--command", command[0], "--args", strings.ReplaceAll(string(arguments), "$", `\u0024`))
	} else if len(command) > 0 {
		entry.Args = slices.Concat(entry.Args, []string{"--"}, command)
	}
	if at := slices.IndexFunc(entry.Args, client.Expands); at >= 0 {
		return entry, usageError(fmt.Errorf("the client would take part of %q for a variable; in a pattern, write the dollar as [$], and put such a command in %s", entry.Args[at], discover.FileName))
	}
	if !utf8.ValidString(strings.Join(slices.Concat(entry.Args, command), " ")) {
		return entry, usageError(errors.New("an argument is not UTF-8, which the client's file cannot hold"))
	}
	return entry, nil
}

// entryName keeps to the characters that every client accepts.
func entryName(daemonName string) string {
	name := "marker-watch"
	if daemonName != "" {
		name += "-"
	}
	for _, b := range []byte(daemonName) {
		if b == '-' || b == '_' || '0' <= b && b <= '9' || 'a' <= b|0x20 && b|0x20 <= 'z' {
			name += string(b)
		} else {
			name += fmt.Sprintf("_%02x", b)
		}
	}
	return name
}
