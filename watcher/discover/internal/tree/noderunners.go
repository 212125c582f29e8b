package tree

import (
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"path/filepath"
	"slices"

	"marker-watch-mcp/watcher/discover/internal/list"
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
	Targets, TargetDefaults map[string]NxTarget
}

// An NxTarget is what one of nx's files says of a target.
type NxTarget struct {
	Executor, Command string
	DependsOn         []json.RawMessage
	Continuous        bool
	Options           nxOptions
	Configurations    json.RawMessage
}

type nxOptions struct {
	Command, Cwd string
	Commands     oneOrMany
	// hasOthers says that there are more, which nx may hand to the commands as flags.
	hasOthers bool
}

func (o *nxOptions) UnmarshalJSON(text []byte) error {
	type plain nxOptions
	var all map[string]json.RawMessage
	err := errors.Join(json.Unmarshal(text, &all), json.Unmarshal(text, (*plain)(o)))
	for name := range all {
		o.hasOthers = o.hasOthers || !list.Has("command commands cwd parallel color forwardAllArgs", name)
	}
	return err
}

// IsPlain reports whether a target ends, and runs its commands as they are written.
func (n NxTarget) IsPlain() bool {
	isOfCommands := n.Executor == "" || n.Executor == "nx:run-commands"
	return isOfCommands && !n.Continuous && n.Configurations == nil && !n.Options.hasOthers
}

// DefaultsOf returns all that nx.json may add to a target: by its name, by a glob, or by its executor.
func (c *NxConfig) DefaultsOf(name string) (targets []NxTarget) {
	for _, key := range slices.Sorted(maps.Keys(c.TargetDefaults)) {
		if list.Has("nx:run-commands nx:run-script", key) || list.MatchesGlob(key, name) {
			targets = append(targets, c.TargetDefaults[key])
		}
	}
	return targets
}

// NxAt returns one of nx's files, which may be empty.
func (p *Project) NxAt(dir, name string) *NxConfig {
	return Remember(p, dir+"/"+name, func() *NxConfig {
		return cmp.Or(Parse(p, filepath.Join(dir, name), fromJSONWithComments[NxConfig]), &NxConfig{})
	})
}
