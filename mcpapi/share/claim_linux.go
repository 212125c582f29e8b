package share

import "time"

// mayRefuseSince finds no process: on Linux a daemon that lives never refuses a connection.
func mayRefuseSince(int) (time.Time, bool) { return time.Time{}, false }
