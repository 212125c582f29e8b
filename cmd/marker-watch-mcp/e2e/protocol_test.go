package e2e

import (
	"bufio"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"testing"
)

// A wire is a client that writes its own lines.
type wire struct {
	testing.TB
	server *exec.Cmd
	in     io.WriteCloser
	out    *bufio.Reader
	stderr strings.Builder
}

type response struct {
	ID     int
	Method string
	Error  *struct{ Code int }
	Result struct{ StructuredContent reply }
}

func (p *project) dial(arguments ...string) *wire {
	w := &wire{TB: p, server: p.command(binary, arguments...)}
	w.in, w.out, w.server.Stderr = must(w.server.StdinPipe()), bufio.NewReader(must(w.server.StdoutPipe())), &w.stderr
	p.ok(w.server.Start())
	p.Cleanup(func() {
		_ = w.in.Close()
		_ = w.server.Wait()
	})
	return w
}

func (w *wire) send(line string) { _, _ = io.WriteString(w.in, line+"\n") }

func (w *wire) ask(id int, tool, arguments string) {
	w.send(fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":%q,"arguments":{%s}}}`, id, tool, arguments))
}

func (w *wire) next() response {
	w.Helper()
	line, err := w.out.ReadString('\n')
	if err != nil {
		_ = w.server.Wait()
		w.Fatalf("%v; stderr: %s", err, &w.stderr)
	}
	return decode[response](w, line)
}

func (w *wire) call(tool string) reply {
	w.Helper()
	w.ask(-1, tool, "")
	answer := w.next()
	equal(w, "the id of the next reply", answer.ID, -1)
	return answer.Result.StructuredContent
}

// bothWays runs a test on a server of its own, and through a shared daemon.
func bothWays(t *testing.T, test func(*testing.T, *project, []string)) {
	t.Parallel()
	t.Run("alone", func(t *testing.T) { test(t, newProject(t), puppetCommand) })
	t.Run("shared", func(t *testing.T) { test(t, sharedProject(t), append([]string{"--share"}, puppetCommand...)) })
}

func TestBlockedCallsDelayNoOthersAndCanBeCancelled(t *testing.T) {
	bothWays(t, func(t *testing.T, p *project, arguments []string) {
		watcher, w := p.puppet(), p.dial(arguments...)
		for id := 1; id <= 600; id++ {
			w.ask(id, "await_build", `"afterVersion":0,"timeoutMs":120000`)
			if id%2 == 0 {
				w.send(fmt.Sprintf(`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":%d}}`, id))
			}
		}
		equal(t, "state", w.call("get_build_status").State, "starting")
		watcher.build("", 0)
		for range 300 {
			if answer := w.next(); answer.ID%2 == 0 || answer.Result.StructuredContent.Version != 1 {
				t.Fatalf("%+v", answer)
			}
		}
		w.call("get_build_status")
	})
}

func TestBadMessagesGetAnErrorAndTheServerGoesOn(t *testing.T) {
	bothWays(t, func(t *testing.T, p *project, arguments []string) {
		p.puppet()
		w := p.dial(arguments...)
		for _, line := range []string{
			"not json", "\x00\xff", "[]", "null", "7", `{}`, `{"jsonrpc":"2.0","id":1`, `{"jsonrpc":"2.0","id":{},"method":"ping"}`,
			`{"jsonrpc":"1.0","id":1,"method":"ping"}`, `{"jsonrpc":"2.0","id":1,"method":"no/such"}`, `{"jsonrpc":"2.0","id":1,"method":7}`,
			`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":[]}`, `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"none"}}`,
			strings.Repeat("[", 100_000), `{"jsonrpc":"2.0","id":1,"method":"ping","params":{"x":"` + strings.Repeat("x", 5<<20) + `"}}`,
		} {
			if w.send(line); w.next().Error == nil {
				t.Errorf("no error for %.80q", line)
			}
		}
		for _, bad := range []string{`"afterVersion":"1"`, `"afterVersion":-1`, `"afterVersion":1.5`, `"after_version":1`, `"format":"html"`} {
			w.ask(1, "await_build", bad)
			equal(t, bad, w.next().Result.StructuredContent.Code, "INVALID_ARGUMENT")
		}
		equal(t, "state", w.call("get_build_status").State, "starting")
	})
}
