// Package clientconfig adds a server to an MCP client's project file. It edits the
// text in place, so that comments, order and layout stay as the user left them.
package clientconfig

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"unicode/utf8"

	"github.com/google/renameio/v2"

	"marker-watch-mcp/watcher/disk"
)

const maxFile = 4 << 20

// WorkspaceVariable is how editors name the folder that is open.
const WorkspaceVariable = "${workspaceFolder}"

// A Client is where one MCP client keeps its project's servers and hooks.
type Client struct {
	name, file, key      string
	needsType, plainJSON bool
	// variable matches what the client replaces in an argument.
	variable string
	// hasWorkspace is set where the client knows WorkspaceVariable.
	hasWorkspace bool
	hooks        hookFile
	// NeedsWorkspace is set where a server may be started outside the project.
	NeedsWorkspace bool
	// HasProjectVariable is set where hooks can rely on Claude Code's variable for the project's folder.
	HasProjectVariable bool
	// TrustStep is what the user has to do before the client runs what a project's files name.
	TrustStep string
}

// Copilot reads Claude Code's .mcp.json, and replaces $VAR there too.
var clients = []Client{
	{name: "claude", file: ".mcp.json", key: "mcpServers", variable: `\$[{\w]`, plainJSON: true,
		hooks: claudeHooks, HasProjectVariable: true,
		TrustStep: "start Claude Code in this folder, trust the folder, and approve the server when it asks."},
	{name: "codex", file: ".codex/config.toml", key: "mcp_servers", hooks: codexHooks,
		TrustStep: "start Codex and trust this project. It skips new or changed hooks until you review them with /hooks."},
	{name: "cursor", file: ".cursor/mcp.json", key: "mcpServers", variable: `\$\{`, needsType: true,
		hooks: cursorHooks, hasWorkspace: true, NeedsWorkspace: true,
		TrustStep: "open this folder in Cursor, trust the workspace, and approve the server's tools when it asks."},
	{name: "vscode", file: ".vscode/mcp.json", key: "servers", variable: `\$\{`, needsType: true,
		hooks: githubHooks, hasWorkspace: true,
		TrustStep: "open this folder in VS Code, and trust the workspace and the server when it asks."},
	{name: "gemini", file: ".gemini/settings.json", key: "mcpServers", variable: `\$[{\w]`, hooks: geminiHooks,
		TrustStep: "start Gemini CLI in this folder, and trust the folder when it asks."},
	{name: "copilot", file: ".mcp.json", key: "mcpServers", variable: `\$[{\w]`, plainJSON: true, hooks: githubHooks,
		TrustStep: "start Copilot CLI and trust this folder; until then it runs no server and no hook."},
}

// Named returns a client, or an error that lists them.
func Named(name string) (Client, error) {
	var names []string
	for _, client := range clients {
		names = append(names, client.name)
		if strings.EqualFold(client.name, name) {
			return client, nil
		}
	}
	return Client{}, fmt.Errorf("--client takes one of %s, not %q", strings.Join(names, ", "), name)
}

// Expands reports whether the client would take part of an argument for a variable.
func (c Client) Expands(argument string) bool {
	return c.variable != "" && regexp.MustCompile(c.variable).MatchString(c.Resolve(argument))
}

// Resolve returns an argument as it would be with the current folder open in the client.
func (c Client) Resolve(argument string) string {
	if !c.hasWorkspace {
		return argument
	}
	return strings.ReplaceAll(argument, WorkspaceVariable, ".")
}

// HideDollars escapes the dollars in JSON text, but for that of a WorkspaceVariable which the client is to replace.
func (c Client) HideDollars(text string) string {
	if c.hasWorkspace {
		return strings.NewReplacer(WorkspaceVariable, WorkspaceVariable, "$", `\u0024`).Replace(text)
	}
	return strings.ReplaceAll(text, "$", `\u0024`)
}

// An Entry is one server.
type Entry struct {
	Name, Command string
	Args          []string
}

// An Edit is a file's new text, not yet written. Its path is from the working directory.
type Edit struct {
	Path    string
	Text    []byte
	Changes bool
	// Notes are what the user should hear about it.
	Notes []string
}

// addressKeys are how clients name a server that they do not start.
var addressKeys = []string{"url", "httpUrl"}

func errRemote(name string) error {
	return fmt.Errorf("%s is the entry of an HTTP server; remove it, or give another --name", name)
}

// AddServer sets the entry's command and arguments, and keeps its other fields.
func (c Client) AddServer(entry Entry) (Edit, error) {
	var replaced []string
	result, err := c.edit(c.file, func(text string) (changed string, err error) {
		if filepath.Ext(c.file) == ".toml" {
			changed, replaced, err = setTOMLServer(text, c.key, entry)
			return changed, err
		}
		document := newJSON(text)
		if slices.ContainsFunc(addressKeys, func(key string) bool { return document.has(c.key, entry.Name, key) }) {
			return "", errRemote(entry.Name)
		}
		if c.needsType {
			set(document, "stdio", c.key, entry.Name, "type")
		}
		set(document, entry.Command, c.key, entry.Name, "command")
		replaced = set(document, entry.Args, c.key, entry.Name, "args")
		return document.text, document.err
	})
	if len(replaced) > 0 && !slices.Equal(replaced, entry.Args) {
		result.Notes = append(result.Notes, fmt.Sprintf(
			"this replaces the arguments %q of %s; to have two watchers, give each a --name", replaced, entry.Name))
	}
	return result, err
}

func (c Client) edit(path string, change func(string) (string, error)) (Edit, error) {
	before, err := disk.ReadBytes(path, maxFile)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return Edit{}, fmt.Errorf("cannot read %s, and nothing was changed: %w", path, err)
	}
	if !utf8.Valid(before) || bytes.IndexByte(before, 0) >= 0 {
		return Edit{}, fmt.Errorf("%s is not UTF-8; save it in that encoding. Nothing was changed", path)
	}
	return c.apply(Edit{Path: path, Text: before}, change)
}

// apply makes a further change to an edit's text.
func (c Client) apply(e Edit, change func(string) (string, error)) (Edit, error) {
	text, mark := disk.CutMark(string(e.Text))
	text, err := change(text)
	if err != nil {
		return Edit{}, fmt.Errorf("cannot add to %s, and nothing was changed: %w", e.Path, err)
	}
	if c.plainJSON && !json.Valid([]byte(text)) {
		e.Notes = append(e.Notes, "it has comments or trailing commas, which "+c.name+" may refuse")
	}
	text = mark + text
	e.Changes = e.Changes || text != string(e.Text)
	e.Text = []byte(text)
	return e, nil
}

// Write replaces the file in one step. It keeps its owner, its mode, and a symlink to it.
func (e Edit) Write() error {
	path := e.Path
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		path = resolved
	} else if _, err := os.Lstat(path); err == nil {
		return fmt.Errorf("%s is a symlink to nothing", path)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	pending, err := renameio.NewPendingFile(path,
		renameio.WithTempDir(filepath.Dir(path)), renameio.WithPermissions(0o666))
	if err != nil {
		return err
	}
	defer pending.Cleanup() //nolint:errcheck // it only removes a file that was not used
	if old, err := os.Stat(path); err == nil {
		owner := old.Sys().(*syscall.Stat_t)
		// A new file cannot have other names, and only root can give one away.
		if owner.Nlink > 1 || pending.Chown(int(owner.Uid), int(owner.Gid)) != nil || pending.Chmod(old.Mode()) != nil {
			return os.WriteFile(path, e.Text, old.Mode())
		}
	}
	if _, err := pending.Write(e.Text); err != nil {
		return err
	}
	return pending.CloseAtomicallyReplace()
}

func newlineOf(text string) string {
	if strings.Contains(text, "\r\n") {
		return "\r\n"
	}
	return "\n"
}
