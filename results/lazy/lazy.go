// Package lazy puts off work that most processes never need. Each hook, each shim of a test runner and the keeper
// is a new process, and would pay for all that packages do as they load.
package lazy

import (
	"regexp"
	"sync"
)

// Regexp compiles an expression on first use. It panics then if the expression is not valid.
func Regexp(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}
