package tool

import (
	"encoding/json"
	"maps"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// A property is one argument's schema. It comes from a field's type and these tags:
// json (the name), help, enum (with commas), min, max, required and unlisted. Clients reject
// type arrays and references, so a pointer field is simply optional.
type property struct {
	Type        string    `json:"type"`
	Description string    `json:"description,omitempty"`
	Enum        []string  `json:"enum,omitempty"`
	Minimum     *float64  `json:"minimum,omitempty"`
	Maximum     *float64  `json:"maximum,omitempty"`
	Items       *property `json:"items,omitempty"`
	Values      *property `json:"additionalProperties,omitempty"`

	field    []int
	unlisted bool
}

type parameters struct {
	Type       string              `json:"type"`
	Properties map[string]property `json:"properties"`
	Required   []string            `json:"required,omitempty"`
}

var jsonTypes = map[reflect.Kind]string{
	reflect.String: "string", reflect.Bool: "boolean", reflect.Int: "integer",
	reflect.Float64: "number", reflect.Slice: "array", reflect.Map: "object",
}

func parametersOf(arguments reflect.Type) parameters {
	all := parameters{Type: "object", Properties: map[string]property{}}
	for _, field := range reflect.VisibleFields(arguments) {
		if field.Anonymous {
			continue
		}
		kind := field.Type.Kind()
		if kind == reflect.Pointer {
			kind = field.Type.Elem().Kind()
		}
		p := property{
			Type: jsonTypes[kind], Description: field.Tag.Get("help"),
			field: field.Index, unlisted: field.Tag.Get("unlisted") != "",
			Enum:    strings.FieldsFunc(field.Tag.Get("enum"), func(r rune) bool { return r == ',' }),
			Minimum: bound(field.Tag.Get("min")), Maximum: bound(field.Tag.Get("max")),
		}
		switch p.Type {
		case "array":
			p.Items = &property{Type: "string"}
		case "object":
			p.Values = &property{Type: "string"}
		}
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		all.Properties[name] = p
		if field.Tag.Get("required") != "" {
			all.Required = append(all.Required, name)
		}
	}
	return all
}

func bound(tag string) *float64 {
	if value, err := strconv.ParseFloat(tag, 64); err == nil {
		return &value
	}
	return nil
}

func (all parameters) listed() parameters {
	all.Properties = maps.Clone(all.Properties)
	maps.DeleteFunc(all.Properties, func(_ string, p property) bool { return p.unlisted })
	return all
}

func (all parameters) schema() json.RawMessage { return Encode(all.listed()) }

// addedByGemini is an argument that Gemini CLI puts in every tool's schema.
const addedByGemini = "wait_for_previous"

// bind fills the struct that target points to.
func (all parameters) bind(raw json.RawMessage, target any) error {
	var given map[string]json.RawMessage
	if len(raw) > 0 && json.Unmarshal(raw, &given) != nil {
		return Faultf(InvalidArgument, "The arguments must be a JSON object.")
	}
	maps.DeleteFunc(given, func(_ string, value json.RawMessage) bool { return string(value) == "null" })
	for _, name := range slices.Sorted(maps.Keys(given)) {
		p, known := all.Properties[name]
		if known {
			if problem := p.set(reflect.ValueOf(target).Elem().FieldByIndex(p.field), given[name]); problem != "" {
				return Faultf(InvalidArgument, "%s must be %s.", name, problem)
			}
			continue
		}
		if name != addedByGemini {
			names := slices.Sorted(maps.Keys(all.listed().Properties))
			return Faultf(InvalidArgument, "Unknown argument %.80q. This tool takes: %s.", name, strings.Join(names, ", "))
		}
	}
	for _, name := range all.Required {
		if given[name] == nil {
			return Faultf(InvalidArgument, "%s is required.", name)
		}
	}
	return nil
}

// set stores a value in its field, or says what the value should have been.
func (p property) set(field reflect.Value, value json.RawMessage) (problem string) {
	var number float64
	if json.Unmarshal(value, &number) == nil {
		switch {
		case p.Minimum != nil && number < *p.Minimum:
			return "at least " + strconv.FormatFloat(*p.Minimum, 'f', -1, 64)
		case p.Maximum != nil && number > *p.Maximum:
			return "at most " + strconv.FormatFloat(*p.Maximum, 'f', -1, 64)
		case p.Type == "integer" && number == math.Trunc(number) && math.Abs(number) <= 1<<53:
			value = strconv.AppendInt(nil, int64(number), 10) // 5.0 is an integer too
		}
	}
	switch err := json.Unmarshal(value, field.Addr().Interface()); {
	case err != nil && (p.Items != nil || p.Values != nil):
		return "an " + p.Type + " of strings"
	case err != nil:
		return "of type " + p.Type
	case len(p.Enum) > 0 && !slices.Contains(p.Enum, field.String()):
		return "one of: " + strings.Join(p.Enum, ", ")
	}
	return ""
}
