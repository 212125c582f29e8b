package httpapi

import (
	"crypto/rand"
	"net/http"
	"sync"
	"time"

	"github.com/mark3labs/mcp-go/server"
)

// maxSessions bounds the table. Clients often leave without a word, so a new one
// takes the place of the one that has been idle longest.
const maxSessions = 256

type session struct {
	requests int
	lastUsed time.Time
}

// sessions is the library's server.SessionIdManager.
type sessions struct {
	admitting sync.Mutex // held from makeRoom until the new session is in the table
	mu        sync.Mutex
	byID      map[string]*session
}

func (t *sessions) Generate() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.byID == nil {
		t.byID = map[string]*session{}
	}
	id := rand.Text()
	t.byID[id] = &session{lastUsed: time.Now()}
	return id
}

func (t *sessions) Validate(id string) (isTerminated bool, err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.byID[id] == nil, nil
}

func (t *sessions) Terminate(id string) (isNotAllowed bool, err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	delete(t.byID, id)
	return false, nil
}

// enter keeps a session from being replaced until leave is called.
func (t *sessions) enter(id string) (leave func(), known bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	found := t.byID[id]
	if found == nil {
		return func() {}, false
	}
	found.requests++
	return func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		found.requests--
		found.lastUsed = time.Now()
	}, true
}

func (t *sessions) makeRoom(end func(id string)) bool {
	t.mu.Lock()
	full, idlest := len(t.byID) >= maxSessions, ""
	for id, s := range t.byID {
		if s.requests == 0 && (idlest == "" || s.lastUsed.Before(t.byID[idlest].lastUsed)) {
			idlest = id
		}
	}
	t.mu.Unlock()
	if full && idlest != "" {
		end(idlest)
	}
	return !full || idlest != ""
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
