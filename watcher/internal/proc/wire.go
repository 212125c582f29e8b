package proc

import (
	"encoding/binary"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

const (
	// streamCount is stdin, stdout and stderr, which are a job's first descriptors.
	streamCount = 3
	// maxDescriptors adds the reading ends of its two outputs.
	maxDescriptors = streamCount + 2
)

// A request asks the keeper to start a job, to interrupt one, or to remove files when the server is gone.
type request struct {
	Job       uint64
	Interrupt bool
	Path, Dir string
	Argv, Env []string
	Terminal  bool
	Remove    []string
	// Scratch begins the paths of folders that are to be removed with all that they hold.
	Scratch string
}

// A report tells the server that a job started, could not start, or ended.
type report struct {
	Job    uint64
	PID    int
	Errno  syscall.Errno
	Ended  bool
	Status syscall.WaitStatus
	// Interrupted says that the job had SIGINT from the keeper before it ended.
	Interrupted bool
}

// wire is one end of the socket. It speaks gob, which unlike JSON keeps arguments
// that are not UTF-8. Each request follows one byte that carries its descriptors.
type wire struct {
	conn    *net.UnixConn
	encoder *gob.Encoder
	decoder *gob.Decoder
}

func newWire(file *os.File) (*wire, error) {
	defer file.Close()
	conn, err := net.FileConn(file)
	if err != nil {
		return nil, err
	}
	socket, ok := conn.(*net.UnixConn)
	if !ok {
		return nil, errors.New("not a unix socket")
	}
	return &wire{socket, gob.NewEncoder(socket), gob.NewDecoder(unbuffered{socket})}, nil
}

// unbuffered keeps gob from reading ahead, into the byte that has the descriptors.
type unbuffered struct{ io.Reader }

func (u unbuffered) ReadByte() (value byte, err error) {
	err = binary.Read(u, binary.BigEndian, &value)
	return value, err
}

func (w *wire) sendRequest(r request, descriptors []int) error {
	var rights []byte
	if len(descriptors) > 0 {
		rights = unix.UnixRights(descriptors...)
	}
	if _, _, err := w.conn.WriteMsgUnix([]byte{0}, rights, nil); err != nil {
		return err
	}
	return w.encoder.Encode(r)
}

func (w *wire) receiveRequest() (r request, descriptors []int, err error) {
	control := make([]byte, unix.CmsgSpace(maxDescriptors*4))
	_, length, _, _, err := w.conn.ReadMsgUnix(make([]byte, 1), control)
	if err != nil {
		return r, nil, err
	}
	messages, err := unix.ParseSocketControlMessage(control[:length])
	if err == nil && len(messages) > 0 {
		descriptors, err = unix.ParseUnixRights(&messages[0])
	}
	if err != nil {
		return r, nil, fmt.Errorf("receive descriptors: %w", err)
	}
	err = w.decoder.Decode(&r)
	return r, descriptors, err
}
