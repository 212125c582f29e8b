// Package proc starts children and makes sure that none outlives the server.
//
// A killed server can clean up nothing, so children are started by a keeper: a
// second copy of this binary, in its own session, which holds one end of a socket
// to the server. When that socket closes, for whatever reason, the keeper stops
// every process below it. On Linux it is a subreaper, so nothing that a child
// starts can leave its tree.
package proc
