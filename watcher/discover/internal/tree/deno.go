package tree

import (
	"cmp"
	"encoding/json"
	"path/filepath"
)

var DenoFiles = []string{"deno.json", "deno.jsonc"}

type DenoConfig struct {
	Tasks          map[string]denoTask
	Lock           json.RawMessage
	NodeModulesDir json.RawMessage
	Vendor         bool
}

// A denoTask is a command, or an object that holds one.
type denoTask struct {
	Command      string
	Dependencies []string
}

func (d *denoTask) UnmarshalJSON(text []byte) error {
	if json.Unmarshal(text, &d.Command) == nil {
		return nil
	}
	type plain denoTask
	return json.Unmarshal(text, (*plain)(d))
}

// DenoAt returns the name and the settings of deno's file, which may be empty.
func (p *Project) DenoAt(dir string) (name string, config *DenoConfig) {
	name = cmp.Or(p.First(dir, DenoFiles...), DenoFiles[0])
	return name, cmp.Or(Parse(p, filepath.Join(dir, name), fromJSONWithComments[DenoConfig]), &DenoConfig{})
}
