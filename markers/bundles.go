package markers

// maxFailingBundles bounds the failing bundles that are remembered. One is enough to fail a build.
const maxFailingBundles = 256

// bundles remembers which bundles still fail. webpack and rollup report only the bundles that an edit touched, so
// without this one bundle's success would hide another's failure.
type bundles struct {
	current   string
	failing   map[string]bool
	failedNow bool // in the open build
	// unnamed counts the open build's reports that name no bundle, and mostUnnamed is the highest count of any
	// build. A build with fewer reports than that left a bundle out.
	unnamed, mostUnnamed int
}

func (b *bundles) read(t *tool, text []byte) {
	found := t.find(namesBundle, text, nil)
	switch {
	case found == nil:
		return
	case found.role&starts != 0 && found.role&continues == 0:
		*b = bundles{} // a new configuration may have other bundles
	}
	if name := found.group("part", text); name != "" {
		b.current = name
		delete(b.failing, name)
	} else if found.role&blankContinues != 0 {
		b.unnamed++
		b.mostUnnamed = max(b.mostUnnamed, b.unnamed)
	}
	if found.role&fails != 0 && b.current != "" && len(b.failing) < maxFailingBundles {
		if b.failing == nil {
			b.failing = map[string]bool{}
		}
		b.failing[b.current] = true
		b.failedNow = true
	}
}

// extraRoles returns what earlier builds add to the roles of this build's end line.
func (b *bundles) extraRoles(said role) role {
	switch {
	case len(b.failing) > 0 && !b.failedNow && said&fails == 0:
		return fails | partial
	case b.unnamed < b.mostUnnamed:
		return partial
	}
	return 0
}
