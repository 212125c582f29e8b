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
		fd, err := syscall.Open(path, flags, 0o666)
		if err != nil {
			l.report(err)
		} else {
			l.fd = fd
		}
	}
	return l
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
