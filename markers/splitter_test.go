package markers

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
)

// split returns each tool's label and the outcomes of its builds.
func split(t testing.TB, pieces ...string) string {
	rules, err := Compile(Config{})
	if err != nil {
		t.Fatal(err)
	}
	feeds, now := map[string]*feed{}, epoch
	s := rules.NewSplitter(func(label Label) Sink {
		feeds[label.Name] = &feed{t: t}
		return feeds[label.Name]
	}, epoch)
	for _, piece := range pieces {
		if piece == "" { // a pause
			now = now.Add(time.Second)
			s.Silence(now)
		} else {
			s.Write([]byte(piece), now)
		}
	}
	s.Close()
	var tools []string
	for _, part := range s.Parts() {
		tools = append(tools, fmt.Sprint(part.Label, feeds[part.Label].outcomes()))
	}
	return strings.Join(tools, " ")
}

const tscEnd1 = "Found 1 error. Watching for file changes.\n"

func TestEachLabelledToolHasItsOwnBuilds(t *testing.T) {
	for _, labels := range [][4]string{
		{"[0] ", "[1] ", "0", "1"},
		{"\x1b[34m[web]\x1b[39m ", "[API  ] ", "web", "API"},
		{"@shop/a:dev: ", "\x1b[35mb:types:watch: \x1b[0m", "@shop/a:dev", "b:types:watch"},
		{"\x1b[K\r\x1b[36mpackages/a\x1b[39m dev: ", "packages/é dev: ", "packages/a dev", "packages/é dev"},
		{"10:00:00 web.1  | ", "worker | ", "web.1", "worker"},
	} {
		a, b := labels[0], labels[1]
		output := "a banner\n" + a + tscStart + b + tscStart + a + tscEnd1 + b + tscEnd0
		want := labels[2] + "[failure] " + labels[3] + "[success]"
		for _, pieces := range [][]string{{output}, randomPieces(output, 1, 7), {strings.ReplaceAll(output, "\n", "\r\n")}} {
			if got := split(t, pieces...); got != want {
				t.Errorf("%q: got %s, want %s", pieces, got, want)
			}
		}
	}
}

func TestWhatOnlyLooksLikeALabel(t *testing.T) {
	pass := DefaultEnd + " exit=0\n"
	for want, pieces := range map[string][]string{
		"[success]":             {"[nodemon] starting `x`\n[nodemon] clean exit - waiting\n"},
		"[success success]":     {"[INFO] " + startLine + "[ERROR] " + pass + "[12:00] " + startLine + pass},
		"[success failure]":     {startLine + pass, "[a] " + startLine + "[b] " + DefaultEnd + " exit=1\n"},
		"build[success]":        {"[build] " + startLine + "plain\n[note] text\n[done] " + pass},
		"a[success] b[failure]": {"[a] " + tscStart + "[a] " + tscEnd0 + "\x1b[K\r", "", "[b] " + tscStart + "[b] " + tscEnd1},
		"slow[] a[success]":     {"[slow] warming up\n[a] " + startLine + "[a] " + DefaultEnd + " exit=0", ""},
	} {
		if got := split(t, pieces...); got != want {
			t.Errorf("%q: got %s, want %s", pieces, got, want)
		}
	}
}

func FuzzSplitter(f *testing.F) {
	f.Add("[a] " + startLine + "p/q dev: x\n[b] " + endLine)
	f.Add("a:b: " + tscStart + "\x1b[K\r" + tscEnd0)
	f.Fuzz(func(t *testing.T, output string) {
		if tools := strings.Count(split(t, randomPieces(output, 1, 9)...), "["); tools < 1 || tools > maxTools {
			t.Errorf("%d tools", tools)
		}
	})
}

func TestWebpacksBuildEndsWithItsTypeChecker(t *testing.T) {
	const compiled, checking = "webpack 5.1.0 compiled successfully in 20 ms\n", "Type-checking in progress...\n"
	f := newFeed(t, Config{}).send(compiled, checking).wait(time.Second)
	f.wantOutcomes()
	f.send("No typescript errors found.\n", compiled).wait(time.Second).wantOutcomes(Success)
	f.send("ERROR in ./src/index.ts:1:14\n").wait(time.Second).wantOutcomes(Success, Failure)
}

func TestWithoutWatch(t *testing.T) {
	const afresh = " --incremental --tsBuildInfoFile /dev/null"
	for watch, want := range map[string]string{
		"tsc -w -p api --preserveWatchOutput":   "tsc -p api" + afresh,
		"bin/tsc --watch true --watchFile poll": "bin/tsc" + afresh,
		"tsc -b --watch":                        "tsc -b --force",
		"tsc":                                   "",
		"vitest":                                "vitest run",
		"vitest watch --ui src":                 "vitest run src",
		"vitest run":                            "",
		"vitest --changed":                      "",
		"jest --watchAll --ci":                  "jest --ci",
		"jest --watchAll=false":                 "",
		"jest --watch -u":                       "",
		"node --test --watch-path=src --watch":  "node --test",
		"node --watch server.js":                "",
		"make watch":                            "",
	} {
		if got := WithoutWatch(strings.Fields(watch)); !slices.Equal(got, strings.Fields(want)) {
			t.Errorf("%s: got %q, want %q", watch, got, want)
		}
	}
}

func TestOneToolTooManyIsFlagged(t *testing.T) {
	rules, err := Compile(Config{})
	if err != nil {
		t.Fatal(err)
	}
	s := rules.NewSplitter(func(Label) Sink { return &feed{t: t} }, epoch)
	for tools := 1; tools <= maxTools+1; tools++ {
		s.Write(fmt.Appendf(nil, "[tool%d] %s", tools, startLine), epoch)
		if s.Crowded() != (tools > maxTools) {
			t.Fatalf("with %d tools, crowded is %v", tools, s.Crowded())
		}
	}
}
