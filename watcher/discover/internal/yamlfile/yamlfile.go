// Package yamlfile decodes YAML within limits of size and nesting.
package yamlfile

import (
	"fmt"

	"go.yaml.in/yaml/v3"
)

const (
	maxBytes = 1 << 20
	// maxValues and maxDepth count what aliases stand for, since a few lines of them can mean billions of values.
	maxValues = 200_000
	maxDepth  = 64
)

// Decode fills a value from the first document of a text.
func Decode[T any](text []byte, into *T) error {
	if len(text) > maxBytes {
		return fmt.Errorf("it is larger than %d KiB", maxBytes>>10)
	}
	var document yaml.Node
	if err := yaml.Unmarshal(text, &document); err != nil {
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
