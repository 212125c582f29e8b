// Package environ holds the environment of whoever asks. Every run gets that one, and never the server's own.
package environ

import (
	"context"
	"os"
	"slices"
	"strings"
)

// An Env is a list of variables, each as NAME=value. No method changes it.
type Env []string

// Current returns the environment of this process.
func Current() Env { return os.Environ() }

// Lookup returns a variable's value, and whether it is set.
func (e Env) Lookup(name string) (value string, isSet bool) {
	for _, variable := range slices.Backward(e) {
		if value, found := strings.CutPrefix(variable, name+"="); found {
			return value, true
		}
	}
	return "", false
}

// Get returns a variable's value, or "".
func (e Env) Get(name string) string {
	value, _ := e.Lookup(name)
	return value
}

// With sets some variables, each given as NAME=value. Of two with one name, the later wins.
func (e Env) With(variables ...string) Env {
	for _, variable := range variables {
		e = append(e.Without(nameOf(variable)), variable)
	}
	return e
}

// Without removes some variables.
func (e Env) Without(names ...string) Env {
	return slices.DeleteFunc(slices.Clone(e), func(variable string) bool {
		return slices.Contains(names, nameOf(variable))
	})
}

func nameOf(variable string) string {
	name, _, _ := strings.Cut(variable, "=")
	return name
}

type contextKey struct{}

// NewContext returns a context for the calls of an asker who has an environment.
func NewContext(ctx context.Context, env Env) context.Context {
	return context.WithValue(ctx, contextKey{}, env)
}

// FromContext returns the asker's environment. Where the transport brings none, as over HTTP, it is the server's.
func FromContext(ctx context.Context) Env {
	if env, found := ctx.Value(contextKey{}).(Env); found {
		return env
	}
	return Current()
}
