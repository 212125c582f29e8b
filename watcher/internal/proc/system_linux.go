package proc

import (
	"bytes"
	"fmt"
	"os"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

const (
	getTermios, setTermios = unix.TCGETS, unix.TCSETS
	hasSubreaper           = true
)

// executable works even after an upgrade has replaced the file.
func executable() (string, error) { return "/proc/self/exe", nil }

// adoptOrphans makes this process the parent of orphans below it, and returns its pid.
func adoptOrphans() int {
	if unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) != nil {
		return 0
	}
	return os.Getpid()
}

func childAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
}

// widenPipe lets a child go on writing while we work on the last read. A refusal costs only speed.
func widenPipe(pipe *os.File) { _, _ = unix.FcntlInt(pipe.Fd(), unix.F_SETPIPE_SZ, maxDrain/2) }

// unmapStartUp lets go of the program's read-only pages. Start-up touches every
// library, and most are never used again; those that are fault back in from the cache.
func unmapStartUp() {
	mappings, _ := os.ReadFile("/proc/self/smaps")
	var from, to uintptr
	readOnlyFile := false
	for line := range strings.Lines(string(mappings)) {
		switch fields := strings.Fields(line); {
		case !strings.HasSuffix(fields[0], ":"):
			_, err := fmt.Sscanf(fields[0], "%x-%x", &from, &to)
			readOnlyFile = err == nil && fields[1][1] != 'w' && fields[4] != "0"
		case readOnlyFile && fields[0] == "Anonymous:" && fields[1] == "0": // the loader has changed none of it
			_, _, _ = unix.Syscall(unix.SYS_MADVISE, from, to-from, unix.MADV_DONTNEED)
		}
	}
}

func processes() []process {
	entries, _ := os.ReadDir("/proc")
	var all []process
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		stat, _ := os.ReadFile("/proc/" + entry.Name() + "/stat")
		// The fields after the command's name, which may itself hold spaces and brackets.
		fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
		if len(fields) < 20 {
			continue
		}
		// A leader that has exited shows as a zombie while its other threads run on.
		p := process{identity: identity{pid: pid}, zombie: fields[0] == "Z" && fields[17] == "1"}
		p.parent, _ = strconv.Atoi(fields[1])
		p.session, _ = strconv.Atoi(fields[3])
		p.started, _ = strconv.ParseInt(fields[19], 10, 64)
		all = append(all, p)
	}
	return all
}

func arguments(pid int) []string   { return procWords(pid, "cmdline") }
func environment(pid int) []string { return procWords(pid, "environ") }

func procWords(pid int, file string) []string {
	content, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/" + file)
	return strings.Split(strings.TrimRight(string(content), "\x00"), "\x00")
}
