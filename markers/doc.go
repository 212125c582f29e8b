// Package markers turns a watcher's bytes into lines and build boundaries.
//
// A Cutter finds where builds begin and end, by literal markers, by patterns or
// by a Preset that it recognises from the output. A Screen gives the text that a
// terminal would have shown, and a Judge reads a build's outcome from that text.
// Nothing here does I/O or reads a clock: callers pass the time in.
package markers
