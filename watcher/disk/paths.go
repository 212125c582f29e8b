package disk

import "strings"

// Contains reports whether path is the folder dir, or lies below it. It compares text, so both
// must be clean, and both absolute or relative to one folder.
func Contains(dir, path string) bool {
	rest, found := strings.CutPrefix(path, strings.TrimSuffix(dir, "/"))
	return found && (rest == "" || rest[0] == '/')
}
