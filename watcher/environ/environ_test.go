package environ

import (
	"slices"
	"strings"
	"testing"
)

func TestALaterVariableWins(t *testing.T) {
	first := Env{"A=1", "B=2"}
	second := first.With("A=3", "C=", "A=4")
	if want := (Env{"B=2", "C=", "A=4"}); !slices.Equal(second, want) || first.Get("A") != "1" {
		t.Errorf("got %q, and the first is %q", second, first)
	}
}

func TestARunGetsNoRepositoryAndNoParentMake(t *testing.T) {
	got := Env{"GIT_DIR=/r/.git", "GIT_INDEX_FILE=i", "GIT_CONFIG_COUNT=1", "MAKEFLAGS=n", "TERM=dumb"}.ForRun()
	if want := (Env{"GIT_CONFIG_COUNT=1", "TERM=dumb"}); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestWhatKeepsTwoAskersApart(t *testing.T) {
	shell := Env{"PATH=/bin", "HOME=/h", "TERM=xterm", "SHLVL=1"}
	for want, other := range map[string]Env{
		"":               {"HOME=/h", "PATH=/bin", "CLAUDE_PROJECT_DIR=/p", "TERM_PROGRAM=x", "GIT_DIR=/r"},
		"PATH":           shell.With("PATH=/venv/bin:/bin"),
		"EMPTY HOME":     shell.With("EMPTY=").Without("HOME"),
		"GEMINI_API_KEY": shell.With("GEMINI_API_KEY=k"),
		"TERMS":          shell.With("TERMS=accepted"),
	} {
		got := strings.Join(Differences(shell, other), " ")
		if sameKey := shell.Key() == other.Key(); got != want || sameKey != (want == "") {
			t.Errorf("%q: got %q, same key %v; want %q", other, got, sameKey, want)
		}
	}
}

func TestADatabasesAddressIsFound(t *testing.T) {
	for variable, want := range map[string]bool{
		"A=postgres://u:p@localhost/app":       true,
		"A=postgresql+asyncpg://localhost/app": true,
		"A=MongoDB+srv://cluster/app":          true,
		"A=jdbc:mysql://localhost/app":         true,
		"A=host=localhost dbname=app":          true,
		"A=Server=s;Database=app":              true,
		"A=u:p@tcp(localhost:3306)/app":        true,
		"DATABASE_URL=file:./dev.db":           true,
		"PGHOST=localhost":                     true,
		"DATABASE_URL=":                        false,
		"DATABASE_URL=sqlite:///:memory:":      false,
		"A=https://example.invalid/postgres":   false,
		"PATH=/opt/postgres/bin":               false,
	} {
		if got := (Env{variable}).Database() != ""; got != want {
			t.Errorf("%s: got %v", variable, got)
		}
	}
}
