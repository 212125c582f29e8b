package share

import (
	"fmt"
	"time"

	"marker-watch-mcp/watcher/environ"
)

// protocol changes whenever a client and a daemon could misread each other. Describe, stop, and
// Info's protocol, version, pid and busy stay as they are, so that any daemon can be replaced.
const protocol = 2

// TokenVariable holds the bearer token for HTTP. It is no part of an asker's environment.
const TokenVariable = "MARKER_WATCH_MCP_TOKEN"

// maxEnvBytes bounds a client's environment. In base64 it still fits in one message.
const maxEnvBytes = 2 << 20

// helloWait is how long either side waits for the other's first line.
const helloWait = 10 * time.Second

// An Action is what a client has come for.
type Action string

// After Attach or Visit the connection carries MCP, and after Tail or Follow raw output.
// Describe is for the Info alone.
const (
	Attach   Action = "attach"
	Describe Action = "describe"
	Tail     Action = "tail"
	Follow   Action = "follow"
	// Visit is Attach for one question.
	Visit  Action = "visit"
	stop   Action = "stop"
	revive Action = "revive"
)

type hello struct {
	Protocol int    `json:"protocol"`
	Action   Action `json:"action"`
	// PID, if set, keeps an order from a daemon that has since taken the socket.
	PID int `json:"pid,omitempty"`
	// Env is the environment of a client that will call tools. It is bytes, as a value need not be UTF-8.
	// It may hold secrets, so it is never logged or shown.
	Env [][]byte `json:"env,omitempty"`
}

func (a Action) carriesMCP() bool { return a == Attach || a == Visit }

func encodeEnv(env environ.Env) (encoded [][]byte, err error) {
	size := 0
	for _, variable := range env.Without(TokenVariable) {
		encoded = append(encoded, []byte(variable))
		size += len(variable)
	}
	if size > maxEnvBytes {
		return nil, fmt.Errorf("the environment holds %d bytes, and a daemon takes at most %d", size, maxEnvBytes)
	}
	return encoded, nil
}

func decodeEnv(encoded [][]byte) environ.Env {
	env := make(environ.Env, len(encoded))
	for i, variable := range encoded {
		env[i] = string(variable)
	}
	return env
}

// Info is what a daemon says of itself.
type Info struct {
	Protocol int      `json:"protocol"`
	Version  string   `json:"version"`
	PID      int      `json:"pid"`
	Dir      string   `json:"dir"`
	Name     string   `json:"name"`
	Command  []string `json:"command"`
	// Settings are the values of the flags, by name.
	Settings  map[string]string `json:"settings"`
	URL       string            `json:"url,omitempty"`
	TokenFile string            `json:"tokenFile,omitempty"`
	// Goroutines is filled in for each client, so that a leak can be seen from outside.
	Goroutines int `json:"goroutines"`
	// Abandoned says that no more builds can come, and that no other client is attached.
	Abandoned bool `json:"abandoned,omitempty"`
	// Busy says that some other client is connected.
	Busy bool `json:"busy,omitempty"`
	// Provisional says that `check` or a hook started the daemon, and that no other MCP client is
	// attached. A client that wants other settings may stop it.
	Provisional bool `json:"provisional,omitempty"`
}

// IsRelease reports whether the daemon is of a version, and speaks our protocol.
func (i Info) IsRelease(version string) bool { return i.Protocol == protocol && i.Version == version }

type welcome struct {
	Info
	Refusal string `json:"refusal,omitempty"`
}

// A goodbye is the last line to an attached client of a daemon that is ending.
type goodbye struct {
	Goodbye string `json:"goodbye"`
}
