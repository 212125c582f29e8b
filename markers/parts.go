package markers

// maxParts bounds the failing parts that are remembered; any one of them fails a build.
const maxParts = 256

// parts follows a tool that builds several bundles and reports only those that an
// edit touched, so that one's success cannot hide another's failure.
type parts struct {
	current   string
	failing   map[string]bool
	failedNow bool // in the open build
	// unnamed counts the open build's reports that name no part, and most the highest such count.
	unnamed, most int
}

func (p *parts) read(t *tool, text []byte) {
	found := t.find(part, text, nil)
	switch {
	case found == nil:
		return
	case found.role&starts != 0 && found.role&continues == 0:
		*p = parts{} // a new configuration may have other parts
	}
	if name := found.group("part", text); name != "" {
		p.current = name
		delete(p.failing, name)
	} else if found.role&joins != 0 {
		p.unnamed++
		p.most = max(p.most, p.unnamed)
	}
	if found.role&fails != 0 && p.current != "" && len(p.failing) < maxParts {
		if p.failing == nil {
			p.failing = map[string]bool{}
		}
		p.failing[p.current], p.failedNow = true, true
	}
}

// verdict is what the failing parts add to a build whose own end said this.
func (p *parts) verdict(said role) role {
	switch {
	case len(p.failing) > 0 && !p.failedNow && said&fails == 0:
		return fails | partial
	case p.unnamed < p.most:
		return partial
	}
	return 0
}
