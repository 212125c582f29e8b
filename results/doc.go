// Package results keeps what builds and make runs printed, and answers questions
// about it in bounded memory and with bounded replies.
//
// An Output holds one stream's bytes, spilling to a nameless temporary file. Its
// Text can be paged, searched and compared. A Store numbers results and evicts
// the oldest, and Waits holds background waits until they are collected.
package results
