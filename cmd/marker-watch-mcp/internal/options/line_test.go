package options

import (
	"flag"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
)

var testForms = map[string]Form{
	"": {Servers, MakefileThenCommand}, "serve": {Servers, MakefileThenCommand},
	"list": {Servers, OnlyMakefile}, "check": {Clients | Check, Plain},
}

func read(argv []string) (*Line, error) {
	line, err := Split(argv, testForms)
	if err != nil {
		return nil, err
	}
	set := flag.NewFlagSet("", flag.ContinueOnError)
	set.SetOutput(io.Discard)
	for _, f := range line.Flags() {
		_ = f.Apply(set)
	}
	if err := set.Parse(line.flags); err != nil {
		return nil, err
	}
	return line, line.Resolve()
}

func TestLines(t *testing.T) {
	t.Chdir("/")
	for typed, want := range map[string]string{
		"-- list": " [list]  [] [] 5m0s",
		"--timeout 2 npm run dev --timeout 9 -- -x": " [npm run dev --timeout 9 -- -x]  [] [] 2s",
		"serve Makefile --include a b,c":            "serve [] /Makefile [a b c] [] 5m0s",
		"--allowed-targets a b rules.mk":            " [] /rules.mk [a b] [] 5m0s",
		"--timeout=1m serve -- make":                "serve [make]  [] [] 1m0s",
		"list odd-name":                             "list [] /odd-name [] [] 5m0s",
		"--inputs src *.{c,h},lib -- cc":            " [cc]  [] [src *.{c,h} lib] 5m0s",
		"--inputs src cc -c":                        " [cc -c]  [] [src] 5m0s",
		`--command sh --args ["-c","--"]`:           " [sh -c --]  [] [] 5m0s",
	} {
		l, err := read(strings.Fields(typed))
		if err != nil {
			t.Errorf("%s: %v", typed, err)
		} else if got := fmt.Sprintf("%s %v %s %v %v %s", l.Subcommand, l.Watcher.Command, l.Makefile, l.Make.Selection.Allowed, l.Inputs, l.Make.Timeout); got != want {
			t.Errorf("%s: got %q, want %q", typed, got, want)
		}
	}
}

func TestMistakesNameTheFlag(t *testing.T) {
	for typed, want := range map[string]string{
		"--cwd -- make": "--cwd needs a value", "--max-results 0": "--max-results takes", "--timeout soon": "--timeout takes",
		"--command a --args [1]": "JSON array of strings", "--args []": "needs --command", "--command a -- b": "not both",
		"--allowed-targets ,": "at least one", "check --no-pty": "no-pty",
	} {
		if _, err := read(strings.Fields(typed)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", typed, err)
		}
	}
}

func TestAFlagBeatsItsVariableWhichBeatsTheOldOne(t *testing.T) {
	for i, variable := range []string{"MCP_MAKEFILE_MAX_OUTPUT_CHARS", "MARKER_WATCH_MCP_MAX_OUTPUT_CHARS"} {
		t.Setenv(variable, fmt.Sprint(i+1))
		if l, err := read(nil); err != nil || l.MaxOutputChars != i+1 {
			t.Errorf("%s: %v", variable, err)
		}
	}
	if l, err := read([]string{"--max-output-chars", "3"}); err != nil || l.MaxOutputChars != 3 {
		t.Errorf("the flag: %v", err)
	}
}

// The flags that init writes into a client's file must mean what was typed.
func FuzzServerFlagsReadBack(f *testing.F) {
	for _, seed := range []string{"--inputs a b -- c", "Makefile --include a b --no-pty", "--rerun-keys=-r --no-make=0 x", "--tool-prefix= -- --"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, typed string) {
		first, err := read(strings.Split(typed, " "))
		if err != nil || first.Subcommand == "check" {
			return
		}
		again, err := read(slices.Concat(first.ServerFlags(), []string{"--"}, first.Watcher.Command))
		if err != nil || !slices.Equal(again.Watcher.Command, first.Watcher.Command) {
			t.Fatalf("%q: %v", first.ServerFlags(), err)
		}
		for i, f := range first.table {
			if got := again.table[i].Value.String(); got != f.Value.String() && !slices.Contains([]string{"command", "args", "share"}, f.Name) {
				t.Errorf("--%s was %q, and is read back as %q", f.Name, f.Value, got)
			}
		}
	})
}
