package results

import (
	"os"

	"golang.org/x/sys/unix"
)

// namelessFile opens a temporary file that the kernel frees however this process ends.
func namelessFile() (*os.File, error) {
	// With O_TMPFILE the file never has a name, but not every file system supports that.
	if file, err := os.OpenFile(os.TempDir(), os.O_RDWR|unix.O_TMPFILE, 0o600); err == nil {
		return file, nil
	}
	return unlinkedFile()
}
