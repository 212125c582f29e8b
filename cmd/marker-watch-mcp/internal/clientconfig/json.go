package clientconfig

import (
	"cmp"
	"encoding/json"
	"fmt"
	"reflect"
	"strings"

	"github.com/tailscale/hujson"
)

// A document is JSON, comments allowed, that is edited as text. After an error, edits do nothing.
type document struct {
	text, newline, indent string
	err                   error
}

func newJSON(text string) *document {
	d := &document{text: text, newline: newlineOf(text)}
	if _, err := hujson.Parse([]byte(text + "\n{}")); err == nil { // it holds nothing, or only comments
		d.text = strings.TrimLeft(strings.TrimRight(text, " \t\r\n")+d.newline+"{}"+d.newline, "\r\n")
	}
	for line := range strings.Lines(text) {
		if body := strings.TrimLeft(line, " \t"); strings.HasPrefix(body, `"`) {
			d.indent = cmp.Or(d.indent, line[:len(line)-len(body)])
		}
	}
	d.indent = cmp.Or(d.indent, "  ")
	return d
}

// find returns the value at a path, adding the objects on the way and, at its end, initial.
func (d *document) find(initial string, path []string) *hujson.Value {
	for d.err == nil {
		root, err := hujson.Parse([]byte(d.text + "\n"))
		d.err = err
		if err != nil {
			break
		}
		at := &root
		depth := 0
		for ; depth < len(path); depth++ {
			next := d.member(at, path[:depth+1])
			if next == nil {
				break
			}
			at = next
		}
		switch {
		case d.err != nil:
		case depth == len(path):
			return at
		case depth == len(path)-1:
			d.insert(at, depth, encode(path[depth], "")+": "+initial)
		default:
			d.insert(at, depth, encode(path[depth], "")+": {}")
		}
	}
	return nil
}

// member returns the value of the path's last name in an object, or nil.
func (d *document) member(in *hujson.Value, path []string) (found *hujson.Value) {
	object, isObject := in.Value.(*hujson.Object)
	if !isObject {
		d.err = fmt.Errorf("%s is not an object", cmp.Or(strings.Join(path[:len(path)-1], "."), "its content"))
		return nil
	}
	for i, member := range object.Members {
		if member.Name.Value.(hujson.Literal).String() == path[len(path)-1] {
			if found != nil {
				d.err = fmt.Errorf("%s is there twice", strings.Join(path, "."))
			}
			found = &object.Members[i].Value
		}
	}
	return found
}

// insert adds an item at the end of an object or array, after any comment there.
func (d *document) insert(into *hujson.Value, depth int, item string) {
	var last *hujson.Value
	switch container := into.Value.(type) {
	case *hujson.Object:
		if count := len(container.Members); count > 0 {
			last = &container.Members[count-1].Value
		}
	case *hujson.Array:
		if count := len(container.Elements); count > 0 {
			last = &container.Elements[count-1]
		}
	}
	closing := into.EndOffset - 1
	before := strings.TrimRight(d.text[:closing], " \t\r\n")
	if last != nil && last.AfterExtra == nil {
		before = before[:last.EndOffset] + "," + before[last.EndOffset:]
	} else if last != nil {
		item += "," // the file uses trailing commas
	}
	margin := d.newline + strings.Repeat(d.indent, depth)
	d.text = before + margin + d.indent + strings.ReplaceAll(item, "\n", margin+d.indent) + margin + d.text[closing:]
}

// has adds the objects on the way, as find does.
func (d *document) has(path ...string) bool {
	in := d.find("{}", path[:len(path)-1])
	return in != nil && d.member(in, path) != nil
}

// decode keeps the parts of a value that fit the type.
func decode[T any](at hujson.Value) (value T, err error) {
	plain := at.Clone()
	plain.Standardize()
	err = json.Unmarshal(plain.Pack(), &value)
	return value, err
}

// set returns the value that was there.
func set[T any](d *document, value T, path ...string) (present T) {
	at := d.find("null", path)
	if at == nil {
		return present
	}
	present, err := decode[T](*at)
	if err != nil || !reflect.DeepEqual(present, value) {
		d.text = d.text[:at.StartOffset] + encode(value, "") + d.text[at.EndOffset:]
	}
	return present
}

// appendTo adds to the array at a path.
func appendTo[T any](d *document, value T, path ...string) {
	at := d.find("[]", path)
	if at == nil {
		return
	}
	if _, isArray := at.Value.(*hujson.Array); !isArray {
		d.err = fmt.Errorf("%s is not an array", strings.Join(path, "."))
	} else {
		d.insert(at, len(path), encode(value, d.indent))
	}
}

func encode[T any](value T, indent string) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	_ = encoder.Encode(value) // strings, and structs of them
	return strings.TrimSuffix(text.String(), "\n")
}
