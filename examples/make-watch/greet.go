// Package greet is something to break and mend.
package greet

// Hello greets someone by name.
func Hello(name string) string {
	return "Hello, " + name
}
