// Package disk reads files, and tells cheaply whether reading again could give another result.
package disk

import (
	"time"

	"golang.org/x/sys/unix"
)

// clockTick is the coarsest step of a file system's clock.
const clockTick = 2 * time.Second

// A Stamp is what the file system says of a file without reading it. Any write gives another
// stamp, unless it comes within one step of the clock: see IsSettled. The zero value is no file.
type Stamp struct {
	Inode uint64
	Size  int64
	// Modified and Changed are the mtime and the ctime, in nanoseconds. No program can set the second.
	Modified int64
	Changed  int64
	Mode     uint32
}

// StampOf returns the stamp of what a path leads to.
func StampOf(path string) (Stamp, error) { return StampAt(unix.AT_FDCWD, path, 0) }

// StampAt is StampOf for a name in an open folder, with the flags of fstatat.
func StampAt(folder int, name string, flags int) (Stamp, error) {
	var info unix.Stat_t
	if err := unix.Fstatat(folder, name, &info, flags); err != nil {
		return Stamp{}, err
	}
	return Stamp{
		Inode:    info.Ino,
		Size:     info.Size,
		Modified: info.Mtim.Nano(),
		Changed:  info.Ctim.Nano(),
		Mode:     uint32(info.Mode), //nolint:unconvert // Mode is a uint16 on macOS
	}, nil
}

// IsFolder reports whether the stamp is a folder's.
func (s Stamp) IsFolder() bool { return s.Mode&unix.S_IFMT == unix.S_IFDIR }

// IsRegular reports whether the stamp is a regular file's.
func (s Stamp) IsRegular() bool { return s.Mode&unix.S_IFMT == unix.S_IFREG }

// IsLink reports whether the stamp is that of a symbolic link itself.
func (s Stamp) IsLink() bool { return s.Mode&unix.S_IFMT == unix.S_IFLNK }

// IsExecutable reports whether anyone may run the file.
func (s Stamp) IsExecutable() bool { return s.Mode&0o111 != 0 }

// IsSettled reports whether the file was old enough, at a time, that any later write gives it another stamp.
func (s Stamp) IsSettled(at time.Time) bool { return at.UnixNano()-s.Changed > int64(clockTick) }
