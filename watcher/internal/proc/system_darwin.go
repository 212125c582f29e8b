package proc

import (
	"encoding/binary"
	"os"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

const (
	getTermios, setTermios = unix.TIOCGETA, unix.TIOCSETA
	hasSubreaper           = false
	hasDeathSignal         = false
	stoppedState           = 4 // SSTOP
	zombieState            = 5 // SZOMB
)

func executable() (string, error) { return os.Executable() }

// adoptOrphans returns 0: macOS has no subreaper.
func adoptOrphans() int { return 0 }

func childAttributes() *syscall.SysProcAttr { return &syscall.SysProcAttr{} }

// widenPipe does nothing: macOS sizes its pipes itself.
func widenPipe(*os.File) {}

func processes() []process {
	infos, _ := unix.SysctlKinfoProcSlice("kern.proc.uid", os.Getuid())
	all := make([]process, 0, len(infos))
	for _, info := range infos {
		pid := int(info.Proc.P_pid)
		session, _ := unix.Getsid(pid)
		all = append(all, process{
			identity:  identity{pid, info.Proc.P_starttime.Nano()},
			parent:    int(info.Eproc.Ppid),
			session:   session,
			suspended: info.Proc.P_stat == stoppedState,
			zombie:    info.Proc.P_stat == zombieState,
		})
	}
	return all
}

// isBusy is always false: macOS shows the state of threads only through Mach calls.
func isBusy(int) bool { return false }

// Arguments returns the command line of a process.
func Arguments(pid int) []string {
	words, count := processWords(pid)
	return words[:count]
}

func environment(pid int) []string {
	words, count := processWords(pid)
	return words[count:]
}

// processWords returns the arguments and then the environment, and the number of arguments.
func processWords(pid int) ([]string, int) {
	content, err := unix.SysctlRaw("kern.procargs2", pid)
	if err != nil || len(content) < 4 {
		return nil, 0
	}
	_, padded, _ := strings.Cut(string(content[4:]), "\x00") // the executable's path
	words := strings.Split(strings.TrimLeft(padded, "\x00"), "\x00")
	return words, min(len(words), int(binary.NativeEndian.Uint32(content)))
}
