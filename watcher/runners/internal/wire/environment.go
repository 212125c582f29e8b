package wire

import (
	"path/filepath"
	"slices"
	"strings"

	"marker-watch-mcp/watcher/environ"
)

// The subfolders of a session's folder.
const (
	ShimFolder = "bin"
	// NodeFolder has the name that tools for coverage leave out.
	NodeFolder   = "node_modules"
	PythonFolder = "python"
)

// An Addition is an entry that a session puts at the front of a variable.
type Addition struct {
	variable, separator, entry string
}

// Shims returns the addition that puts a session's shims first on PATH.
func Shims(folder string) Addition {
	return Addition{"PATH", ":", filepath.Join(folder, ShimFolder)}
}

// NodePreload returns the addition that makes node load a session's reporters.
func NodePreload(folder string) Addition {
	preload := filepath.Join(folder, NodeFolder, "preload.cjs")
	escaped := strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(preload)
	return Addition{"NODE_OPTIONS", " ", `--require "` + escaped + `"`}
}

// PythonPath returns the addition that makes Python load a session's reporters.
func PythonPath(folder string) Addition {
	return Addition{"PYTHONPATH", ":", filepath.Join(folder, PythonFolder)}
}

// To returns an environment that has the entry once, at the front.
func (a Addition) To(env environ.Env) environ.Env {
	rest := a.From(env).Get(a.variable)
	if rest == "" {
		return env.With(a.variable + "=" + a.entry)
	}
	return env.With(a.variable + "=" + a.entry + a.separator + rest)
}

// From returns an environment that lacks the entry.
func (a Addition) From(env environ.Env) environ.Env {
	value := env.Get(a.variable)
	if value == a.entry {
		return env.Without(a.variable)
	}
	if !strings.Contains(value, a.entry) {
		return env
	}
	value = strings.ReplaceAll(value, a.entry+a.separator, "")
	value = strings.ReplaceAll(value, a.separator+a.entry, "")
	return env.With(a.variable + "=" + value)
}

// PlainEnv returns an environment without a session's additions. Tests get it, so a runner that a test starts is
// neither steered nor counted.
func PlainEnv(env environ.Env, folder string) environ.Env {
	env = slices.Clone(env)
	for _, addition := range []Addition{Shims(folder), NodePreload(folder), PythonPath(folder)} {
		env = addition.From(env)
	}
	return env
}
