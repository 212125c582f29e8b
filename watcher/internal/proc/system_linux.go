package proc

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

const (
	getTermios, setTermios = unix.TCGETS, unix.TCSETS
	hasSubreaper           = true
	hasDeathSignal         = true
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

// childAttributes has a child interrupted when the keeper dies, in case the server has died with it.
func childAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Pdeathsig: syscall.SIGINT}
}

// widenPipe lets a child go on writing while we work on the last read. A refusal costs only speed.
func widenPipe(pipe *os.File) { _, _ = unix.FcntlInt(pipe.Fd(), unix.F_SETPIPE_SZ, maxDrain/2) }

func processes() []process {
	entries, _ := os.ReadDir("/proc")
	var all []process
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		fields := statFields("/proc/" + entry.Name())
		if len(fields) < 20 {
			continue
		}
		// A leader that has exited shows as a zombie while its other threads run on.
		p := process{identity: identity{pid: pid}, zombie: fields[0] == "Z" && fields[17] == "1"}
		p.suspended = fields[0] == "T"
		p.parent, _ = strconv.Atoi(fields[1])
		p.session, _ = strconv.Atoi(fields[3])
		p.started, _ = strconv.ParseInt(fields[19], 10, 64)
		all = append(all, p)
	}
	return all
}

// maxStatBytes is more than the fields that we use can take.
const maxStatBytes = 1024

// statFields returns the fields after the command's name, which may itself hold spaces and brackets.
func statFields(folder string) []string {
	// Each look at a watcher reads this file for every process, and os.ReadFile takes three times the system calls.
	fd, err := unix.Open(folder+"/stat", unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil
	}
	defer unix.Close(fd)
	var buffer [maxStatBytes]byte
	length, _ := unix.Read(fd, buffer[:])
	stat := buffer[:max(0, length)]
	return strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
}

// isBusy reports whether any thread is running, or waiting for a disk.
func isBusy(pid int) bool {
	threads, _ := filepath.Glob("/proc/" + strconv.Itoa(pid) + "/task/*")
	return slices.ContainsFunc(threads, func(thread string) bool {
		fields := statFields(thread)
		return len(fields) > 0 && (fields[0] == "R" || fields[0] == "D")
	})
}

// Arguments returns the command line of a process.
func Arguments(pid int) []string { return procWords(pid, "cmdline") }

func environment(pid int) []string { return procWords(pid, "environ") }

func procWords(pid int, file string) []string {
	content, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/" + file)
	return strings.Split(strings.TrimRight(string(content), "\x00"), "\x00")
}
