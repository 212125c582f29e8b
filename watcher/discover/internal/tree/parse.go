package tree

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"reflect"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/tailscale/hujson"

	"marker-watch-mcp/watcher/discover/internal/yamlfile"
)

// A memoKey names a value that was parsed or worked out.
type memoKey struct {
	of   reflect.Type
	name string
}

// Parse reads a manifest once. It returns nil for one that is missing, or broken and now named as a problem.
func Parse[T any](p *Project, path string, decode func(text []byte, into *T) error) *T {
	key := memoKey{reflect.TypeFor[*T](), path}
	if known, seen := p.parsed[key].(*T); seen {
		return known
	}
	parsed := new(T)
	text, err := p.Read(path)
	if err == nil {
		err = decode([]byte(text), parsed)
	}
	if err != nil {
		parsed = nil
		if !errors.Is(err, fs.ErrNotExist) {
			p.Problem(path, err)
		}
	}
	p.parsed[key] = parsed
	return parsed
}

// Remember works a value out once in a search.
func Remember[T any](p *Project, name string, compute func() T) T {
	key := memoKey{reflect.TypeFor[T](), name}
	value, seen := p.parsed[key].(T)
	if !seen {
		value = compute()
		p.parsed[key] = value
	}
	return value
}

func fromJSON[T any](text []byte, into *T) error {
	err := json.Unmarshal(text, into)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		before := string(text[:min(int(syntax.Offset), len(text))])
		return fmt.Errorf("line %d: %w", 1+strings.Count(before, "\n"), err)
	}
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		// PHP writes an empty object as [], and npm accepts the same.
		rest := strings.TrimSpace(string(text[min(int(mismatch.Offset), len(text)):]))
		if mismatch.Field != "" && mismatch.Value == "array" && strings.HasPrefix(rest, "]") {
			return nil
		}
		return fmt.Errorf("%s has the wrong type: %s", strings.TrimSpace("the value "+mismatch.Field), mismatch.Value)
	}
	return err
}

// FromTOML decodes for Parse, with the line in its error.
func FromTOML[T any](text []byte, into *T) error {
	err := toml.Unmarshal(text, into)
	if located, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := located.Position()
		return fmt.Errorf("line %d: %w", line, err)
	}
	return err
}

// oneOrMany is a JSON string, or a list of them. Any other value is an empty list.
type oneOrMany []string

func (o *oneOrMany) UnmarshalJSON(text []byte) error {
	var one string
	if json.Unmarshal(text, &one) == nil {
		*o = []string{one}
	} else if json.Unmarshal(text, (*[]string)(o)) != nil {
		*o = nil
	}
	return nil
}

func fromJSONWithComments[T any](text []byte, into *T) error {
	if strings.TrimSpace(string(text)) == "" {
		return nil
	}
	plain, err := hujson.Standardize(append(text, '\n'))
	if err != nil {
		return err
	}
	return fromJSON(plain, into)
}

func fromYAML[T any](text []byte, into *T) error { return yamlfile.Decode(text, into) }
