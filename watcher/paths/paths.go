// Package paths compares clean paths by their text. It reads nothing from the disk.
package paths

import "strings"

// Contains reports whether path is the folder dir, or lies below it. Both must be absolute, or relative to one folder.
func Contains(dir, path string) bool {
	rest, found := strings.CutPrefix(path, strings.TrimSuffix(dir, "/"))
	return found && (rest == "" || rest[0] == '/')
}
