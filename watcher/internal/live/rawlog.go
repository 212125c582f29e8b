package live

import (
	"errors"
	"fmt"
	"log/slog"
	"syscall"
)

// rawLog copies the command's bytes to --log-file as they come. It uses a bare
// non-blocking descriptor, so a FIFO that nobody reads cannot stall the command.
type rawLog struct {
	path    string
	fd      int // -1 when there is no log
	trouble string
}

func openLog(path string) *rawLog {
	l := &rawLog{path: path, fd: -1}
	if path != "" {
		const flags = syscall.O_WRONLY | syscall.O_CREAT | syscall.O_TRUNC | syscall.O_APPEND |
			syscall.O_NONBLOCK | syscall.O_CLOEXEC
		fd, err := syscall.Open(path, flags, 0o600)
		if err != nil {
			l.report(err)
		} else {
			l.fd = fd
			makePrivate(fd)
		}
	}
	return l
}

// makePrivate narrows the mode of a log that was there before. A device or a FIFO holds no output.
func makePrivate(fd int) {
	var info syscall.Stat_t
	if syscall.Fstat(fd, &info) == nil && info.Mode&syscall.S_IFMT == syscall.S_IFREG {
		_ = syscall.Fchmod(fd, 0o600) // another user's file stays as that user wants it
	}
}

func (l *rawLog) write(p []byte) {
	for l.fd >= 0 && len(p) > 0 {
		written, err := syscall.Write(l.fd, p)
		if err != nil && !errors.Is(err, syscall.EINTR) {
			l.report(err)
			return
		}
		p = p[max(0, written):]
	}
}

func (l *rawLog) report(err error) {
	if l.trouble == "" {
		l.trouble = fmt.Sprintf("--log-file %s is incomplete: %v", l.path, err)
		slog.Warn(l.trouble)
	}
}

func (l *rawLog) close() {
	if l != nil && l.fd >= 0 {
		_ = syscall.Close(l.fd)
		l.fd = -1
	}
}
