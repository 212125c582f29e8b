package e2e

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/creack/pty"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/term"
)

func timed(work func()) time.Duration {
	began := time.Now()
	work()
	return time.Since(began)
}

func median(times []time.Duration) time.Duration {
	return slices.Sorted(slices.Values(times))[len(times)/2]
}

// compare takes turns between two measurements, and reports their medians and the ratio.
func compare(b *testing.B, ours, base func() time.Duration) {
	var mine, theirs []time.Duration
	for b.Loop() {
		theirs, mine = append(theirs, base()), append(mine, ours())
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(median(mine).Seconds()*1000, "ours-ms")
	b.ReportMetric(median(theirs).Seconds()*1000, "base-ms")
	b.ReportMetric(float64(median(mine))/float64(median(theirs)), "ratio")
}

// bareReader runs a script as the server would, and returns its output.
func (p *project) bareReader(script string, onPTY bool) io.Reader {
	command := p.command("sh", "-c", script)
	reader, writer, err := os.Pipe()
	if onPTY {
		reader, writer, err = pty.Open()
		must(term.MakeRaw(int(writer.Fd())))
	}
	p.ok(err)
	command.Stdout = writer
	p.ok(command.Start())
	p.Cleanup(func() {
		_ = command.Process.Kill()
		_ = command.Wait()
	})
	return reader
}

func skipBytes(from io.Reader, count int) {
	for buffer := make([]byte, 64<<10); count > 0; {
		count -= must(from.Read(buffer))
	}
}

func colouredFlood(size int) string {
	var text strings.Builder
	text.WriteString("@@build:start@@\n")
	for i := 0; text.Len() < size; i++ {
		fmt.Fprintf(&text, " \x1b[32m✓\x1b[39m src/module%d/feature.test.ts \x1b[2m> handles case %d of the input\x1b[22m \x1b[33m%dms\x1b[39m\n", i%97, i, i%50)
	}
	return text.String() + "@@build:end@@ exit=0\n"
}

// onRequest is a script that prints the file named by each line of a pipe.
func onRequest(pipe string) string { return `while read file; do cat $file; done <"$E2E/` + pipe + `"` }

// "stored" ends when the build has its number, "replied" when await_build has its diagnostics.
func BenchmarkFlood(b *testing.B) {
	flood := colouredFlood(50 << 20)
	for _, name := range []string{"pty/stored", "pty/replied", "pipe/stored", "pipe/replied"} {
		b.Run(name, func(b *testing.B) {
			p, onPTY, version := newProject(b, "flood", flood), strings.HasPrefix(name, "pty"), 0
			ours, theirs := p.pipe("ours"), p.pipe("theirs")
			a := p.connect(fmt.Sprint("--no-pty=", !onPTY), "--max-results", "2", "--", "sh", "-c", onRequest("ours"))
			p.ok(a.Subscribe(b.Context(), &mcp.SubscribeParams{URI: "build://latest"}))
			bare := p.bareReader(onRequest("theirs"), onPTY)
			compare(b, func() time.Duration {
				defer func() { a.build(version) }() // so that no work is left over for the next turn
				return timed(func() {
					must(ours.WriteString("flood\n"))
					if version++; strings.HasSuffix(name, "replied") {
						a.build(version)
					}
					receive(b, "the build", a.newBuild)
				})
			}, func() time.Duration {
				return timed(func() {
					must(theirs.WriteString("flood\n"))
					skipBytes(bare, len(flood))
				})
			})
		})
	}
}

// Linear time is a ratio of 10.
func BenchmarkLineOf50MBAgainst5MB(b *testing.B) {
	line := func(size int) string { return "@@build:start@@\n" + strings.Repeat("x", size) + "\n@@build:end@@\n" }
	p, version := newProject(b, "long", line(50e6), "short", line(5e6)), 0
	requests := p.pipe("requests")
	a := p.connect("--max-results", "2", "--", "sh", "-c", onRequest("requests"))
	send := func(file string) func() time.Duration {
		return func() time.Duration {
			version++
			return timed(func() {
				must(requests.WriteString(file + "\n"))
				a.build(version)
			})
		}
	}
	compare(b, send("long"), send("short"))
}

// endToReply times a call that is already waiting, from the end marker's write to its reply.
func endToReply(w *wire, watcher puppet, tool string, buildLength time.Duration) time.Duration {
	watcher.print("@@build:start@@\ncompiling\n")
	for w.call("get_build_status").State != "running" {
		continue
	}
	w.ask(1, tool, "")
	<-time.After(buildLength)
	return timed(func() {
		watcher.print("@@build:end@@ exit=0\n")
		equal(w, "outcome", w.next().Result.StructuredContent.Version > 0, true)
	})
}

func BenchmarkEndMarkerToReply(b *testing.B) {
	p := newProject(b)
	watcher, w, theirs := p.puppet(), p.dial(puppetCommand...), p.pipe("theirs")
	bare := p.bareReader(`exec cat "$E2E/theirs"`, true)
	compare(b, func() time.Duration { return endToReply(w, watcher, "await_build", 50*time.Millisecond) }, func() time.Duration {
		<-time.After(50 * time.Millisecond)
		return timed(func() {
			skipBytes(bare, must(theirs.WriteString("@@build:end@@ exit=0\n")))
			w.call("get_build_status")
		})
	})
}

// The baseline is the time that the program takes to load.
func BenchmarkStartUpAgainstVersion(b *testing.B) {
	p := newProject(b, "go.mod", "module m\n", "a.go", "package m\n", "Makefile", "noop: ## Nothing\n\t@:\n")
	p.sh("git init -q; git add .")
	for name, arguments := range map[string]string{"checks": "", "make": "Makefile", "watcher": "-- cat"} {
		b.Run(name, func(b *testing.B) {
			compare(b, func() time.Duration {
				began := time.Now()
				w := p.dial(strings.Fields(arguments)...)
				w.send(initialize)
				w.next()
				took := time.Since(began)
				_ = w.in.Close()
				_ = w.server.Wait()
				return took
			}, func() time.Duration { return timed(func() { p.run("--version") }) })
		})
	}
}

func BenchmarkNoOpTargetAgainstMake(b *testing.B) {
	p := newProject(b, "Makefile", "noop: ## Nothing\n\t@:\n")
	w := p.dial()
	compare(b, func() time.Duration {
		return timed(func() { equal(b, "status", w.call("make_noop").Status, "success") })
	},
		func() time.Duration { return timed(func() { p.finish(p.command("make", "noop")) }) })
}

func BenchmarkCheck(b *testing.B) {
	for _, files := range []int{3000, 30_000} {
		p := newProject(b, ".gitignore", "*.gen\ndist/\n", "dist/out.js", "")
		for i := range files {
			p.write(fmt.Sprintf("src/%d/%d/file%d.ts", i/400, i/20, i), fmt.Sprintln("export const value =", i))
		}
		// The pause keeps git from distrusting file times that are as new as its index.
		p.sh("git init -q; sleep 1.1; git add .; git -c gc.auto=0 -c user.name=test -c user.email=test@example.invalid commit -qm files")
		watcher, w := p.puppet(), p.dial(puppetCommand...)
		endToReply(w, watcher, "check_build", 0)
		unchanged := func() time.Duration {
			return timed(func() { equal(b, "verdict", w.call("check_build").Verdict, "passed") })
		}
		b.Run(fmt.Sprintf("%d/UnchangedAgainstGitStatus", files), func(b *testing.B) {
			compare(b, unchanged, func() time.Duration { return timed(func() { p.finish(p.command("git", "status", "--porcelain")) }) })
		})
		b.Run(fmt.Sprintf("%d/EndLineToVerdictAgainstOneScan", files), func(b *testing.B) {
			// The build outlasts the scan with which the call begins.
			compare(b, func() time.Duration { return endToReply(w, watcher, "check_build", 250*time.Millisecond) }, unchanged)
		})
	}
}

func BenchmarkAttachAndCheckAgainstVersion(b *testing.B) {
	p := sharedProject(b, "a.c", "")
	p.connect("--share", "--", "sh", "-c", "marker-watch-mcp mark -- true; cat").verdict("passed")
	version := func() time.Duration { return timed(func() { p.run("--version") }) }
	b.Run("check", func(b *testing.B) {
		compare(b, func() time.Duration { return timed(func() { equal(b, "code", p.run("check").code, 0) }) }, version)
	})
	b.Run("share", func(b *testing.B) {
		compare(b, func() time.Duration {
			return timed(func() {
				w := p.dial("--share")
				w.send(initialize)
				w.next()
				equal(b, "verdict", w.call("check_build").Verdict, "passed")
				_ = w.in.Close()
				_ = w.server.Wait()
			})
		}, version)
	})
}

func BenchmarkHundredWaitersAgainstOne(b *testing.B) {
	for _, tool := range []string{"await_build", "check_build"} {
		b.Run(tool, func(b *testing.B) {
			p := sharedProject(b)
			watcher := p.puppet()
			var clients []*wire
			for range 100 {
				clients = append(clients, p.dial(append([]string{"--share"}, puppetCommand...)...))
				clients[len(clients)-1].call("get_build_status")
			}
			waiting := func(clients []*wire) func() time.Duration {
				return func() time.Duration {
					watcher.print("@@build:start@@\n")
					for clients[0].call("get_build_status").State != "running" {
						continue
					}
					for _, w := range clients {
						w.ask(1, tool, "")
					}
					<-time.After(100 * time.Millisecond) // the build's length
					return timed(func() {
						watcher.print("@@build:end@@ exit=0\n")
						for _, w := range clients {
							must(w.out.ReadSlice('\n'))
						}
					})
				}
			}
			compare(b, waiting(clients), waiting(clients[:1]))
		})
	}
}
