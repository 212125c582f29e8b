package results

import "os"

// namelessFile opens a temporary file that the kernel frees however this process ends.
func namelessFile() (*os.File, error) { return unlinkedFile() }
