package results

import "os"

func unlinkedFile() (*os.File, error) {
	file, err := os.CreateTemp("", "marker-watch-mcp-")
	if err != nil {
		return nil, err
	}
	if err := os.Remove(file.Name()); err != nil {
		_ = file.Close()
		return nil, err
	}
	return file, nil
}
