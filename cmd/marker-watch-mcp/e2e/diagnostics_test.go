package e2e

import (
	"fmt"
	"strings"
	"testing"
)

func (r reply) places() string {
	var places []string
	for _, d := range r.Diagnostics {
		places = append(places, fmt.Sprintf("%s:%d", d.File, d.Line))
	}
	return strings.Join(places, " ")
}

func TestErrorsOfSubMakesAreInTheirFolders(t *testing.T) {
	t.Parallel()
	const subMakefile, source = "main.o:\n\tgcc -c main.c\n", "\n#include \"gone.h\"\n"
	const makefile = "MAKEFLAGS += -k\n.PHONY: all client server\nall: client server ## Build\n" +
		"client server:\n\t$(MAKE) -C $@\n"
	p := newProject(t,
		"Makefile", makefile,
		"client/Makefile", subMakefile, "client/main.c", source, "server/Makefile", subMakefile, "server/main.c", source)
	const want = "client/main.c:2 server/main.c:2"
	equal(t, "a check", p.connect("--run", "make").verdict("failed").places(), want)
	equal(t, "a make tool", p.connect("Makefile").call("make_all", "").places(), want)
}

func TestAChecksFilesAreGivenFromTheRoot(t *testing.T) {
	t.Parallel()
	p := newProject(t,
		".marker-watch.toml", "[checks.types]\nrun = 'cat ../output; exit 1'\ndir = 'js'\n",
		"output", "@shop/a:types: src/i.ts(3,1): error TS1: no\n@shop/b:types: src/i.ts(3,1): error TS1: no\n"+
			"src/i.ts(4,1): error TS1: whose\n",
		"js/one/package.json", `{"name":"@shop/a"}`, "js/one/src/i.ts", "",
		"js/two/package.json", `{"name":"@shop/b"}`, "js/two/src/i.ts", "")
	got := p.connect().verdict("failed")
	equal(t, "places", got.places(), "js/one/src/i.ts:3 js/two/src/i.ts:3 src/i.ts:4")
	equal(t, "ambiguous paths", strings.Count(got.text, `"ambiguous":true`), 1)
}

func TestATailShowsWhatFailedAboveThePasses(t *testing.T) {
	t.Parallel()
	p := newProject(t, "output", "case 7 FAILED: wanted 1\n"+strings.Repeat("another case ... ok\n", 40)+"the end\n")
	got := p.connect("--run", "cat output; exit 1").verdict("failed")
	contains(t, got.Tail, "case 7 FAILED: wanted 1\n[...]\n", "the end")
}
