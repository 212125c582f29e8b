package main

import (
	"cmp"
	"errors"
	"path/filepath"
	"slices"
	"sync"

	"marker-watch-mcp/cmd/marker-watch-mcp/internal/options"
	"marker-watch-mcp/mcpapi/share"
	"marker-watch-mcp/watcher/disk"
)

// findDaemons connects to the daemons of here, the real working directory, and of the others given,
// or to those that --name picks. If it returns some, an error is of further ones that cannot be used.
func findDaemons(line *options.Line, action share.Action, here string, others ...string) ([]*share.Client, error) {
	daemons, err := share.Find(append([]string{here}, others...), line.Name, action)
	if len(daemons) == 0 {
		return nil, nobodyToAsk(line, cmp.Or(err, noDaemon(here, line.Name)))
	}
	return sorted(daemons), err
}

func nobodyToAsk(line *options.Line, why error) error {
	if line.JSON {
		why = errors.Join(why, printJSON(share.Fault{Code: "NO_DAEMON", Message: why.Error()}))
	}
	return usageError(why)
}

func nameOf(daemon share.Info) string { return cmp.Or(daemon.Name, share.DefaultName) }

// labelOf tells a daemon from the others: by its name, and by its directory unless they all run in one that holds here.
func labelOf(daemon *share.Client, all []*share.Client, here string) string {
	isElsewhere := func(other *share.Client) bool { return other.Dir != daemon.Dir }
	if disk.Contains(daemon.Dir, here) && !slices.ContainsFunc(all, isElsewhere) {
		return nameOf(daemon.Info)
	}
	dir, _ := filepath.Rel(here, daemon.Dir)
	if daemon.Name == "" {
		return printable(dir) + "/"
	}
	return daemon.Name + " in " + printable(dir) + "/"
}

// withoutSymlinks resolves as much of an absolute path as exists.
func withoutSymlinks(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil || path == "/" {
		return resolved
	}
	return filepath.Join(withoutSymlinks(filepath.Dir(path)), filepath.Base(path))
}

// each calls do for all the daemons at once.
func each[T any](daemons []*share.Client, do func(*share.Client) T) []T {
	answers := make([]T, len(daemons))
	var asking sync.WaitGroup
	for i, daemon := range daemons[1:] {
		asking.Go(func() { answers[i+1] = do(daemon) })
	}
	answers[0] = do(daemons[0])
	asking.Wait()
	return answers
}

// findDaemonsToAsk is findDaemons, and in a worktree that has none takes the repository's.
func findDaemonsToAsk(line *options.Line, here string, others ...string) ([]*share.Client, error) {
	if own, err := share.Find([]string{here}, line.Name, share.Visit); len(own) > 0 && len(others) == 0 {
		return sorted(own), err
	} else if len(own) > 0 {
		closeAll(own)
	} else if elsewhere := daemonsOfRepository(line, share.Visit, here); err == nil && len(elsewhere) > 0 {
		return sorted(elsewhere), nil
	}
	return findDaemons(line, share.Visit, here, others...)
}

// daemonsOfRepository connects to the daemons of another worktree. Each gets as its Dir the same folder in here's.
func daemonsOfRepository(line *options.Line, action share.Action, here string) []*share.Client {
	daemons, _ := share.FindInRepository(here, line.Name, action)
	daemons = slices.DeleteFunc(daemons, func(daemon *share.Client) bool {
		if !daemon.IsRelease(version) {
			daemon.Close()
		}
		return !daemon.IsRelease(version)
	})
	for _, daemon := range daemons {
		subfolder, _ := filepath.Rel(share.Checkout(daemon.Dir), daemon.Dir)
		daemon.Dir = filepath.Join(share.Checkout(here), subfolder)
	}
	return daemons
}

func closeAll(daemons []*share.Client) {
	for _, daemon := range daemons {
		daemon.Close()
	}
}

func sorted(daemons []*share.Client) []*share.Client {
	slices.SortFunc(daemons, func(a, b *share.Client) int {
		return cmp.Or(cmp.Compare(a.Dir, b.Dir), cmp.Compare(a.Name, b.Name))
	})
	return daemons
}
