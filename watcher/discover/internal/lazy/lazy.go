// Package lazy puts off work that most searches never need.
package lazy

import (
	"regexp"
	"sync"
)

func Pattern(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}
