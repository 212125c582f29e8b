package tree

import (
	"go.yaml.in/yaml/v3"
)

// A MkDocs is mkdocs.yml. Its values may have tags of their own, such as !ENV.
type MkDocs struct {
	SiteDir        yaml.Node `yaml:"site_dir"`
	Inherit        yaml.Node `yaml:"INHERIT"`
	Hooks, Plugins yaml.Node
}

// MkDocsAt returns nil for a file that is missing or broken.
func (p *Project) MkDocsAt(path string) *MkDocs { return Parse(p, path, fromYAML[MkDocs]) }

// HasOwnCode reports whether a build runs the project's own hooks, or has settings in another file.
func (m *MkDocs) HasOwnCode() bool { return !m.Hooks.IsZero() || !m.Inherit.IsZero() }

// Site returns the folder of the output.
func (m *MkDocs) Site() string {
	switch {
	case m.SiteDir.IsZero():
		return "site"
	case m.SiteDir.Tag != "!!str":
		return computed
	}
	return m.SiteDir.Value
}

// PluginNames reads a list of names and of tables with one key, or else one table.
func (m *MkDocs) PluginNames() (names []string) {
	for i, item := range m.Plugins.Content {
		switch {
		case m.Plugins.Kind == yaml.MappingNode && i%2 == 1:
		case len(item.Content) > 0:
			names = append(names, item.Content[0].Value)
		default:
			names = append(names, item.Value)
		}
	}
	return names
}
