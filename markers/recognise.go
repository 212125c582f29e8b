package markers

// recogniser holds which tool the output comes from.
type recogniser struct {
	tool *tool // nil until one is recognised
	// settled is false while only a line of a one-off run suggests the tool.
	settled       bool
	rival         string
	plain, colour *filter
}

// Preset returns the preset in use, or nil while none is recognised.
func (c *Cutter) Preset() *Preset {
	if c.tool == nil {
		return nil
	}
	return c.tool.Preset
}

// Rival names a second watcher that prints to the same terminal, whose builds
// are not followed. It is empty when there is none.
func (c *Cutter) Rival() string { return c.rival }

// Awaited shows the marker that has to come next.
func (c *Cutter) Awaited() string {
	switch {
	case c.tool == nil:
		return DefaultStart
	case c.open || c.tool.StartsSilently(!c.begun):
		return c.tool.describe(ends)
	}
	return c.tool.describe(starts)
}

// use follows a tool from now on, while still looking for lines that name others.
func (b *boundaries) use(current *tool) {
	b.tool = current
	var plain, colour []*rule
	for _, t := range b.rules.tools {
		var wanted role
		switch {
		case t == current:
			wanted = ^(passes | fails | doubts | partial | complete | coloured)
		case !b.settled:
			wanted = names | suggests
		case !current.wraps:
			wanted = names
		}
		for _, r := range t.rules {
			switch {
			case r.role&wanted == 0:
			case r.role&coloured != 0:
				colour = append(colour, r)
			default:
				plain = append(plain, r)
			}
		}
	}
	b.plain, b.colour = newFilter(plain), newFilter(colour)
}

func (b *boundaries) mayMatch(text, raw []byte) bool {
	return b.plain.matches(text) || b.colour.matches(raw)
}

// toolFor says which tool to read a line as, and whether the line settles that.
// The outermost tool prints first, so the first to be named stays.
func (b *boundaries) toolFor(text, raw []byte) (found *tool, settled bool) {
	if b.settled {
		return b.tool, true
	}
	if named := b.firstWith(names, text, raw); named != nil {
		return named, true
	}
	if !b.open {
		if suggested := b.firstWith(suggests, text, raw); suggested != nil {
			return suggested, false
		}
	}
	return b.tool, false
}

func (b *boundaries) firstWith(wanted role, text, raw []byte) *tool {
	for _, t := range b.rules.tools {
		if t.find(wanted, text, raw) != nil {
			return t
		}
	}
	return nil
}

// recognise learns what it can from a line, and reports whether a tool is known.
func (b *boundaries) recognise(text, raw []byte) bool {
	found, settled := b.toolFor(text, raw)
	switch {
	case found != b.tool:
		if b.tool != nil && b.tool.Name != found.Name {
			b.deliver()
			b.parts = parts{}
		}
		b.span.Preset, b.span.tool = found.Preset, found
		fallthrough
	case settled != b.settled:
		b.settled = settled
		b.use(found)
	case settled && b.rival == "" && !found.wraps:
		if named := b.firstWith(names, text, raw); named != nil && named.Name != found.Name {
			b.rival = named.Name
		}
	}
	return found != nil
}
