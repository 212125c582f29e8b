package checks

import (
	"os"
	"path/filepath"

	"marker-watch-mcp/watcher/environ"
)

// activation returns the variables that activate the virtualenv in which one of some programs lies, or nil.
// CI has it active, so that a test which starts python or one of the project's commands gets those of the virtualenv.
func activation(programs []string, env environ.Env) []string {
	for _, program := range programs {
		bin := filepath.Dir(program)
		virtualenv := filepath.Dir(bin)
		_, err := os.Stat(filepath.Join(virtualenv, "pyvenv.cfg"))
		if filepath.IsAbs(program) && err == nil {
			return []string{"VIRTUAL_ENV=" + virtualenv, "PATH=" + bin + string(filepath.ListSeparator) + env.Get("PATH")}
		}
	}
	return nil
}
