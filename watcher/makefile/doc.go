// Package makefile finds a Makefile's targets, checks a caller's arguments and runs make.
//
// Read works from the text alone, since even `make -pq` runs $(shell ...) and remakes
// includes. A Selection says which targets are offered, a Guard which arguments are
// accepted, and a Runner runs them and keeps their output.
package makefile
