package share

import (
	"time"

	"golang.org/x/sys/unix"
)

// These are from sys/proc.h.
const (
	zombieState = 5      // SZOMB
	exitingFlag = 0x2000 // P_WEXIT
)

// mayRefuseSince returns when a process began, if it lives.
func mayRefuseSince(pid int) (time.Time, bool) {
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil || info.Proc.P_stat == zombieState || info.Proc.P_flag&exitingFlag != 0 {
		return time.Time{}, false
	}
	return time.Unix(info.Proc.P_starttime.Unix()), true
}
