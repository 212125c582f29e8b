package e2e

import (
	"path/filepath"
	"testing"
)

func TestADaemonOfAnotherReleaseMakesWayOnlyIfIdle(t *testing.T) {
	t.Parallel()
	p := sharedProject(t, projectFile, "checks.c.run = 'true'")
	other := filepath.Join(p.outside, "other")
	build := p.command("go", "build", "-ldflags", "-X main.version=0.0.1", "-o", other, "./cmd/marker-watch-mcp")
	build.Dir = checkout
	equal(t, "the other release's build", p.finish(build), ran{})

	client := p.connectTo(p.command(other, "--share"), handshakeVersion)
	before := p.status().DaemonPID
	contains(t, p.run("check").stderr, "another release (0.0.1)", "marker-watch-mcp stop")
	client.verdict("passed")

	p.ok(client.Close())
	eventually(t, "the daemon is idle, and makes way", func() bool { return p.run("check").code == 0 })
	equal(t, "the same daemon", p.status().DaemonPID == before, false)
}
