package share

import "time"

// protocol changes only when an older client could not use a newer daemon. The hello,
// Info's protocol and version, and Stop stay as they are, so that any daemon can be stopped.
const protocol = 1

// helloWait is how long either side waits for the other's first line.
const helloWait = 10 * time.Second

// An Action is what a client has come for.
type Action string

// After Attach the connection carries MCP, and after Tail or Follow raw output.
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
	// Visiting says that the client has come for one question, as `check` does.
	Visiting bool `json:"visiting,omitempty"`
}

func (h hello) staysAttached() bool { return h.Action == Attach && !h.Visiting }

// Info is what a daemon says of itself.
type Info struct {
	Version string   `json:"version"`
	PID     int      `json:"pid"`
	Dir     string   `json:"dir"`
	Name    string   `json:"name"`
	Command []string `json:"command"`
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
	// ServesWorktrees says that check_build takes dir. An earlier daemon ignores it, and answers for its own tree.
	ServesWorktrees bool `json:"servesWorktrees,omitempty"`
	// Provisional says that `check` or a hook started the daemon, and that no other MCP client is
	// attached. A client that wants other settings may stop it.
	Provisional bool `json:"provisional,omitempty"`
}

type welcome struct {
	Protocol int `json:"protocol"`
	Info
	Refusal string `json:"refusal,omitempty"`
}

// A goodbye is the last line to an attached client of a daemon that is ending.
type goodbye struct {
	Goodbye string `json:"goodbye"`
}
