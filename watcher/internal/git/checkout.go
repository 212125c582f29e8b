package git

import (
	"context"
	"path/filepath"
	"strings"

	"marker-watch-mcp/watcher/disk"
)

// IndexPath returns where a checkout keeps its index. The file is missing until something is added.
func IndexPath(checkout string) (string, error) {
	link := filepath.Join(checkout, ".git")
	if stamp, _ := disk.StampOf(link); stamp.IsFolder() {
		return filepath.Join(link, "index"), nil
	}
	folder, err := Output(context.Background(), checkout, "rev-parse", "--absolute-git-dir")
	return filepath.Join(strings.TrimSuffix(folder, "\n"), "index"), err
}
