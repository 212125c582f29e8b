package httpapi

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestATokenIsMadeOnceAndKeptPrivate(t *testing.T) {
	path := filepath.Join(t.TempDir(), "token")
	made, err := TokenFromFile(path)
	again, _ := TokenFromFile(path)
	if info, _ := os.Stat(path); err != nil || len(made) < 26 || again != made || info.Mode() != 0o600 {
		t.Errorf("%q, then %q: %v", made, again, err)
	}
}

func TestTokenFilesAsUsersSaveThem(t *testing.T) {
	for _, c := range []struct {
		text, token, refusal string
		mode                 os.FileMode
	}{
		{text: "\uFEFFsecret\r\n", mode: 0o600, token: "secret"},
		{text: "secret", mode: 0o644, refusal: "chmod 600"},
		{text: "\n", mode: 0o600, refusal: "one word"},
		{text: "Bearer secret", mode: 0o600, refusal: "one word"},
	} {
		path := filepath.Join(t.TempDir(), "token")
		if err := errors.Join(os.WriteFile(path, []byte(c.text), c.mode), os.Chmod(path, c.mode)); err != nil {
			t.Fatal(err)
		}
		token, err := TokenFromFile(path)
		if err == nil && (c.token == "" || token != c.token) || err != nil && (c.refusal == "" || !strings.Contains(err.Error(), c.refusal)) {
			t.Errorf("%q: %q, %v", c.text, token, err)
		}
	}
}
