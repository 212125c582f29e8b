// Package yamlfile decodes YAML within limits of size and nesting.
package yamlfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"go.yaml.in/yaml/v3"
)

const (
	maxBytes = 1 << 20
	// maxValues and maxDepth count what aliases stand for, since a few lines of them can mean billions of values.
	maxValues = 200_000
	maxDepth  = 64
)

// Decode fills a value from the last document of a text. GitLab CI's files may begin with one that is a header.
func Decode[T any](text []byte, into *T) error {
	if len(text) > maxBytes {
		return fmt.Errorf("it is larger than %d KiB", maxBytes>>10)
	}
	document, err := lastDocument(text)
	if err != nil {
		return err
	}
	budget := maxValues
	if !fits(&document, maxDepth, &budget) {
		return fmt.Errorf("it has more than %d values, or nests more than %d deep", maxValues, maxDepth)
	}
	if document.IsZero() {
		return nil
	}
	return document.Decode(into)
}

func lastDocument(text []byte) (last yaml.Node, err error) {
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	for {
		var next yaml.Node
		err := decoder.Decode(&next)
		switch {
		case errors.Is(err, io.EOF):
			return last, nil
		case err != nil:
			return last, err
		case len(next.Content) > 0 && next.Content[0].Tag != "!!null":
			last = next
		}
	}
}

func fits(node *yaml.Node, depth int, budget *int) bool {
	*budget--
	if depth == 0 || *budget < 0 {
		return false
	}
	if node.Alias != nil {
		return fits(node.Alias, depth-1, budget)
	}
	for _, child := range node.Content {
		if !fits(child, depth-1, budget) {
			return false
		}
	}
	return true
}
