package e2e

import (
	"syscall"
	"testing"
)

// stubborn ignores signals, and has children in another process group and, where it can, another session.
const stubborn = holdLifeline + `trap '' INT TERM HUP
	(echo >&9; exec sleep 600) &
	bash -c 'set -m; (echo >&9; exec sleep 600) &' 2>/dev/null
	($(command -v setsid) sh -c 'echo >&9; exec sleep 600' &)
	while :; do sleep 600; done`

var endings = map[string]func(*wire){
	"stdin EOF": func(w *wire) { _ = w.in.Close() },
	"SIGINT":    func(w *wire) { _ = w.server.Process.Signal(syscall.SIGINT) },
	"SIGTERM":   func(w *wire) { _ = w.server.Process.Signal(syscall.SIGTERM) },
	"SIGHUP":    func(w *wire) { _ = w.server.Process.Signal(syscall.SIGHUP) },
	"SIGKILL":   func(w *wire) { _ = w.server.Process.Kill() },
}

func TestNothingOutlivesTheServer(t *testing.T) {
	t.Parallel()
	for name, end := range endings {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, "stubborn.sh", stubborn, "Makefile", "hang: ## Hang\n\t@sh stubborn.sh\n")
			line := p.lifeline()
			w := p.dial("Makefile", "--", "sh", "stubborn.sh")
			w.ask(1, "make_hang", "")
			line.await(6)
			end(w)
			line.awaitAllGone()
		})
	}
}

func TestFileWatchersDoNotOutliveAKilledServer(t *testing.T) {
	t.Parallel()
	need(t, "watchexec", "entr")
	for _, script := range []string{`exec watchexec -- sh hang.sh`, `exec make watch`} {
		p := newProject(t, "hang.sh", holdLifeline+"echo >&9; sleep 600", "Makefile", "watch:\n\tls hang.sh | entr sh hang.sh\n")
		line := p.lifeline()
		w := p.dial("--", "sh", "-c", holdLifeline+script)
		line.await(1)
		endings["SIGKILL"](w)
		line.awaitAllGone()
	}
}
