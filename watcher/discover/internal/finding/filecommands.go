package finding

import (
	"path/filepath"
	"slices"
	"strings"
)

// usualProducts are further names of products, which people also give to sources.
const usualProducts = `lib libs out output bin obj distribution es esm cjs umd types typings tmp temp .tmp cache reports
	test-results generated compiled .log .lcov .cov .prof .coverprofile .test .map .tgz`

// fileCommands write or delete the files that their words name.
func fileCommands() []tool {
	return []tool{
		{name: "rm,rmdir,rimraf,del-cli,del,premove", follow: followRemoval},
		{name: "mkdir,mkdirp,make-dir", follow: followMkdir},
		{name: "touch", follow: followTouch},
		{name: "cp,mv", follow: followCopy},
		{name: "shx", follow: func(t *trace, c call) { t.run(c.with(c.args[1:])) }},
	}
}

// replaces is writes for a command that may name any file. Git ignores much that is the user's, such
// as .env or a local database, so the name must also be that of a product.
func (t *trace) replaces(c call, name string) {
	refusals := t.refusals
	t.writes(c, name)
	if t.refusals > refusals || strings.HasPrefix(name, "/dev/") || t.isTemporary(name) {
		return
	}
	path := followLinks(resolve(c.dir, name))
	isPackage := strings.Contains(path, "/node_modules/") && !t.isCache(path+"/")
	isReport := mentions(filepath.Base(path), "cover junit report")
	isProduct := isReport || t.isNamedAsOneOf(toolProducts+" "+usualProducts, path)
	if isPackage || !isProduct {
		t.reportFault(c.dir, name, fault{problem: "is ignored, but may be no product"})
	}
}

func (t *trace) deletes(c call, name string) {
	if t.isTemporary(name) {
		t.reportFault(c.dir, name, fault{problem: "may be another program's"})
		return
	}
	t.replaces(c, name)
}

// namesIn returns the files that a call names. It refuses flags that are not listed, since one may name another.
func (t *trace) namesIn(c call, letters, longFlags string) []string {
	for _, word := range c.args[1:] {
		isShort := len(word) > 1 && word[0] == '-' && strings.Trim(word[1:], letters) == ""
		if strings.HasPrefix(word, "-") && !isShort && !inList(longFlags+" --", word) {
			t.refuse("%s %s is not known", c.args[0], word)
		}
	}
	if c.unset != "" {
		t.refuse("what it changes depends on $%s", c.unset)
	}
	return operands(c.args[1:], "")
}

func followRemoval(t *trace, c call) {
	for _, name := range t.namesIn(c, "rRfvdg", "--recursive --force --verbose --glob") {
		t.deletes(c, name)
	}
	t.builds = true
}

func followMkdir(t *trace, c call) {
	for _, name := range t.namesIn(c, "pv", "--parents") {
		if !t.IsFolder(resolve(c.dir, name)) {
			t.writes(c, name)
		}
	}
}

func followTouch(t *trace, c call) {
	for _, name := range t.namesIn(c, "c", "") {
		t.replaces(c, name)
	}
}

func followCopy(t *trace, c call) {
	names := t.namesIn(c, "rRfvpa", "--recursive --force")
	if len(names) < 2 {
		t.refuse("%s has no target", c.args[0])
		return
	}
	target := names[len(names)-1]
	t.replaces(c, target)
	for _, source := range slices.Delete(names, len(names)-1, len(names)) {
		if c.args[0] == "mv" {
			t.deletes(c, source)
		}
		// What the target holds under this name may be a link.
		if t.IsFolder(resolve(c.dir, target)) && !t.isTemporary(target) {
			t.writes(c, target+"/"+filepath.Base(source))
		}
	}
	t.builds = true
}
