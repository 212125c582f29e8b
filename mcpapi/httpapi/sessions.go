package httpapi

import (
	"crypto/rand"
	"net/http"
	"slices"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"
	"github.com/mark3labs/mcp-go/server"
)

// maxSessions bounds the table. Clients often leave without a word, so a new one
// takes the place of the one that has been idle longest.
const maxSessions = 256

type session struct{ requests int }

// sessions is the library's server.SessionIdManager.
type sessions struct {
	admitting sync.Mutex // held from makeRoom until the new session is in the table
	mu        sync.Mutex
	byID      *simplelru.LRU[string, *session]
}

func newSessions() *sessions {
	byID, _ := simplelru.NewLRU[string, *session](maxSessions, nil) // fails only for a size under 1
	return &sessions{byID: byID}
}

func (t *sessions) Generate() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	id := rand.Text()
	t.byID.Add(id, &session{})
	return id
}

func (t *sessions) Validate(id string) (isTerminated bool, err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return !t.byID.Contains(id), nil
}

func (t *sessions) Terminate(id string) (isNotAllowed bool, err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.byID.Remove(id)
	return false, nil
}

// enter keeps a session from being replaced until leave is called.
func (t *sessions) enter(id string) (leave func(), known bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	found, known := t.byID.Get(id)
	if !known {
		return func() {}, false
	}
	found.requests++
	return func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		found.requests--
		t.byID.Get(id) // it was in use until now
	}, true
}

// makeRoom ends the session that has been idle longest, if the table is full. It fails if none is idle.
func (t *sessions) makeRoom(end func(id string)) bool {
	t.mu.Lock()
	ids := t.byID.Keys()
	idlest := slices.IndexFunc(t.byID.Values(), func(s *session) bool { return s.requests == 0 })
	t.mu.Unlock()
	if len(ids) < maxSessions {
		return true
	}
	if idlest >= 0 {
		end(ids[idlest])
	}
	return idlest >= 0
}

// endSession asks as the client would, which is the only way to have the library forget one.
func (s *Server) endSession(id string) {
	request, _ := http.NewRequest(http.MethodDelete, s.URL(), nil)
	request.Header.Set(server.HeaderKeySessionID, id)
	s.mcp.ServeHTTP(unheard{}, request)
}

type unheard struct{}

func (unheard) Header() http.Header         { return http.Header{} }
func (unheard) Write(p []byte) (int, error) { return len(p), nil }
func (unheard) WriteHeader(int)             {}
