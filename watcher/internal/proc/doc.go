// Package proc starts children and makes sure that none outlives the server.
//
// A killed server can clean up nothing, so children are started by a keeper: a
// second copy of this binary, in its own session, which holds one end of a socket
// to the server. When that socket closes, for whatever reason, the keeper stops
// every process below it. On Linux it is a subreaper, so nothing that a child
// starts can leave its tree.
//
// A child is stopped as Ctrl-C would stop it, since tools such as lint-staged put the
// user's files back only then: SIGINT to its process group, time for all of its processes
// to end, and only then SIGTERM and SIGKILL. The keeper sends the SIGINT, so a child gets
// just one, and all of its time, even if the server is killed in the middle.
package proc
