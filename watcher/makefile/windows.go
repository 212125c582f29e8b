package makefile

import (
	"strings"

	"marker-watch-mcp/results/lazy"
)

// This program never runs on Windows. So where only running make could decide between a
// name with ".exe" and one without, the one without is right.

// printsWindowsSuffix matches a command such as `go env GOEXE` or `[ $OS = win ] && echo .exe`.
var printsWindowsSuffix = lazy.Regexp(`\benv GOEXE\b|\b(echo|printf)( -n)? ["']?\.exe\b`)

func hasWindowsSuffix(value string) bool { return strings.HasSuffix(trim(value), ".exe") }
