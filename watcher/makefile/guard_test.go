package makefile

import (
	"errors"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestGuardAccepts(t *testing.T) {
	got, err := Guard{}.arguments(Request{
		Target: "test", DryRun: true, Variables: map[string]string{"B": "", "A_1": "é हिंदी 漢 _./:,=+@%^-"},
		AdditionalArgs: `-j 4 -j2 --jobs=3 -ks --always-make C="two words"`,
	})
	want := []string{"-j4", "-j2", "-j3", "-ks", "-B", "-n", "A_1=é हिंदी 漢 _./:,=+@%^-", "B=", "C=two words", "--", "test"}
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v", got, err)
	}
}

func assertRefused(t *testing.T, guard Guard, request Request, wanted ...string) {
	t.Helper()
	_, err := guard.arguments(request)
	for _, want := range wanted {
		if !errors.Is(err, ErrRefused) || !strings.Contains(err.Error(), want) {
			t.Errorf("%.80v: %v, want a refusal with %q", request, err, want)
		}
	}
}

func TestGuardRefusesNames(t *testing.T) {
	const names = `SHELL .SHELLFLAGS .EXTRA_PREREQS MAKE MAKEFLAGS MAKEFILES MAKEOVERRIDES MAKE_COMMAND GNUMAKEFLAGS
		MFLAGS PATH LD_PRELOAD LD_LIBRARY_PATH DYLD_X BASH_ENV BASHOPTS IFS X! X: X+ X? 1X é -f`
	for name := range strings.FieldsSeq(names) {
		lenient := Guard{AllowedVariables: []string{name}, AllowShellValues: true}
		assertRefused(t, lenient, Request{Target: "a", Variables: map[string]string{name: "x"}}, name)
		assertRefused(t, lenient, Request{Target: "a", AdditionalArgs: name + "=x"}, name)
	}
	only := Guard{AllowedVariables: []string{"TEST"}}
	assertRefused(t, only, Request{Target: "a", Variables: map[string]string{"GO": "x"}}, "GO", "--allowed-variables")
	assertRefused(t, only, Request{Target: "a", AdditionalArgs: "TEST=x GO=x"}, "GO", "--allowed-variables")
}

func TestGuardAcceptsAReservedNameOnlyIfItIsAllowed(t *testing.T) {
	for _, name := range []string{"ENV", "MAKE_DOCS", "LD_FLAGS", "BASH_COMPLETION_DIR"} {
		request := Request{Target: "a", Variables: map[string]string{name: "x"}}
		assertRefused(t, Guard{}, request, name, "--allowed-variables")
		assertRefused(t, Guard{AllowedVariables: []string{"OTHER"}}, request, name, "--allowed-variables")
		got, err := Guard{AllowedVariables: []string{name}}.arguments(request)
		if err != nil || !slices.Equal(got, []string{name + "=x", "--", "a"}) {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}

func TestGuardRefusesValues(t *testing.T) {
	for _, r := range "$;|&<>`'\"\\()[]{}*?!#~\n\r\t\u00a0\ufffd" {
		assertRefused(t, Guard{}, Request{Target: "a", Variables: map[string]string{"TEST": "a" + string(r)}}, "TEST", "--allow-shell-values")
	}
	lenient := Guard{AllowShellValues: true}
	assertRefused(t, lenient, Request{Target: "a", Variables: map[string]string{"TEST": "a\x00"}}, "NUL")
	assertRefused(t, lenient, Request{Target: "a", Variables: map[string]string{"TEST": strings.Repeat("a", maxArgumentBytes)}}, "limit")
}

func TestGuardRefusesWords(t *testing.T) {
	for words, want := range map[string]string{
		"other": "other", "-k other": "other", "-- other": "--", "-j other": "other", "-j": "-j", "-j0": "-j0", "-j 99999": "99999",
		"-l 2": "-l", "-f x": "-f", "-kf x": "-kf", "-C ..": "-C", "-e": "-e", "-i": "-i", "-t": "-t", "--eval=a:b": "--eval", "-E x": "-E",
		"-k; other": "operator", "-k | other": "operator", "-k > x": "operator", "A='b": "quote", "-": `"-"`,
	} {
		assertRefused(t, Guard{AllowShellValues: true}, Request{Target: "a", AdditionalArgs: words}, want)
	}
	for _, target := range []string{"", "-k", "A=b"} {
		assertRefused(t, Guard{}, Request{Target: target}, "target")
	}
}

func FuzzGuard(f *testing.F) {
	f.Add("test", "A", "b c", "-j 4 -k X='y z'", false)
	f.Add("test", "A", "$(x) $$", `X=\$y`, true)
	option := regexp.MustCompile(`^-(j[1-9]\d*|[kBsn]+)$`)
	plain := regexp.MustCompile(`^[A-Za-z_]\w*=[\pL\pM\p{Nd} _./:,=+@%^-]*$`)
	unexpanded := regexp.MustCompile(`^[A-Za-z_]\w*=([^$\x00]|\$\$)*$`)
	redirecting := regexp.MustCompile(`^(MAKE|LD_|DYLD_|BASH|(SHELL|GNUMAKEFLAGS|MFLAGS|PATH|ENV|IFS)=)`)
	f.Fuzz(func(t *testing.T, target, name, value, additional string, shellValues bool) {
		request := Request{Target: target, Variables: map[string]string{name: value}, AdditionalArgs: additional}
		words, err := Guard{AllowShellValues: shellValues}.arguments(request)
		if err != nil {
			if !errors.Is(err, ErrRefused) {
				t.Fatal(err)
			}
			return
		}
		end := len(words) - 2
		if words[end] != "--" || words[end+1] != target || strings.Contains(target, "=") {
			t.Fatalf("goals in %q", words)
		}
		for _, word := range words[:end] {
			if safe := option.MatchString(word) || plain.MatchString(word) || shellValues && unexpanded.MatchString(word); !safe || redirecting.MatchString(word) {
				t.Fatalf("accepted %q", word)
			}
		}
	})
}
