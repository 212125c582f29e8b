package results

import "os"

// namelessFile opens a temporary file that the kernel frees however we die.
func namelessFile() (*os.File, error) { return unlinkedFile() }
