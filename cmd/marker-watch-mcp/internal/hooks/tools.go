package hooks

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
)

// maxEdited bounds the files that one event names. A file that is left out may be anyone's work.
const maxEdited = 1000

// A toolCall is one use of a tool by the agent.
type toolCall struct {
	Tool      string          `json:"tool_name"`
	Arguments json.RawMessage `json:"tool_input"`
}

func (c toolCall) nameHas(words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(strings.ToLower(c.Tool), word) })
}

// isCommand is also true of the tools that type into a running command, or read on in one.
func (c toolCall) isCommand() bool {
	return c.nameHas("bash", "shell", "terminal", "exec_command", "stdin")
}

func (c toolCall) isEdit() bool {
	return !c.isCommand() && c.nameHas("edit", "write", "create", "replace", "patch", "delete", "rename")
}

func (c toolCall) mayChangeFiles() bool { return c.isCommand() || c.isEdit() }

// isOurCheck goes by the server's name, so that another server's check_build is left alone. Cursor gives no such name.
func (c toolCall) isOurCheck() bool {
	isTarget := strings.HasSuffix(c.Tool, "make_check_build")
	return !isTarget && regexp.MustCompile(`(marker[-_]watch.*|^MCP:)check_build$`).MatchString(c.Tool)
}

// editArguments are the names under which clients' tools take a file, or a patch.
type editArguments struct {
	FilePath     string          `json:"file_path"`
	CamelPath    string          `json:"filePath"`
	NotebookPath string          `json:"notebook_path"`
	Path         string          `json:"path"`
	Files        []string        `json:"files"`
	Replacements []editArguments `json:"replacements"`
	Command      string          `json:"command"`
	Input        string          `json:"input"`
}

// editedFiles returns the files that an edit names, as it spells them.
func (c toolCall) editedFiles() []string {
	if !c.isEdit() {
		return nil
	}
	var given editArguments
	// The arguments may be the patch itself. What fits neither form names no file.
	_ = json.Unmarshal(c.Arguments, &given)
	_ = json.Unmarshal(c.Arguments, &given.Input)
	return slices.DeleteFunc(given.files(), func(path string) bool { return path == "" })
}

func (a editArguments) files() []string {
	files := slices.Concat([]string{a.FilePath, a.CamelPath, a.NotebookPath, a.Path}, a.Files)
	for _, replacement := range a.Replacements {
		files = append(files, replacement.files()...)
	}
	for line := range strings.Lines(a.Command + "\n" + a.Input) {
		for _, heading := range []string{"*** Add File: ", "*** Update File: ", "*** Delete File: ", "*** Move to: "} {
			if path, found := strings.CutPrefix(line, heading); found {
				files = append(files, strings.TrimSpace(path))
			}
		}
	}
	return files
}
