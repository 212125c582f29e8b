package discover

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"unicode"

	"github.com/pelletier/go-toml/v2"
)

// Save writes checks that were found as the root's project file, and returns its path. It never
// overwrites one. The reason why a check would be skipped becomes a comment, and so does each step that is not checked.
func Save(root string, listing *Listing) (string, error) {
	path := filepath.Join(root, FileName)
	text, err := format(listing)
	if err != nil {
		return path, err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if errors.Is(err, fs.ErrExist) {
		return path, fmt.Errorf("%s exists, and is left as it is; remove it first to save the checks that are found", path)
	} else if err != nil {
		return path, err
	}
	_, err = file.Write(text)
	err = errors.Join(err, file.Close())
	if err != nil {
		_ = os.Remove(path)
	}
	return path, err
}

func format(listing *Listing) ([]byte, error) {
	var text bytes.Buffer
	for i, spec := range listing.Checks {
		encoded, err := toml.Marshal(map[string]map[string]table{"checks": {spec.Name: tableOf(spec)}})
		if err != nil {
			return nil, err
		}
		if i > 0 {
			text.WriteByte('\n')
		}
		fmt.Fprintf(&text, "# From %s\n", oneLine(spec.Source))
		if spec.Reason != "" {
			fmt.Fprintf(&text, "# When this was saved: %s\n", oneLine(spec.Reason))
		}
		text.Write(bytes.TrimPrefix(encoded, []byte("[checks]\n")))
	}
	for _, step := range listing.NotChecked {
		if step.Check == "" {
			fmt.Fprintf(&text, "\n# Not checked: %s\n#   %s\n", oneLine(step.What), oneLine(step.Why))
		}
	}
	return text.Bytes(), nil
}

// oneLine makes text fit for a comment, which may hold no control character and only UTF-8.
func oneLine(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text)
}

func tableOf(spec Spec) table {
	t := table{
		Dir: spec.Dir, Inputs: spec.Inputs, Ignore: spec.Ignore, Needs: spec.Needs, Eager: spec.Eager,
		Preset: spec.Markers.Preset, Fix: spec.Fix, Env: map[string]string{},
	}
	if spec.Run.IsSet() {
		t.Run = spec.Run.Line
	}
	if spec.Watch.IsSet() {
		t.Watch = spec.Watch.Line
	}
	if spec.Timeout != 0 {
		t.Timeout = spec.Timeout.String()
	}
	for _, variable := range spec.Env {
		name, value, _ := strings.Cut(variable, "=")
		t.Env[name] = value
	}
	return t
}
