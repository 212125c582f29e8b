package tree

import (
	"cmp"
	"encoding/json"
	"path/filepath"
)

type TurboConfig struct {
	// Pipeline is the name that Tasks had before version 2.
	Tasks, Pipeline map[string]*TurboTask
}

func (c *TurboConfig) Task(pkg, name string) *TurboTask {
	return cmp.Or(c.Tasks[pkg+"#"+name], c.Pipeline[pkg+"#"+name], c.Tasks[name], c.Pipeline[name])
}

type TurboTask struct {
	DependsOn, With, Inputs, Outputs []string
	Persistent, Interactive          bool
}

// TurboAt returns turbo's settings, which may be empty.
func (p *Project) TurboAt(dir string) *TurboConfig {
	name := cmp.Or(p.First(dir, "turbo.json", "turbo.jsonc"), "turbo.json")
	return cmp.Or(Parse(p, filepath.Join(dir, name), fromJSONWithComments[TurboConfig]), &TurboConfig{})
}

// An NxConfig is nx.json, a project.json, or the key nx of a package.json.
type NxConfig struct {
	Name                    string
	IncludedScripts         []string
	Plugins                 []json.RawMessage
	Targets, TargetDefaults map[string]nxTarget
}

type nxTarget struct {
	Executor, Command string
	DependsOn         []json.RawMessage
	Continuous        bool
	Options           struct {
		Command, Cwd string
		Commands     oneOrMany
		Args         json.RawMessage
	}
	Configurations json.RawMessage
}

// IsPlain reports whether a target ends, and runs its commands as they are written.
func (n nxTarget) IsPlain() bool {
	return !n.Continuous && n.Configurations == nil && n.Options.Args == nil
}

// NxAt returns one of nx's files, which may be empty.
func (p *Project) NxAt(dir, name string) *NxConfig {
	return Remember(p, dir+"/"+name, func() *NxConfig {
		return cmp.Or(Parse(p, filepath.Join(dir, name), fromJSONWithComments[NxConfig]), &NxConfig{})
	})
}
