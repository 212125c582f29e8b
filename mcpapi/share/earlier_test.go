package share

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// The first release's daemon passes whatever it is asked, and knows neither dir nor checks.
func TestAnEarlierDaemonIsNotAskedWhatItWouldIgnore(t *testing.T) {
	socket, listener := listen(t)
	here, _ := os.Getwd()
	here, err := filepath.EvalSymlinks(here)
	err = errors.Join(err, os.Mkdir(".git", 0o755), os.Mkdir("src", 0o755), os.Mkdir("tree", 0o755),
		os.WriteFile("tree/.git", []byte("gitdir: ../.git/worktrees/tree"), 0o644))
	if err != nil {
		t.Fatal(err)
	}
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			lines := bufio.NewScanner(conn)
			lines.Scan()
			fmt.Fprintf(conn, `{"protocol":1,"version":"0.1.0-dev","dir":%q}`+"\n", here)
			for lines.Scan() {
				_, _ = io.WriteString(conn, `{"id":1,"result":{"structuredContent":{"verdict":"passed"}}}`+"\n")
			}
			_ = conn.Close()
		}
	}()
	for arguments, want := range map[string]string{
		`{}`: "passed", `{"dir":"src"}`: "passed",
		`{"dir":"tree"}`: "marker-watch-mcp stop", `{"checks":["lint"]}`: "marker-watch-mcp stop",
	} {
		client, err := socket.Dial(Attach)
		if err != nil {
			t.Fatal(err)
		}
		call := `{"id":1,"method":"tools/call","params":{"name":"check_build","arguments":` + arguments + "}}\n"
		var out strings.Builder
		err = client.Bridge(t.Context(), strings.NewReader(call), &out)
		if err != nil || !strings.Contains(out.String(), want) || strings.Count(out.String(), "\n") != 1 {
			t.Errorf("%s: %v, %s", arguments, err, &out)
		}
	}
}
