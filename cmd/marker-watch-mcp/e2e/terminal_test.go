package e2e

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/creack/pty"
)

// A pane is a shell in a tmux server of its own.
type pane struct {
	*project
	socket string
}

func (p *project) openPane() pane {
	need(p, "tmux")
	folder := must(os.MkdirTemp("/tmp", "tmux-")) // short enough for a socket
	term := pane{p.with("PS1=prompt>", "NO_COLOR="), folder + "/s"}
	term.tmux("-f", "/dev/null", "new-session", "-d", "-x", "120", "-y", "50", "bash --norc --noprofile")
	p.Cleanup(func() {
		term.tmux("kill-server")
		_ = os.RemoveAll(folder)
	})
	return term
}

func (p pane) tmux(arguments ...string) string {
	return p.finish(p.command("tmux", slices.Concat([]string{"-S", p.socket}, arguments)...)).stdout
}

func (p pane) await(text string) {
	p.Helper()
	screen := ""
	defer func() { contains(p, screen, text) }()
	eventually(p, "the screen", func() bool {
		screen = p.tmux("capture-pane", "-p", "-e")
		return strings.Contains(screen, text)
	})
}

func TestWatchAroundVitestInTmux(t *testing.T) {
	p := sharedProject(t, "package.json", `{"type":"module"}`, "sum.js", "export const sum = 1 + 1;\n",
		"sum.test.js", "import {test, expect} from 'vitest';\nimport {sum} from './sum.js';\ntest('adds', () => expect(sum).toBe(2));\n").linkNodeModules()
	term := p.openPane()
	term.tmux("send-keys", `before=$(stty -g); marker-watch-mcp watch -- vitest --no-cache; [ "$before" = "$(stty -g)" ] && echo rest''ored`, "Enter")
	term.await("Waiting for file changes")
	a := p.connect("--share")
	version := a.verdict("passed").Version
	term.tmux("send-keys", "a")
	a.build(version + 1)
	p.replace("sum.js", "1 + 1", "1 + 2")
	contains(t, a.verdict("failed").text, "adds")
	term.await("Tests failed")
	term.tmux("send-keys", "C-c")
	term.await("restored")
	equal(t, "afterwards", p.run("status").code, 2)
}

func TestWatchFollowsTheSizeAndPassesOnTheExitCode(t *testing.T) {
	t.Parallel()
	p := sharedProject(t, "size.sh", `trap 'echo now $(stty size)' WINCH; echo first $(stty size)
		marker-watch-mcp mark -- echo a.c:1:1: warning: mild; until read line; do :; done; exit $line`)
	term := p.openPane()
	term.tmux("send-keys", `marker-watch-mcp watch -- sh size.sh; echo code $?`, "Enter")
	term.await("first 50 120\n@@build:start@@\n")
	term.tmux("resize-window", "-x", "90", "-y", "30")
	term.await("now 30 90")
	other := p.openPane()
	other.tmux("send-keys", "marker-watch-mcp check; NO_COLOR=1 marker-watch-mcp check", "Enter")
	other.await("\x1b[32mpassed")
	other.await("\npassed (build 1, 1 warning)")
	term.tmux("send-keys", "5", "Enter")
	term.await("code 5")
}

func TestATerminalThatIsNotReadBlocksNoAgent(t *testing.T) {
	t.Parallel()
	p := sharedProject(t)
	w := p.puppet()
	watch := p.command(binary, append([]string{"watch"}, puppetCommand...)...)
	unread := must(pty.StartWithSize(watch, &pty.Winsize{Rows: 24, Cols: 80}))
	defer unread.Close()
	w.build(strings.Repeat("more than a terminal holds\n", 200_000), 0)
	p.connect("--share").verdict("passed")
	equal(t, "stop", p.run("stop").code, 0)
	p.ok(watch.Wait())
}

func TestWatchTakesKeysOnceItIsInTheForeground(t *testing.T) {
	t.Parallel()
	term := sharedProject(t, "ask.sh", `echo asking; read line; echo "heard $line"`).openPane()
	term.tmux("send-keys", `marker-watch-mcp watch -- sh ask.sh &`, "Enter")
	term.await("asking")
	term.tmux("send-keys", "fg", "Enter", "you", "Enter")
	term.await("heard you")
}
