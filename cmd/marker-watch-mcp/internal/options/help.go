package options

import (
	"fmt"
	"slices"
	"strings"
)

// The help shows a command's own flags first, and then those that most people need.
const ownSection, commonSection = "This command", "Most used"

// Help lists the flags under their headings, with a tab before each one's description.
func Help(flags []*Flag) string {
	headings := []string{ownSection, commonSection}
	lines := map[string]string{}
	for _, f := range flags {
		heading := f.section
		if f.isCommon {
			heading = commonSection
		}
		if !slices.Contains(headings, heading) {
			headings = append(headings, heading)
		}
		lines[heading] += fmt.Sprintf("   %s\n", f)
	}
	var help strings.Builder
	for _, heading := range headings {
		if lines[heading] != "" {
			fmt.Fprintf(&help, "\n%s:\n%s", heading, lines[heading])
		}
	}
	return help.String()
}
