package proc

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"strings"
)

// scratchMark is in the names of this process's scratch folders, and of no others.
var scratchMark = rand.Text()

// Scratch returns a beginning for the paths of temporary folders, which is a stem made unique. Such
// folders are removed with all that they hold when the server is gone, even if it is killed.
func (s *Supervisor) Scratch(stem string) (prefix string, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	l, err := s.connect()
	if err != nil {
		return "", err
	}
	prefix = stem + scratchMark
	return prefix, l.wire.sendRequest(request{Scratch: prefix}, nil)
}

func removeScratch(prefix string) {
	parent, name := filepath.Split(prefix)
	entries, _ := os.ReadDir(parent)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), name) {
			_ = os.RemoveAll(filepath.Join(parent, entry.Name()))
		}
	}
}
