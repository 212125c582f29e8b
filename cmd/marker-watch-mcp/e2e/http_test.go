package e2e

import (
	"bufio"
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

type endpoint struct {
	testing.TB
	url, token, tokenFile string
}

func (p *project) listen(arguments ...string) endpoint {
	server := p.command(binary, slices.Concat([]string{"--listen", "127.0.0.1:0"}, arguments)...)
	stderr := bufio.NewReader(must(server.StderrPipe()))
	p.ok(server.Start())
	p.Cleanup(func() {
		_ = server.Process.Signal(syscall.SIGTERM)
		p.ok(server.Wait())
	})
	words := strings.Fields(must(stderr.ReadString('\n')))
	e := endpoint{TB: p, url: words[3], tokenFile: words[len(words)-1]}
	token, _ := os.ReadFile(e.tokenFile)
	e.token = strings.TrimSpace(string(token))
	return e
}

func (e endpoint) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+e.token)
	return http.DefaultTransport.RoundTrip(r)
}

func (e endpoint) connect(version string) *agent {
	return connectOver(e, &mcp.StreamableClientTransport{Endpoint: e.url, HTTPClient: &http.Client{Transport: e}}, version)
}

// send takes header names and values in turn.
func (e endpoint) send(body string, headers ...string) *http.Response {
	r := must(http.NewRequest(http.MethodPost, e.url, strings.NewReader(body)))
	headers = append([]string{"Content-Type", "application/json", "Authorization", "Bearer " + e.token}, headers...)
	for pair := range slices.Chunk(headers, 2) {
		r.Header.Set(pair[0], pair[1])
	}
	r.Host = r.Header.Get("Host")
	return must(http.DefaultClient.Do(r))
}

func (e endpoint) post(body string, headers ...string) (status int, session string) {
	response := e.send(body, headers...)
	defer response.Body.Close()
	_, _ = io.Copy(io.Discard, response.Body)
	return response.StatusCode, response.Header.Get("Mcp-Session-Id")
}

const (
	initialize = `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"t","version":"1"}}}`
	ping       = `{"jsonrpc":"2.0","id":2,"method":"ping"}`
)

func TestHTTPGuards(t *testing.T) {
	t.Parallel()
	e := newProject(t).listen("--", "cat")
	equal(t, "token file's mode", must(os.Stat(e.tokenFile)).Mode().Perm(), 0o600)
	for _, c := range []struct {
		want         int
		header, text string
	}{
		{200, "Origin", "http://localhost:5173"}, {401, "Authorization", ""}, {401, "Authorization", "Bearer wrong"},
		{403, "Origin", "http://localhost.example.invalid"}, {403, "Origin", "null"}, {403, "Host", "example.invalid"},
	} {
		status, _ := e.post(initialize, c.header, c.text)
		equal(t, c.header+" "+c.text, status, c.want)
	}
	status, _ := e.post(strings.Repeat(" ", 4<<20) + initialize)
	equal(t, "a long body", status, 413)

	busy := e.connect(handshakeVersion)
	busy.begin(t.Context(), request("await_build", `"timeoutMs":120000`))
	_, oldest := e.post(initialize)
	newest := oldest
	for range 256 {
		_, newest = e.post(initialize)
	}
	for session, want := range map[string]int{oldest: 404, newest: 200, "invented": 404} {
		status, _ := e.post(ping, "Mcp-Session-Id", session)
		equal(t, "session "+session, status, want)
	}
	busy.call("get_build_status", "")
}

func TestNoHTTPClientCancelsAnothersCall(t *testing.T) {
	t.Parallel()
	for _, version := range []string{handshakeVersion, newestVersion} {
		p := newProject(t)
		w := p.puppet()
		e := p.listen(puppetCommand...)
		kept := e.connect(version).begin(t.Context(), request("await_build", `"afterVersion":0`))
		ctx, cancel := context.WithCancel(t.Context())
		withdrawn := e.connect(version).begin(ctx, request("await_build", `"afterVersion":0`))
		cancel()
		receive(t, "the cancelled call", withdrawn)
		_, session := e.post(initialize)
		for _, id := range "12345" {
			body := `{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":` + string(id) +
				`,"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{}}}}`
			e.post(body, "Mcp-Protocol-Version", newestVersion, "Mcp-Method", "notifications/cancelled")
			e.post(body, "Mcp-Protocol-Version", newestVersion, "Mcp-Method", "notifications/cancelled", "Mcp-Session-Id", session)
		}
		w.build("", 0)
		equal(t, version, receive(t, "the build", kept).Version, 1)
	}
}

func TestATokenFromTheEnvironmentIsKeptFromTheWatcher(t *testing.T) {
	t.Parallel()
	e := newProject(t).with("MARKER_WATCH_MCP_TOKEN=sesame").listen("--", "sh", "-c", "marker-watch-mcp mark -- env; cat")
	e.token = "sesame"
	equal(t, "leaked", strings.Contains(e.connect(newestVersion).build(1).Output, "sesame"), false)
}

const interopWatcher = "marker-watch-mcp mark -- true; cat"

func TestTypeScriptSDKAndInspector(t *testing.T) {
	need(t, "mcp-inspector")
	p := newProject(t, "Makefile", "hello: ## Greet\n\t@echo hello\n", "client.mjs", string(must(os.ReadFile("testdata/client.mjs")))).linkNodeModules()
	p.write("../inspector.json", `{"mcpServers":{"stdio":{"command":"`+binary+`","args":["Makefile","--allow-restart","--","cat"]}}}`)
	e := p.listen("Makefile", "--", "sh", "-c", interopWatcher)
	for _, transport := range [][]string{{e.url, e.token}, {binary, "Makefile", "--", "sh", "-c", interopWatcher}} {
		equal(t, transport[0], p.finish(p.command("node", append([]string{"client.mjs"}, transport...)...)), ran{stdout: "passed hello true TIMEOUT\n"})
	}
	for _, server := range [][]string{
		{"--config", "../inspector.json", "--server", "stdio"},
		{"--config", "../inspector.json", "--server", "stdio", "--protocol-era", "modern"},
		{e.url, "--transport", "http", "--header", "Authorization: Bearer " + e.token},
	} {
		r := p.finish(p.with("HOME="+p.outside, "MCP_INSPECTOR_SECRET_STORE=memory").command("mcp-inspector", slices.Concat([]string{"--cli"}, server, []string{"--method", "tools/list", "--strict"})...))
		if r.code != 0 || strings.Contains(strings.ToLower(r.stderr), "schema") || !strings.Contains(r.stdout, "make_hello") {
			t.Errorf("%v: code %d: %s", server, r.code, r.stderr)
		}
	}
}

func TestConformanceScenarios(t *testing.T) {
	need(t, "conformance")
	p := newProject(t)
	e := p.listen("--", "sh", "-c", interopWatcher)
	// The suite cannot send a token. This adds it, and passes Host and Origin on as they are.
	proxy := httputil.NewSingleHostReverseProxy(must(url.Parse(strings.TrimSuffix(e.url, "/mcp"))))
	proxy.Transport, proxy.FlushInterval = e, -1
	front := httptest.NewServer(proxy)
	defer front.Close()
	for _, scenario := range strings.Fields(`server-initialize ping tools-list resources-list resources-subscribe
		resources-unsubscribe server-sse-multiple-streams dns-rebinding-protection`) {
		if r := p.finish(p.command("conformance", "server", "--url", front.URL+"/mcp", "--scenario", scenario)); r.code != 0 || !strings.Contains(r.stdout, " 0 failed") {
			t.Errorf("%s: %+v", scenario, r)
		}
	}
}
