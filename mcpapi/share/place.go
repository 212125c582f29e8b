// Package share lets many clients use one watcher, through a daemon on a Unix socket.
//
// A connection opens with one JSON line each way, a hello and the daemon's Info.
// After that it carries MCP, or the watcher's raw output, or nothing.
package share

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

// Folder returns the user's private folder, making it if need be. Its place depends
// on no environment variable, since clients strip them.
func Folder() (string, error) {
	return privateFolder(fmt.Sprintf("/tmp/marker-watch-mcp-%d", os.Getuid()))
}

func privateFolder(path string) (string, error) {
	if err := os.Mkdir(path, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return "", err
	}
	info, err := os.Lstat(path)
	if err != nil {
		return "", err
	}
	if !info.IsDir() || info.Mode().Perm() != 0o700 || int(info.Sys().(*syscall.Stat_t).Uid) != os.Getuid() {
		return "", fmt.Errorf("%s must be a folder of your own with mode 0700; remove it, and it is made again", path)
	}
	return path, nil
}

// DefaultName is the name of a daemon that was given none.
const DefaultName = "default"

// A Socket is where one daemon listens.
type Socket string

// SocketFor returns the socket of a directory without symlinks, and a name. Hashes
// keep it under the 104 bytes that macOS allows.
func SocketFor(dir, name string) (Socket, error) {
	name = cmp.Or(name, DefaultName)
	folder, err := Folder()
	return Socket(filepath.Join(folder, hash(OnDisk(dir))+"-"+hash(name)+socketSuffix)), err
}

// OnDisk spells an absolute directory without symlinks as its parents list it. On a volume
// that ignores case, ~/Code and ~/code are one folder, and must have one daemon.
func OnDisk(dir string) string {
	parent := filepath.Dir(dir)
	name := filepath.Base(dir)
	if parent == dir {
		return dir
	}
	parent = OnDisk(parent)
	otherCase := strings.ToUpper(name)
	if otherCase == name {
		otherCase = strings.ToLower(name)
	}
	// Listing a folder can be slow, so only one that shows it ignores case is listed.
	if other, err := os.Stat(filepath.Join(parent, otherCase)); err == nil && otherCase != name {
		if given, err := os.Stat(dir); err == nil && os.SameFile(given, other) {
			entries, _ := os.ReadDir(parent)
			for _, entry := range entries {
				if entry.IsDir() && strings.EqualFold(entry.Name(), name) {
					name = entry.Name()
				}
			}
		}
	}
	return filepath.Join(parent, name)
}

func hash(text string) string { return fmt.Sprintf("%.12x", sha256.Sum256([]byte(text))) }

const socketSuffix, signpostSuffix = ".sock", ".dir"

// signpost is a symlink to the daemon's directory, which the socket's name does not tell.
// Its own name says which process has the socket.
func (s Socket) signpost() string { return s.signpostOf(os.Getpid()) }

func (s Socket) signpostOf(pid int) string { return fmt.Sprintf("%s.%d%s", s, pid, signpostSuffix) }

// signposts returns those of every process that has claimed the socket and left one.
func (s Socket) signposts() []string {
	paths, _ := filepath.Glob(string(s) + ".*" + signpostSuffix)
	return paths
}

// owner returns the process that has the socket.
func (s Socket) owner() (pid int, known bool) {
	for _, path := range s.signposts() {
		if _, err := fmt.Sscanf(strings.TrimPrefix(path, string(s)), ".%d", &pid); err == nil {
			return pid, true
		}
	}
	return 0, false
}

// Files are what Claim makes. The first is there for as long as the socket is this process's.
func (s Socket) Files() []string { return []string{s.signpost(), string(s)} }
