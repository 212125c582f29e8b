package results

// A Ring keeps the last bytes written to it. It is not safe for concurrent use.
type Ring struct {
	limit int
	data  []byte
	next  int // where the next byte goes, once data is full
	total int64
}

// NewRing returns a Ring that grows to limit bytes.
func NewRing(limit int) *Ring { return &Ring{limit: limit} }

// Write adds p, dropping the oldest bytes if need be. It never fails.
func (r *Ring) Write(p []byte) (int, error) {
	written := len(p)
	r.total += int64(written)
	p = p[max(0, len(p)-r.limit):]
	if room := min(len(p), r.limit-len(r.data)); room > 0 {
		if len(r.data)+room > cap(r.data) {
			r.data = append(make([]byte, 0, min(r.limit, 4*(len(r.data)+room))), r.data...)
		}
		r.data = append(r.data, p[:room]...)
		p = p[room:]
	}
	for len(p) > 0 {
		copied := copy(r.data[r.next:], p)
		r.next = (r.next + copied) % r.limit
		p = p[copied:]
	}
	return written, nil
}

// Total counts all bytes ever written.
func (r *Ring) Total() int64 { return r.total }

// Last returns a copy of the last count bytes, or of all that are kept.
func (r *Ring) Last(count int) []byte {
	count = min(count, len(r.data))
	older := r.data[r.next:]
	newer := r.data[:r.next]
	fromOlder := max(0, count-len(newer))
	last := append(make([]byte, 0, count), older[len(older)-fromOlder:]...)
	return append(last, newer[len(newer)-(count-fromOlder):]...)
}
