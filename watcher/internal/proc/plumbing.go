package proc

import (
	"fmt"
	"os"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"
)

// Streams says what a child's standard streams are connected to.
type Streams int

const (
	// Terminal is a PTY that passes output through unchanged.
	Terminal Streams = iota
	// Merged is one pipe for stdout and stderr, and an open pipe for stdin.
	Merged
	// NoInput is no stdin, and a pipe for each of Spec.Outputs.
	NoInput
)

// plumbing is both ends of a child's streams.
type plumbing struct {
	child   []*os.File // stdin, stdout, stderr
	input   *os.File
	outputs []*os.File
}

func (p *plumbing) open(spec Spec) error {
	if spec.Streams == Terminal {
		return p.openTerminal(spec)
	}
	var stdin *os.File
	var err error
	if spec.Streams == Merged {
		stdin, p.input, err = os.Pipe()
	} else {
		stdin, err = os.Open(os.DevNull)
	}
	if err != nil {
		return err
	}
	p.child = append(p.child, stdin)
	for range spec.Outputs {
		ours, theirs, err := os.Pipe()
		if err != nil {
			return err
		}
		p.outputs = append(p.outputs, ours)
		p.child = append(p.child, theirs)
	}
	if len(spec.Outputs) == 1 {
		p.child = append(p.child, p.child[1])
		widenPipe(p.child[1])
	}
	return nil
}

func (p *plumbing) openTerminal(spec Spec) error {
	master, slave, err := pty.Open()
	if err != nil {
		return fmt.Errorf("open a terminal (--no-pty does without): %w", err)
	}
	defer master.Close()
	p.child = []*os.File{slave, slave, slave}
	if err := setSize(slave, spec.Columns, spec.Rows); err != nil {
		return err
	}
	modes, err := unix.IoctlGetTermios(int(slave.Fd()), getTermios)
	if err != nil {
		return err
	}
	modes.Oflag &^= unix.OPOST
	modes.Iflag |= unix.IUTF8
	if !spec.Echo {
		modes.Lflag &^= unix.ECHO
	}
	if err := unix.IoctlSetTermios(int(slave.Fd()), setTermios, modes); err != nil {
		return err
	}
	// The library's file is blocking; a non-blocking copy can be drained and closed at will.
	descriptor, err := unix.FcntlInt(master.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return err
	}
	err = unix.SetNonblock(descriptor, true)
	p.input = os.NewFile(uintptr(descriptor), "terminal")
	p.outputs = []*os.File{p.input}
	return err
}

// descriptors returns what the keeper gets: the child's ends, and then the reading ends of its outputs.
func (p *plumbing) descriptors() (all []int) {
	for _, file := range p.child {
		all = append(all, int(file.Fd())) // Fd makes the file blocking, as a child expects
	}
	for _, file := range p.outputs {
		raw, _ := file.SyscallConn() // fails only for a nil file
		_ = raw.Control(func(fd uintptr) { all = append(all, int(fd)) })
	}
	return all
}

func setSize(terminal *os.File, columns, rows int) (err error) {
	raw, err := terminal.SyscallConn()
	if err != nil {
		return err
	}
	if closed := raw.Control(func(fd uintptr) {
		err = unix.IoctlSetWinsize(int(fd), unix.TIOCSWINSZ, &unix.Winsize{Col: uint16(columns), Row: uint16(rows)})
	}); closed != nil {
		return closed
	}
	return err
}

func closeFiles(files ...*os.File) {
	for _, file := range files {
		_ = file.Close() // nil and closed files refuse harmlessly
	}
}
