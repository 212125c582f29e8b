package ci

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// A value is any part of a YAML file, with aliases and merges resolved. CI lets most keys take several forms.
type value struct {
	text string
	// line is where the text begins.
	line   int
	tag    string
	items  []value
	fields map[string]value
}

func (v *value) UnmarshalYAML(node *yaml.Node) error {
	v.line = node.Line
	v.tag = node.Tag
	switch node.Kind {
	case yaml.SequenceNode:
		return node.Decode(&v.items)
	case yaml.MappingNode:
		return node.Decode(&v.fields)
	}
	if node.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0 {
		v.line++
	}
	v.text = node.Value
	if node.Tag == "!!bool" {
		v.text = strings.ToLower(v.text)
	}
	return nil
}

// at returns the value below some keys, or the zero value.
func (v value) at(keys ...string) value {
	for _, key := range keys {
		v = v.fields[key]
	}
	return v
}

func (v value) has(key string) bool {
	_, found := v.fields[key]
	return found
}

// keys returns those of a mapping, in the file's order.
func (v value) keys() []string {
	return slices.SortedFunc(maps.Keys(v.fields), func(a, b string) int {
		return cmp.Or(cmp.Compare(v.fields[a].line, v.fields[b].line), cmp.Compare(a, b))
	})
}

// list takes a single value as a list of one.
func (v value) list() []value {
	if v.text != "" || v.fields != nil {
		return []value{v}
	}
	return v.items
}

// names returns a text, the texts of a list, or the keys of a mapping.
func (v value) names() (names []string) {
	if v.fields != nil {
		return v.keys()
	}
	for _, item := range v.list() {
		names = append(names, item.text)
	}
	return names
}
