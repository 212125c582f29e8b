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
	"unicode/utf8"

	"github.com/google/renameio/v2"
)

const (
	maxFile       = 4 << 20
	byteOrderMark = "\uFEFF"
)

// A Client is where one MCP client keeps its project's servers.
type Client struct {
	name, file, key      string
	needsType, plainJSON bool
	// variable matches what the client replaces in an argument.
	variable string
	// HooksFile is empty for a client whose hooks we do not speak.
	HooksFile string
}

var clients = []Client{
	{name: "claude", file: ".mcp.json", key: "mcpServers", variable: `\$\{`, plainJSON: true, HooksFile: ".claude/settings.json"},
	{name: "codex", file: ".codex/config.toml", key: "mcp_servers"},
	{name: "cursor", file: ".cursor/mcp.json", key: "mcpServers", variable: `\$\{`},
	{name: "vscode", file: ".vscode/mcp.json", key: "servers", variable: `\$\{`, needsType: true},
	{name: "gemini", file: ".gemini/settings.json", key: "mcpServers", variable: `\$[{\w]`},
}

// Named returns a client, or an error that lists them.
func Named(name string) (Client, error) {
	var names []string
	for _, client := range clients {
		if names = append(names, client.name); strings.EqualFold(client.name, name) {
			return client, nil
		}
	}
	return Client{}, fmt.Errorf("--client takes one of %s, not %q", strings.Join(names, ", "), name)
}

// Expands reports whether the client would take part of an argument for a variable.
func (c Client) Expands(argument string) bool {
	return c.variable != "" && regexp.MustCompile(c.variable).MatchString(argument)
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
		result.Notes = append(result.Notes, fmt.Sprintf("this replaces the arguments %q of %s; to have two watchers, give each a --name", replaced, entry.Name))
	}
	return result, err
}

type hook struct {
	Type    string `json:"type"`
	Command string `json:"command"`
}

type hookGroup struct {
	Matcher string `json:"matcher,omitempty"`
	Hooks   []hook `json:"hooks"`
}

// AddHooks has the program check after each edit, and before the agent stops, which also
// covers edits made through the shell. Both arguments are shell words; dir may be empty.
func (c Client) AddHooks(program, dir string) (Edit, error) {
	const check = "check --hook claude"
	arguments := check
	if dir != "" {
		arguments += " --cwd " + dir
	}
	// The user may have changed the program's path, or added flags.
	isSame := func(h hook) bool {
		_, rest, found := strings.Cut(h.Command, check)
		return found && (dir == "" && !strings.Contains(rest, "--cwd") || strings.Contains(rest+" ", "--cwd "+dir+" "))
	}
	return c.edit(c.HooksFile, func(text string) (string, error) {
		document := newJSON(text)
		for _, event := range [][2]string{{"PostToolUse", "Edit|Write|MultiEdit|NotebookEdit"}, {"Stop", ""}} {
			appendUnless(document, func(present hookGroup) bool { return slices.ContainsFunc(present.Hooks, isSame) },
				hookGroup{event[1], []hook{{"command", program + " " + arguments}}}, "hooks", event[0])
		}
		return document.text, document.err
	})
}

func (c Client) edit(path string, change func(string) (string, error)) (Edit, error) {
	if info, err := os.Stat(path); err == nil && (!info.Mode().IsRegular() || info.Size() > maxFile) {
		return Edit{}, fmt.Errorf("%s is not a file of at most %d bytes; nothing was changed", path, maxFile)
	}
	before, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return Edit{}, err
	}
	if !utf8.Valid(before) || bytes.IndexByte(before, 0) >= 0 {
		return Edit{}, fmt.Errorf("%s is not UTF-8; save it in that encoding. Nothing was changed", path)
	}
	text, marked := strings.CutPrefix(string(before), byteOrderMark)
	if text, err = change(text); err != nil {
		return Edit{}, fmt.Errorf("cannot add to %s, and nothing was changed: %w", path, err)
	}
	var notes []string
	if c.plainJSON && !json.Valid([]byte(text)) {
		notes = append(notes, "it has comments or trailing commas, which "+c.name+" may refuse")
	}
	if marked {
		text = byteOrderMark + text
	}
	return Edit{Path: path, Text: []byte(text), Changes: text != string(before), Notes: notes}, nil
}

// Write replaces the file in one step. It keeps its mode, and a symlink to it.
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
	return renameio.WriteFile(path, e.Text, 0o666, renameio.WithTempDir(filepath.Dir(path)))
}

func newlineOf(text string) string {
	if strings.Contains(text, "\r\n") {
		return "\r\n"
	}
	return "\n"
}
