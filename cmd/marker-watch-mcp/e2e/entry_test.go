package e2e

import (
	"bufio"
	"fmt"
	"io"
	"strings"
	"syscall"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

func TestAnEntryOutlivesItsDaemon(t *testing.T) {
	t.Parallel()
	for _, version := range []string{handshakeVersion, newestVersion} {
		t.Run(version, func(t *testing.T) {
			p := sharedProject(t, projectFile, "checks.c.run = 'true'")
			a := p.connectAs(version, "--share")
			p.ok(a.Subscribe(t.Context(), &mcp.SubscribeParams{URI: "build://latest"}))
			for what, end := range map[string]func(){
				"stop":    func() { p.run("stop") },
				"a crash": func() { p.ok(syscall.Kill(p.status().DaemonPID, syscall.SIGKILL)); p.awaitNoDaemon() },
			} {
				a.verdict("passed")
				end()
				for len(a.newBuild) > 0 {
					<-a.newBuild
				}
				equal(t, "remembered after "+what, a.verdict("passed").Checks[0].Remembered, false)
				receive(t, "word of the build after "+what, a.newBuild)
			}
		})
	}
}

func (p *project) awaitNoDaemon() {
	eventually(p, "the daemon's end", func() bool { return p.run("status").code == 2 })
}

func TestAStoppedDaemonStaysStoppedUntilTheNextCall(t *testing.T) {
	t.Parallel()
	p := sharedProject(t, projectFile, "checks.c.run = 'true'")
	a := p.connect("--share")
	p.run("stop")
	p.ok(a.Ping(t.Context(), nil))
	equal(t, "status", p.run("status").code, 2)
	p.sh("mv " + projectFile + " away")
	contains(t, a.fault("EXITED", "check_build", "").Error, "no new one starts", projectFile)
	p.sh("mv away " + projectFile)
	a.verdict("passed")
}

func TestAnEntryOutlivesAnUpgrade(t *testing.T) {
	t.Parallel()
	p := sharedProject(t, projectFile, "checks.c.run = 'true'")
	installed := p.outside + "/marker-watch-mcp"
	// The version has the same length, so that the rest of the file stays in place.
	p.sh(fmt.Sprintf("perl -pe 's/0[.]1[.]0-dev/0.0.1-old/g' <%s >%s; chmod +x %[2]s", binary, installed))
	entry := p.command("sh", "-c", "exec "+installed+" --share")
	a := p.connectTo(entry, handshakeVersion)
	a.verdict("passed")
	contains(t, p.run("check").stderr, "another release")
	p.sh(fmt.Sprintf("cp %s ../new; mv ../new %s", binary, installed))
	p.run("stop")
	a.verdict("passed")
	equal(t, "the new release's check", p.run("check").code, 0)
}

const (
	statusCall = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"get_build_status"}}`
	aNotice    = `{"jsonrpc":"2.0","method":"notifications/initialized"}`
	aBatch     = "[" + ping + "," + aNotice + ",7," + statusCall + "]"
)

func assertBatchAnswered(t *testing.T, text string) {
	t.Helper()
	byID := map[int]response{}
	for _, one := range decode[[]response](t, text) {
		byID[one.ID] = one
	}
	equal(t, "replies", len(byID), 3)
	equal(t, "what is no message is refused", byID[0].Error != nil, true)
	equal(t, "state", byID[1].Result.StructuredContent.State, "starting")
}

func TestABatchGetsOneReply(t *testing.T) {
	bothWays(t, func(t *testing.T, p *project, arguments []string) {
		p.puppet()
		w := p.dial(arguments...)
		w.send("[" + aNotice + "]")
		w.send(aBatch)
		assertBatchAnswered(t, must(w.out.ReadString('\n')))
		w.send(`[{"jsonrpc":"2.0","id":3,"method":"tools/call","params":{"name":"await_build"}},` + ping + "]")
		w.send(`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":3}}`)
		equal(t, "replies beside a cancelled call", len(decode[[]response](t, must(w.out.ReadString('\n')))), 1)
		w.send("[" + strings.Repeat(ping+",", 64) + ping + "]")
		equal(t, "too long a batch is refused", w.next().Error != nil, true)
	})
}

func TestAnUpdateNamesItsSubscription(t *testing.T) {
	bothWays(t, func(t *testing.T, p *project, arguments []string) {
		watcher := p.puppet()
		w := p.dial(arguments...)
		w.send(listen)
		contains(t, must(w.out.ReadString('\n')), "acknowledged")
		watcher.build("", 0)
		contains(t, must(w.out.ReadString('\n')), "resources/updated", `subscriptionId":"mine"`)
	})
}

const listen = `{"jsonrpc":"2.0","id":"mine","method":"subscriptions/listen","params":{` +
	`"notifications":{"resourceSubscriptions":["build://latest"]},` +
	`"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{}}}}`

func TestBatchesAndUpdatesOverHTTP(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	watcher := p.puppet()
	e := p.listen(puppetCommand...)
	_, session := e.post(strings.Replace(initialize, "2025-11-25", "2025-03-26", 1))
	batch := e.send(aBatch, "Mcp-Session-Id", session)
	defer batch.Body.Close()
	assertBatchAnswered(t, string(must(io.ReadAll(batch.Body))))
	status, _ := e.post("["+aNotice+"]", "Mcp-Session-Id", session)
	equal(t, "only notifications", status, 202)
	status, _ = e.post("["+ping+"]", "Mcp-Session-Id", "invented")
	equal(t, "an unknown session", status, 404)
	updates := e.send(listen, "Mcp-Protocol-Version", newestVersion, "Mcp-Method", "subscriptions/listen",
		"Accept", "application/json, text/event-stream")
	defer updates.Body.Close()
	watcher.build("", 0)
	lines := bufio.NewScanner(updates.Body)
	for lines.Scan() && !strings.Contains(lines.Text(), "resources/updated") {
		continue
	}
	contains(t, lines.Text(), `subscriptionId":"mine"`)
}
