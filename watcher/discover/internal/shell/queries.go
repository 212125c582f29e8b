package shell

import (
	"cmp"
	"path/filepath"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"marker-watch-mcp/results/lazy"
	"marker-watch-mcp/watcher/discover/internal/list"
)

// queryCommands only print, as in $(go list ./... | grep -v gen). Each is a program, or a program and its first word.
const queryCommands = `find ls cat echo printf pwd uname date which type command:-v test [ true grep egrep cut tr
	sort uniq head tail wc sed awk basename dirname realpath readlink nproc getconf id whoami hostname expr cd
	pkg-config go:list go:env go:version git:describe git:rev-parse git:ls-files git:log git:status git:rev-list
	git:show git:symbolic-ref git:diff`

// writingQuery matches the ways in which one of queryCommands writes after all.
var writingQuery = lazy.Regexp(`^(?:` + strings.Join([]string{
	`find .*-(?:delete|exec|ok|fprint|fls)`,
	`sed (?:.* )?(?:-[a-zA-Z]*[if]|--in-place|--file)`,
	`sed .*(?:[^a-zA-Z-]|\W[gpi]+)[wW] `,
	`awk .*(?:>|system|\||-i|-f)`,
	`sort (?:.* )?(?:-[a-zA-Z]*o|--o)`,
	`uniq (?:.* )?[^- ]\S* [^- ]`,
	`go env (?:.* )?-[wu]`,
	`go list .*-mod[= ]mod`,
	`git .*--output`,
	`git symbolic-ref .*(?:-d|HEAD \S*refs/)`,
}, "|") + `)`)

// MayDoMore reports whether a command substitution may do more than print, and why.
func MayDoMore(node syntax.Node) (why Cause, found bool) {
	syntax.Walk(node, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.Redirect:
			if WritesFile(node) && node.Word.Lit() != "/dev/null" {
				why = cmp.Or(why, Causef("a command substitution writes a file"))
			}
		case *syntax.CallExpr:
			if len(node.Args) > 0 && !onlyPrints(node.Args) {
				why = cmp.Or(why, Causef("%s, in a command substitution, is not known to be safe", node.Args[0].Lit()))
			}
		}
		return true
	})
	return why, why.Text != ""
}

func onlyPrints(args []*syntax.Word) bool {
	var words []string
	for _, arg := range args {
		// A command inside the word is an error here, and is judged by itself.
		text, _ := expand.Literal(&expand.Config{ProcSubst: noProcess}, arg)
		words = append(words, text)
	}
	words[0] = filepath.Base(words[0])
	isOwnProgram := strings.Contains(args[0].Lit(), "/") && !filepath.IsAbs(args[0].Lit())
	command := strings.Join(words[:min(2, len(words))], ":")
	isListed := list.HasAny([]string{words[0], command}, queryCommands)
	return isListed && !isOwnProgram && !writingQuery().MatchString(strings.Join(words, " "))
}
