package clientconfig

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
)

type tomlServer struct {
	Command string   `toml:"command"`
	Args    []string `toml:"args"`
	URL     string   `toml:"url"`
}

type tomlConfig struct {
	Servers map[string]tomlServer `toml:"mcp_servers"`
}

func setTOMLServer(text, key string, entry Entry) (changed string, oldArgs []string, err error) {
	present, err := readTOMLServer(text, entry.Name)
	if err != nil {
		return "", nil, err
	} else if present.URL != "" {
		return "", nil, errRemote(entry.Name)
	}
	table := []string{key, entry.Name}
	if !slices.Equal(present.Args, entry.Args) {
		text = setTOMLValue(text, table, "args", entry.Args)
	}
	if present.Command != entry.Command {
		text = setTOMLValue(text, table, "command", entry.Command)
	}
	now, err := readTOMLServer(text, entry.Name)
	if err != nil || now.Command != entry.Command || !slices.Equal(now.Args, entry.Args) {
		return "", nil, fmt.Errorf("%s is written inline; write each server as a [%[1]s.NAME] table", key)
	}
	return text, present.Args, nil
}

func readTOMLServer(text, name string) (tomlServer, error) {
	var config tomlConfig
	err := toml.Unmarshal([]byte(text), &config)
	if placed, known := errors.AsType[*toml.DecodeError](err); known {
		line, _ := placed.Position()
		err = fmt.Errorf("line %d: %w", line, err)
	}
	return config.Servers[name], err
}

// setTOMLValue replaces a key's value, or adds the key under its table's header.
func setTOMLValue[T any](text string, table []string, name string, value T) string {
	newline := newlineOf(text)
	encoded, _ := toml.Marshal(map[string]T{name: value})
	_, written, _ := strings.Cut(strings.TrimSuffix(string(encoded), "\n"), "=")
	var parser unstable.Parser
	var current []string
	headerEnd := -1
	for parser.Reset([]byte(text)); parser.NextExpression(); {
		expression := parser.Expression()
		var keys []string
		keyEnd := 0
		for parts := expression.Key(); parts.Next(); {
			keys = append(keys, string(parts.Node().Data))
			keyEnd = int(parts.Node().Raw.Offset + parts.Node().Raw.Length)
		}
		if expression.Kind != unstable.KeyValue {
			current = keys
			if slices.Equal(keys, table) {
				rest, _, _ := strings.Cut(text[keyEnd:], "\n")
				headerEnd = keyEnd + len(strings.TrimSuffix(rest, "\r"))
			}
		} else if slices.Equal(slices.Concat(current, keys), append(slices.Clip(table), name)) {
			return text[:keyEnd] + " =" + written + text[expression.Raw.Offset+expression.Raw.Length:]
		}
	}
	assignment := newline + name + " =" + written
	if headerEnd >= 0 {
		return text[:headerEnd] + assignment + text[headerEnd:]
	}
	if text != "" && !strings.HasSuffix(text, "\n") {
		text += newline
	}
	if text != "" {
		text += newline
	}
	return text + "[" + strings.Join(table, ".") + "]" + assignment + newline
}
