package runners

import (
	"embed"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"marker-watch-mcp/watcher/disk"
	"marker-watch-mcp/watcher/environ"
	"marker-watch-mcp/watcher/runners/internal/wire"
)

//go:embed reporters/node/*.cjs reporters/python/*.py
var reporters embed.FS

// makeFolder makes a session's private folder, with the plan, the bell and the reporters in it.
func makeFolder(plan wire.Plan, scratch func(string) (string, error)) (string, error) {
	parent, err := temporaryFolder(plan.Root)
	if err != nil {
		return "", err
	}
	prefix := filepath.Join(parent, wire.FolderPrefix)
	if scratch != nil {
		prefix, err = scratch(prefix)
		if err != nil {
			return "", err
		}
	}
	folder, err := os.MkdirTemp(parent, filepath.Base(prefix))
	if err != nil {
		return "", err
	}
	err = fillFolder(folder, plan)
	if err != nil {
		os.RemoveAll(folder)
		return "", err
	}
	return folder, nil
}

// temporaryFolder returns a real path, since reporters compare it with where they find themselves. It must lie outside
// the project, and have no colon, which would split it in PATH.
func temporaryFolder(root string) (string, error) {
	for _, candidate := range []string{os.TempDir(), "/tmp"} {
		folder, err := filepath.EvalSymlinks(candidate)
		if err != nil {
			continue
		}
		if filepath.IsAbs(folder) && !disk.Contains(root, folder) && !strings.Contains(folder, ":") {
			return folder, nil
		}
	}
	return "", errors.New("there is no temporary folder outside the project")
}

func fillFolder(folder string, plan wire.Plan) error {
	text, err := json.Marshal(plan)
	if err != nil {
		return err
	}
	return errors.Join(
		os.WriteFile(filepath.Join(folder, wire.PlanFile), text, 0o600),
		syscall.Mkfifo(filepath.Join(folder, wire.BellFile), 0o600),
		copyReporters("reporters/node", filepath.Join(folder, wire.NodeFolder)),
		copyReporters("reporters/python", filepath.Join(folder, wire.PythonFolder)),
	)
}

func copyReporters(from, to string) error {
	files, err := fs.Sub(reporters, from)
	if err != nil {
		return err
	}
	return os.CopyFS(to, files)
}

// steeredEnv returns the environment that leads runners to a session's folder.
func steeredEnv(env environ.Env, folder string, plan wire.Plan) environ.Env {
	env = wire.NodePreload(folder).To(env)
	env = wire.PythonPath(folder).To(env)
	// With no PATH a shell uses a default, which a PATH of only our folder would hide.
	if env.Get("PATH") != "" {
		env = wire.Shims(folder).To(env)
	}
	if !plan.IsSubset() {
		return env
	}
	// A task runner cannot see the selection. It would keep a subset's pass as the whole task's, and later replay it.
	// reporters/node/turbo.cjs deals with turbo's flags, which win over these variables.
	env = env.Without("TURBO_FORCE", "TURBO_REMOTE_ONLY", "TURBO_REMOTE_CACHE_READ_ONLY")
	return env.With("TURBO_CACHE=local:,remote:", "NX_SKIP_NX_CACHE=true")
}
