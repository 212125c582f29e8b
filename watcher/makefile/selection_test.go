package makefile

import (
	"errors"
	"reflect"
	"strings"
	"testing"
)

const mixedTargets = "test: ## T\nwatch: ## W\nhelper:\nship: ## @internal\n-x: ## X\n"

func TestExposed(t *testing.T) {
	file := read(t, project(t, mixedTargets))
	for want, selection := range map[string]Selection{
		"test, watch":         {},
		"test, watch, helper": {All: true},
		"helper":              {Allowed: []string{"helper", "ship"}},
		"test, helper":        {All: true, Watched: []string{"watch"}},
		"watch":               {Exclude: []string{"test"}},
		"none":                {Allowed: []string{"test", "watch"}, Exclude: []string{"test"}, Watched: []string{"watch"}},
	} {
		if got := listNames(selection.Exposed(file)); got != want {
			t.Errorf("%+v: got %q, want %q", selection, got, want)
		}
	}
}

func TestLookupSaysWhy(t *testing.T) {
	file := read(t, project(t, mixedTargets))
	if target, err := (Selection{}).Lookup(file, "test"); err != nil || target.Description != "T" {
		t.Errorf("got %v, %v", target, err)
	}
	for _, test := range []struct {
		selection  Selection
		name, want string
	}{
		{Selection{}, "helper", "--all-targets"},
		{Selection{}, "./ship", "Available: test, watch"},
		{Selection{}, "-x", "starts with -"},
		{Selection{All: true, Allowed: []string{"ship"}}, "ship", "@internal"},
		{Selection{Allowed: []string{"watch"}}, "test", "--allowed-targets"},
		{Selection{Exclude: []string{"test"}}, "test", "--exclude"},
		{Selection{Watched: []string{"watch"}}, "watch", "check_build"},
	} {
		if _, err := test.selection.Lookup(file, test.name); !errors.Is(err, ErrRefused) || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%s: %v, want %q", test.name, err, test.want)
		}
	}
}

func TestCheckListsTheRealTargets(t *testing.T) {
	file := read(t, project(t, mixedTargets))
	must(t, Selection{Allowed: []string{"test", "helper"}}.Check(file))
	err := Selection{Allowed: []string{"test", "tset"}}.Check(file)
	if err == nil || !strings.HasSuffix(err.Error(), ": tset. Its targets are: test, watch, helper") {
		t.Errorf("got %v", err)
	}
}

func TestParseInvocation(t *testing.T) {
	for line, want := range map[string]Invocation{
		"make":                                           {},
		"/usr/bin/gmake -j 4 V=1 watch":                  {Goals: []string{"watch"}},
		"make -j watch -l 2.5 -Otarget -O b":             {Goals: []string{"watch", "b"}},
		"make -C a -Cb -skf x.mk -f y.mk watch":          {"x.mk", "a/b", []string{"watch"}},
		"make --directory=a --directory /b --file x.mk":  {"x.mk", "/b", nil},
		"make -I inc -o old --eval a: --silent -- -odd ": {Goals: []string{"-odd"}},
		"make -f": {},
	} {
		if got, isMake := ParseInvocation(strings.Fields(line)); !isMake || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, want %+v", line, got, want)
		}
	}
	for _, line := range []string{"", "cmake --build .", "sh -c make"} {
		if _, isMake := ParseInvocation(strings.Fields(line)); isMake {
			t.Errorf("%q is taken for make", line)
		}
	}
}
