package mcpapi

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
)

const (
	// maxToolName leaves room for a server's name within the 60 characters of the strictest client.
	maxToolName   = 40
	maxToolPrefix = 24
)

// reservedNames are never a target's, even where the configuration leaves the tool out.
var reservedNames = []string{
	"check_build", "get_build_status", "get_build", "await_build", "start_build_wait", "get_build_wait",
	"debug_get_live_output", "restart_command", "get_output", "search_output", "diff_output",
	"list_available_targets", "run_target", "await_execution",
}

// CheckToolPrefix refuses a prefix that some client would not accept in a tool's name.
func CheckToolPrefix(prefix string) error {
	if len(prefix) > maxToolPrefix || strings.ContainsFunc(prefix, func(r rune) bool { return !isNameCharacter(r) }) {
		return fmt.Errorf("takes at most %d of the characters A-Z a-z 0-9 _ -", maxToolPrefix)
	}
	return nil
}

func isNameCharacter(r rune) bool {
	return r == '_' || r == '-' || ('0' <= r && r <= '9') || ('a' <= r && r <= 'z') || ('A' <= r && r <= 'Z')
}

// toolNames gives each target a name of its own, whatever their order. Where several
// would share one, it goes to the target that is spelt that way, and the others end
// in a hash of their spelling.
func toolNames(prefix string, targets []string) map[string]string {
	targets = slices.Compact(slices.Sorted(slices.Values(targets)))
	claims := map[string]int{}
	for _, target := range targets {
		claims[plainToolName(prefix, target)]++
	}
	names := map[string]string{}
	for _, target := range targets {
		name := plainToolName(prefix, target)
		if len(name) > maxToolName || slices.Contains(reservedNames, name) || (claims[name] > 1 && name != prefix+target) {
			for sum := sha256.Sum256([]byte(target)); claims[name] > 0; sum = sha256.Sum256(sum[:]) {
				name = fmt.Sprintf("%.*s_%x", maxToolName-7, plainToolName(prefix, target), sum[:3])
			}
			claims[name]++
		}
		names[target] = name
	}
	return names
}

func plainToolName(prefix, target string) string {
	return prefix + strings.Map(func(r rune) rune {
		if !isNameCharacter(r) || (r == '-' && prefix != "") {
			return '_'
		}
		return r
	}, target)
}
