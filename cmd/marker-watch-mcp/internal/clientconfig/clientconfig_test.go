package clientconfig

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tailscale/hujson"
)

var awkward = Entry{Name: "marker-watch", Command: "/opt/my tools/é", Args: []string{"--", `say "it's" \n`, "two\nlines", "]]} # //", "\x1b\x7f", ""}}

func put(t testing.TB, path, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o640); err != nil {
		t.Fatal(err)
	}
}

// entryIn reads the text as the client would.
func entryIn(t testing.TB, c Client, text string) (command string, args []string) {
	t.Helper()
	text = strings.TrimPrefix(text, byteOrderMark)
	if c.name == "codex" {
		server, err := readTOMLServer(text, awkward.Name)
		if err != nil {
			t.Fatalf("%v in\n%s", err, text)
		}
		return server.Command, server.Args
	}
	value, err := hujson.Standardize([]byte(text + "\n"))
	for _, name := range []string{c.key, awkward.Name} {
		var members map[string]json.RawMessage
		if err == nil {
			err = json.Unmarshal(value, &members)
		}
		value = members[name]
	}
	var fields map[string]json.RawMessage
	if err != nil || json.Unmarshal(value, &fields) != nil || json.Unmarshal(fields["command"], &command) != nil || json.Unmarshal(fields["args"], &args) != nil {
		t.Fatalf("%v in\n%s", err, text)
	}
	return command, args
}

// addTwice returns the new text, having checked that it holds the entry and then stays as it is.
func addTwice(t testing.TB, c Client, before string) (string, error) {
	t.Helper()
	put(t, c.file, before)
	first, err := c.AddServer(awkward)
	if err != nil {
		return "", err
	}
	after := string(first.Text)
	if command, args := entryIn(t, c, after); command != awkward.Command || !slices.Equal(args, awkward.Args) {
		t.Errorf("read back %q %q from\n%s", command, args, after)
	}
	put(t, c.file, after)
	if second, err := c.AddServer(awkward); err != nil || second.Changes {
		t.Errorf("the second time: %v\n%s", err, second.Text)
	}
	return after, nil
}

// onlyAddsTo reports whether before is after with some bytes taken out.
func onlyAddsTo(before, after string) bool {
	for _, b := range []byte(strings.Join(strings.Fields(before), "")) {
		at := strings.IndexByte(after, b)
		if at < 0 {
			return false
		}
		after = after[at+1:]
	}
	return true
}

var jsonSamples = []string{
	"", "// only a comment", "{}", `{"KEY":{}}`,
	"{\n\t// ours\n\t\"KEY\": {\n\t\t\"other\": {\"command\": \"x\"} // the last\n\t},\n\t\"big\": 12345678901234567890.10\n}\n",
	"{\n  \"KEY\": {\n    \"other\": {},\n  },\n  /* café */\n}\n",
	"{\n  \"KEY\": {\"marker-watch\": {\"env\": {\"A\": \"1\"}}}\n} // end",
}

var tomlSamples = []string{
	"", "# only a comment", "model = \"x\" # café\n\n[mcp_servers.other]\ncommand = \"x\"\n\n[profiles.a]\nb = 1\n",
	"[mcp_servers.\"marker-watch\"] # ours\ntool_timeout_sec = 9\n[later]\nargs = 1\n",
	"note = '''\n[mcp_servers.marker-watch]\n'''\n", "[mcp_servers.marker-watch.env]\nA = \"1\"\n",
}

func samplesFor(c Client) (samples []string) {
	if c.name == "codex" {
		return tomlSamples
	}
	for _, sample := range jsonSamples {
		samples = append(samples, strings.ReplaceAll(sample, "KEY", c.key))
	}
	return samples
}

func TestAddingKeepsAllElse(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, c := range clients {
		for _, sample := range samplesFor(c) {
			for _, before := range []string{sample, byteOrderMark + strings.ReplaceAll(sample, "\n", "\r\n")} {
				after, err := addTwice(t, c, before)
				mixed := strings.Contains(before, "\r\n") && strings.Count(after, "\n") != strings.Count(after, "\r\n")
				if err != nil || !onlyAddsTo(before, after) || mixed || c.needsType != strings.Contains(after, `"stdio"`) {
					t.Errorf("%s: %v\n%q\nbecame\n%q", c.name, err, before, after)
				}
			}
		}
	}
}

func TestAnOldEntryIsUpdatedInPlace(t *testing.T) {
	t.Chdir(t.TempDir())
	for name, before := range map[string]string{
		"claude": `{"mcpServers": {"marker-watch": {"command": "old", /* kept */ "args": [` + "\n" + `"old"], "timeout": 5}}}`,
		"codex":  "[mcp_servers.marker-watch]\ncommand = 'old' # kept\nargs = [\n  \"old\",\n]\ntimeout = 5\n",
	} {
		c, _ := Named(name)
		if after, err := addTwice(t, c, before); err != nil || strings.Contains(after, "old") || !strings.Contains(after, "kept") || !strings.Contains(after, "timeout") {
			t.Errorf("%s: %v\n%s", name, err, after)
		}
	}
}

func TestRefusalsNameTheCause(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, refused := range [][3]string{
		{"claude", "{\n\"a\": }", "line 2"},
		{"claude", "[]", "not an object"},
		{"Cursor", `{"mcpServers": []}`, "mcpServers is not an object"},
		{"gemini", `{"mcpServers": {}, "mcpServers": {}}`, "twice"},
		{"vscode", "\xff\xfe{\x00}\x00", "UTF-8"},
		{"codex", "a = 1\nb =\n", "line 2"},
		{"codex", "mcp_servers = { other = { command = 'x' } }\n", "inline"},
	} {
		c, _ := Named(refused[0])
		if _, err := addTwice(t, c, refused[1]); err == nil || !strings.Contains(err.Error(), refused[2]) {
			t.Errorf("%q: %v", refused, err)
		}
	}
}

func TestWritingKeepsTheModeAndASymlink(t *testing.T) {
	t.Chdir(t.TempDir())
	put(t, "dotfiles/mcp.json", "{}")
	if err := os.Symlink("dotfiles/mcp.json", ".mcp.json"); err != nil {
		t.Fatal(err)
	}
	edit, err := clients[0].AddServer(awkward)
	if err != nil || edit.Write() != nil {
		t.Fatal(err)
	}
	written, _ := os.ReadFile("dotfiles/mcp.json")
	info, _ := os.Stat(".mcp.json")
	if files, _ := os.ReadDir("dotfiles"); string(written) != string(edit.Text) || info.Mode() != 0o640 || len(files) != 1 {
		t.Errorf("mode %s, files %v, text %s", info.Mode(), files, written)
	}
}

func TestWhatTheUserShouldHear(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, c := range []struct {
		client     int
		text, want string
	}{
		{0, `{"mcpServers": {"w": {"args": ["old"]}}}`, "--name"},
		{1, "[mcp_servers.w]\nargs = ['old']\n", "--name"},
		{0, `{"mcpServers": {"w": {"url": "http://127.0.0.1:1/mcp"}}}`, "HTTP"},
		{1, "[mcp_servers.w]\nurl = 'http://127.0.0.1:1/mcp'\n", "HTTP"},
		{0, "{} // mine\n", "comments"},
	} {
		put(t, clients[c.client].file, c.text)
		edit, err := clients[c.client].AddServer(Entry{"w", "program", []string{"new"}})
		if said := fmt.Sprint(edit.Notes, err); !strings.Contains(said, c.want) || (err != nil) != (c.want == "HTTP") {
			t.Errorf("%s: %s", c.text, said)
		}
	}
}

func FuzzAddServer(f *testing.F) {
	for i, c := range clients[:2] {
		for _, sample := range samplesFor(c) {
			f.Add(i == 1, sample)
		}
	}
	f.Fuzz(func(t *testing.T, isTOML bool, before string) {
		c := clients[0]
		if isTOML {
			c = clients[1]
		}
		c.file = filepath.Join(t.TempDir(), c.file)
		after, err := addTwice(t, c, before)
		if replaces := strings.Contains(before, "command") || strings.Contains(before, "args") || strings.Contains(before, `\u`); err == nil && !replaces && !onlyAddsTo(before, after) {
			t.Errorf("%q became %q", before, after)
		}
	})
}
