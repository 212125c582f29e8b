package makefile

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"unicode"
)

// maxOutputFile keeps a recipe that never stops printing from filling the disk.
const maxOutputFile = 1 << 30

func newOutputFolder(parent string) (string, error) {
	parent, err := filepath.Abs(cmp.Or(parent, os.TempDir()))
	if err == nil {
		err = os.MkdirAll(parent, 0o777)
	}
	if err != nil {
		return "", err
	}
	return os.MkdirTemp(parent, "marker-watch-mcp-")
}

// An outputFile takes both streams of a run as they come. The zero value takes nothing.
// A failure never stops the run; it is reported with the result.
type outputFile struct {
	file    *os.File
	written int
	err     error
}

// create returns the new file's path, or "" if it could not be made.
func (o *outputFile) create(folder string, id int, target string) string {
	name := strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return r
		}
		return '-'
	}, target)
	path := filepath.Join(folder, fmt.Sprintf("%d-%.40s.log", id, name))
	_ = os.MkdirAll(folder, 0o700) // a clean target or a sweep of old files may have removed it
	o.file, o.err = os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if o.err != nil {
		return ""
	}
	return path
}

func (o *outputFile) write(p []byte) {
	if o.file == nil || o.err != nil {
		return
	}
	room := min(len(p), maxOutputFile-o.written)
	o.written += room
	_, o.err = o.file.Write(p[:room])
	if o.err == nil && room < len(p) {
		o.err = fmt.Errorf("it reached the limit of %d GiB", maxOutputFile>>30)
	}
}

func (o *outputFile) close() {
	if o.file != nil {
		o.err = errors.Join(o.err, o.file.Close())
		o.file = nil
	}
}

func (o *outputFile) discard() {
	if o.file != nil {
		_ = os.Remove(o.file.Name())
		o.close()
	}
}

func (o *outputFile) trouble() string {
	if o.err == nil {
		return ""
	}
	return fmt.Sprintf("The output file is missing or incomplete: %v.", o.err)
}
