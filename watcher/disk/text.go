package disk

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"syscall"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// ReadText returns a regular file's text as UTF-8, with no byte order mark. A file of more than
// limit bytes is refused. Its errors do not repeat the path.
func ReadText(path string, limit int64) (string, error) {
	data, err := ReadBytes(path, limit)
	if err != nil {
		return "", err
	}
	text, err := io.ReadAll(Decode(bytes.NewReader(data)))
	return string(text), err
}

// ReadUTF8 is ReadText for a file that its own tool, such as make, reads only as UTF-8 with LF or CRLF.
func ReadUTF8(path string, limit int64) (string, error) {
	data, err := ReadBytes(path, limit)
	if err != nil {
		return "", err
	}
	text, _ := CutMark(string(data))
	switch trimmed := strings.TrimSpace(text); {
	case strings.Contains(text, "\x00"):
		return "", errors.New("it is binary or UTF-16: save it as UTF-8")
	case strings.Contains(trimmed, "\r") && !strings.Contains(trimmed, "\n"):
		return "", errors.New("its lines end in CR alone: save it with LF or CRLF")
	}
	return text, nil
}

// Decode gives a stream's text as UTF-8, with no byte order mark.
func Decode(from io.Reader) io.Reader {
	return transform.NewReader(from, unicode.BOMOverride(transform.Nop))
}

// CutMark splits off a UTF-8 byte order mark, for whoever writes the text back.
func CutMark(marked string) (text, mark string) {
	text = strings.TrimPrefix(marked, "\uFEFF")
	return text, marked[:len(marked)-len(text)]
}

// ReadBytes returns a regular file of at most limit bytes. Its errors do not repeat the path.
func ReadBytes(path string, limit int64) ([]byte, error) {
	stamp, err := StampOf(path)
	switch {
	case err != nil:
		return nil, err
	case !stamp.IsRegular():
		return nil, errors.New("it is not a regular file")
	case stamp.Size > limit:
		return nil, fmt.Errorf("it is larger than %d MiB", limit>>20)
	}
	// Non-blocking and bounded, in case another file has taken its place since we looked.
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, limit))
}
