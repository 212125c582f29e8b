package judge

import (
	"path/filepath"
	"slices"
	"strings"

	"marker-watch-mcp/watcher/discover/internal/argv"
	"marker-watch-mcp/watcher/discover/internal/list"
	"marker-watch-mcp/watcher/discover/internal/shell"
	"marker-watch-mcp/watcher/discover/internal/tree"
)

// usualProducts are further names of products, which people also give to sources.
const usualProducts = `lib libs out output bin obj distribution es esm cjs umd types typings tmp temp .tmp cache reports
	test-results generated compiled .log .lcov .cov .prof .coverprofile .test .map .tgz`

// fileCommands write or delete the files that their words name.
func fileCommands() []Tool {
	return []Tool{
		{name: "rm,rmdir,rimraf,del-cli,del,premove", changesFiles: judgeRemoval},
		{name: "mkdir,mkdirp,make-dir", changesFiles: judgeMkdir},
		{name: "touch", changesFiles: judgeTouch},
		{name: "cp,mv", changesFiles: judgeCopy},
	}
}

// replaces is writes for a command that may name any file. Git ignores much that is the user's, such
// as .env or a local database, so the name must also be that of a product.
func (j *judging) replaces(c shell.Call, name string) {
	refusals := len(j.causes)
	j.writes(c, name)
	if len(j.causes) > refusals || strings.HasPrefix(name, "/dev/") || j.IsTemporary(name) {
		return
	}
	path := tree.FollowLinks(shell.Resolve(c.Dir, name))
	isPackage := strings.Contains(path, "/node_modules/") && !j.IsCache(path+"/")
	isReport := list.Mentions(filepath.Base(path), "cover junit report")
	isProduct := isReport || j.IsNamedAsOneOf(tree.ToolProducts+" "+usualProducts, path)
	if isPackage || !isProduct {
		j.reportFault(c.Dir, name, tree.Fault{Problem: "is ignored, but may be no product"})
	}
}

func (j *judging) deletes(c shell.Call, name string) {
	if j.IsTemporary(name) {
		j.reportFault(c.Dir, name, tree.Fault{Problem: "may be another program's"})
		return
	}
	j.replaces(c, name)
}

// namesIn returns the files that a call names. It refuses flags that are not listed, since one may name another.
func (j *judging) namesIn(c shell.Call, letters, longFlags string) []string {
	for _, word := range c.Args[1:] {
		isShort := len(word) > 1 && word[0] == '-' && strings.Trim(word[1:], letters) == ""
		if strings.HasPrefix(word, "-") && !isShort && !list.Has(longFlags+" --", word) {
			j.refuse("%s %s is not known", c.Args[0], word)
		}
	}
	if c.Unset != "" {
		j.refuse("what it changes depends on $%s", c.Unset)
	}
	return argv.Operands(c.Args[1:], "")
}

func judgeRemoval(j *judging, c shell.Call) {
	for _, name := range j.namesIn(c, "rRfvdg", "--recursive --force --verbose --glob") {
		j.deletes(c, name)
	}
	j.builds = true
}

func judgeMkdir(j *judging, c shell.Call) {
	for _, name := range j.namesIn(c, "pv", "--parents") {
		if !j.IsFolder(shell.Resolve(c.Dir, name)) {
			j.writes(c, name)
		}
	}
}

func judgeTouch(j *judging, c shell.Call) {
	for _, name := range j.namesIn(c, "c", "") {
		j.replaces(c, name)
	}
}

func judgeCopy(j *judging, c shell.Call) {
	names := j.namesIn(c, "rRfvpa", "--recursive --force")
	if len(names) < 2 {
		j.refuse("%s has no target", c.Args[0])
		return
	}
	target := names[len(names)-1]
	j.replaces(c, target)
	for _, source := range slices.Delete(names, len(names)-1, len(names)) {
		if c.Args[0] == "mv" {
			j.deletes(c, source)
		}
		// What the target holds under this name may be a link.
		if j.IsFolder(shell.Resolve(c.Dir, target)) && !j.IsTemporary(target) {
			j.writes(c, target+"/"+filepath.Base(source))
		}
	}
	j.builds = true
}
