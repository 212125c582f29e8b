package disk

import (
	"errors"
	"fmt"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// ReadText returns a regular file's text as UTF-8, with no byte order mark. A file of more than
// limit bytes is refused. Its errors do not repeat the path.
func ReadText(path string, limit int64) (string, error) {
	stamp, err := StampOf(path)
	switch {
	case err != nil:
		return "", err
	case !stamp.IsRegular():
		return "", errors.New("it is not a regular file")
	case stamp.Size > limit:
		return "", fmt.Errorf("it is larger than %d MiB", limit>>20)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return "", errors.Unwrap(err)
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	return string(text), err
}
