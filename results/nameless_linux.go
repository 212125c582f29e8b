package results

import (
	"os"

	"golang.org/x/sys/unix"
)

// namelessFile opens a temporary file that the kernel frees however we die.
func namelessFile() (*os.File, error) {
	// With O_TMPFILE it has no name even for an instant, but not every file system can.
	if file, err := os.OpenFile(os.TempDir(), os.O_RDWR|unix.O_TMPFILE, 0o600); err == nil {
		return file, nil
	}
	return unlinkedFile()
}
