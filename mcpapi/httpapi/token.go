package httpapi

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"marker-watch-mcp/watcher/disk"
)

const maxTokenFile = 4096

// TokenFromFile returns the token in a file that only its owner can read. If there is
// no file, it makes one with a new token.
func TokenFromFile(path string) (string, error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		token := rand.Text()
		return token, os.WriteFile(path, []byte(token+"\n"), 0o600)
	case err != nil:
		return "", err
	case !info.Mode().IsRegular() || info.Size() > maxTokenFile:
		return "", fmt.Errorf("%s is not a token file of at most %d bytes", path, maxTokenFile)
	case info.Mode().Perm()&0o077 != 0:
		return "", fmt.Errorf("others can use %s; run chmod 600 on it", path)
	}
	text, err := disk.ReadText(path, maxTokenFile)
	if err != nil {
		return "", fmt.Errorf("cannot read %s: %w", path, err)
	}
	words := strings.Fields(text)
	if len(words) != 1 {
		return "", fmt.Errorf("%s must hold one word, the token; remove it to have one made", path)
	}
	return words[0], nil
}
