package tree

import (
	"strings"

	"marker-watch-mcp/watcher/discover/internal/list"
)

// cmakeTestsNeedService reads the shell scripts that add_test names.
func cmakeTestsNeedService(p *Project, dir string) bool {
	isSeparator := func(r rune) bool { return strings.ContainsRune(" \t\n\"'`(){}=:", r) }
	for _, declared := range strings.Split(strings.ToLower(p.Text(dir, "CMakeLists.txt")), "add_test")[1:] {
		declared, _, _ = strings.Cut(declared, ")")
		for _, word := range strings.FieldsFunc(declared, isSeparator) {
			if strings.HasSuffix(word, ".sh") {
				word = p.Text(dir, word)
			}
			if list.Mentions(word, "docker redis-server pg_ctl mysqld mongod") {
				return true
			}
		}
	}
	return false
}
