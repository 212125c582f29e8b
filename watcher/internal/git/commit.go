package git

import (
	"context"
	"strings"
)

// A Head is the commit that a checkout is on.
type Head struct {
	// Commit is "" if there is none, or git does not say.
	Commit string
	// IsClean says that the checkout has no uncommitted change, and no untracked file.
	IsClean bool
}

// HeadOf returns the Head of the checkout that holds dir.
func HeadOf(ctx context.Context, dir string) Head {
	status, err := Output(ctx, dir,
		"status", "--porcelain=v2", "--branch", "--no-ahead-behind", "--no-renames", "--untracked-files=normal")
	head := Head{IsClean: true}
	for line := range strings.Lines(status) {
		if commit, found := strings.CutPrefix(line, "# branch.oid "); found {
			head.Commit = strings.TrimSpace(commit)
		}
		head.IsClean = head.IsClean && strings.HasPrefix(line, "#")
	}
	if err != nil || head.Commit == "" || head.Commit == "(initial)" {
		return Head{}
	}
	return head
}
