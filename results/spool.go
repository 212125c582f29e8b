package results

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"unicode/utf8"
)

const (
	// maxOutput is how much of one stream is kept whole. Past it, the last
	// tailSize bytes are kept as well, since a summary comes last.
	maxOutput = 256 << 20
	tailSize  = 512 << 10
	// bufferSize is the most that stays in memory; small builds never touch the disk.
	bufferSize = 64 << 10
	// slowToFree is the size past which a file is closed in the background, so that freeing its blocks does not
	// hold up the reading of a child's output.
	slowToFree = 4 << 20
)

// ErrEvicted is returned by a read of output that its Store has since dropped.
var ErrEvicted = errors.New("the output is no longer kept")

// A spool is an append-only byte store. Its head is a file followed by a buffer. Once the head reaches the limit or
// the disk is full, further bytes go to a ring, the tail. Writing never fails and never waits for space.
type spool struct {
	limit     int64
	file      *os.File
	flushed   int64
	buffer    []byte
	tail      *Ring
	tailCause string // why the tail began
	closed    bool
}

func (s *spool) Write(p []byte) (int, error) {
	rest := p
	if s.tail == nil {
		room := int(min(int64(len(p)), s.limit-s.flushed-int64(len(s.buffer))))
		unwritten := s.appendToHead(p[:room])
		rest = p[room-len(unwritten):]
		if s.tail == nil && len(rest) > 0 {
			s.startTail(fmt.Sprintf("over the limit of %d MiB", s.limit>>20))
		}
	}
	if len(rest) > 0 {
		_, _ = s.tail.Write(rest)
	}
	return len(p), nil
}

// appendToHead adds p to the head, and returns the end of p that the disk had no room for.
func (s *spool) appendToHead(p []byte) []byte {
	for len(p) > 0 {
		if len(s.buffer) == 0 && s.file != nil && len(p) >= bufferSize/4 {
			if s.writeToFile(p) {
				return nil
			}
			return p
		}
		room := min(len(p), bufferSize-len(s.buffer))
		s.buffer = append(s.buffer, p[:room]...)
		p = p[room:]
		if len(p) > 0 {
			if !s.writeToFile(s.buffer) {
				return p
			}
			s.buffer = s.buffer[:0]
		}
	}
	return nil
}

func (s *spool) writeToFile(p []byte) bool {
	var err error
	if s.file == nil {
		s.file, err = namelessFile()
	}
	if err == nil {
		_, err = s.file.WriteAt(p, s.flushed)
	}
	if err != nil {
		s.startTail("temporary file: " + err.Error())
		return false
	}
	s.flushed += int64(len(p))
	return true
}

func (s *spool) startTail(cause string) {
	s.tail = NewRing(tailSize)
	s.tailCause = cause
}

// lost counts the bytes between the head and the tail.
func (s *spool) lost() int64 {
	if s.tail == nil {
		return 0
	}
	return max(0, s.tail.Total()-tailSize)
}

func (s *spool) release() {
	if file := s.file; s.flushed > slowToFree {
		go func() { _ = file.Close() }()
	} else if file != nil {
		_ = file.Close()
	}
}

// view returns the content as it is now. Later writes do not change it.
func (s *spool) view() View {
	v := View{file: s.file, fileSize: s.flushed, memory: s.buffer, stable: s.flushed + int64(len(s.buffer))}
	if s.closed && s.tail == nil {
		return v
	}
	v.memory = bytes.Clone(s.buffer)
	if lost := s.lost(); lost > 0 {
		v.memory = fmt.Appendf(v.memory, "\n[... %d bytes not kept: %s ...]\n", lost, s.tailCause)
	}
	if s.tail != nil {
		v.memory = append(v.memory, s.tail.Last(tailSize)...)
	}
	return v
}

// A View is a stream's content at one moment.
type View struct {
	file     *os.File
	fileSize int64
	memory   []byte // what follows the file
	stable   int64  // this much is the same in every later view
}

func (v View) size() int64 { return v.fileSize + int64(len(v.memory)) }

// read returns up to length bytes at offset, in scratch or in the view's own memory.
func (v View) read(scratch *[]byte, offset int64, length int) ([]byte, error) {
	length = int(min(int64(length), v.size()-offset))
	if offset >= v.fileSize {
		return v.memory[offset-v.fileSize:][:length], nil
	}
	if cap(*scratch) < length {
		*scratch = make([]byte, length)
	}
	p := (*scratch)[:length]
	fromFile := min(int64(length), v.fileSize-offset)
	if _, err := v.file.ReadAt(p[:fromFile], offset); errors.Is(err, os.ErrClosed) {
		return nil, ErrEvicted
	} else if err != nil {
		return nil, fmt.Errorf("read stored output: %w", err)
	}
	copy(p[fromFile:], v.memory)
	return p, nil
}

// copyTo writes the bytes from offset up to end.
func (v View) copyTo(w io.Writer, offset, end int64) error {
	var scratch []byte
	for offset < end {
		p, err := v.read(&scratch, offset, int(min(end-offset, bufferSize)))
		if err != nil {
			return err
		}
		_, _ = w.Write(p)
		offset += int64(len(p))
	}
	return nil
}

// bytesForChars is the most bytes that count characters take, or all of the view when count is 0.
func (v View) bytesForChars(count int) int {
	if count <= 0 || int64(count) > v.size() {
		return int(v.size())
	}
	return int(min(v.size(), int64(count+1)*utf8.UTFMax))
}

// Excerpt returns all of the content, or if that is over maxChars (0 = no cap) its
// head and tail around a note of the cut, in maxChars altogether.
func (v View) Excerpt(maxChars int) (text string, truncated bool, err error) {
	var scratch []byte
	length := v.bytesForChars(maxChars)
	p, err := v.read(&scratch, 0, length)
	if err != nil {
		return "", false, err
	}
	head := string(p)
	if maxChars <= 0 || len(FirstChars(head, maxChars)) == int(v.size()) {
		return head, false, nil
	}
	p, err = v.read(&scratch, v.size()-int64(length), length)
	if err != nil {
		return "", false, err
	}
	gap := "\n[... truncated; get_output has the rest ...]\n"
	if maxChars < 2*len(gap) {
		gap = "…"
	}
	room := maxChars - utf8.RuneCountInString(gap)
	return FirstChars(head, room/2) + gap + LastChars(string(p), room-room/2), true, nil
}
