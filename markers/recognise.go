package markers

// recogniser holds which tool the output comes from.
type recogniser struct {
	tool *tool // nil until one is recognised
	// certain is false while the tool is known only from a hintsAtTool line.
	certain                   bool
	rival                     string
	plainFilter, colourFilter *filter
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
	case c.open || c.tool.StartsSilently(!c.anyBegun):
		return c.tool.describe(ends)
	}
	return c.tool.describe(starts)
}

// use makes a tool the current one. The filters still let through the lines that identify other tools.
func (b *boundaries) use(current *tool) {
	b.tool = current
	var plain, colour []*rule
	for _, t := range b.rules.tools {
		var wanted role
		switch {
		case t == current:
			wanted = ^(passes | fails | cancelled | partial | complete | coloured)
		case !b.certain:
			wanted = identifiesTool | hintsAtTool
		case !current.runsOtherTools:
			wanted = identifiesTool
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
	b.plainFilter = newFilter(plain)
	b.colourFilter = newFilter(colour)
}

func (b *boundaries) mayMatch(text, raw []byte) bool {
	return b.plainFilter.matches(text) || b.colourFilter.matches(raw)
}

// toolFor returns the tool to read a line as, and whether that choice is now certain. The outermost tool prints
// first, so the first to be identified stays: tsc under nodemon is read as nodemon.
func (b *boundaries) toolFor(text, raw []byte) (found *tool, certain bool) {
	if b.certain {
		return b.tool, true
	}
	if named := b.firstWith(identifiesTool, text, raw); named != nil {
		return named, true
	}
	if !b.open {
		if suggested := b.firstWith(hintsAtTool, text, raw); suggested != nil {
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

// recognise updates the current tool, or notes a rival, from one line. It reports whether a tool is known.
func (b *boundaries) recognise(text, raw []byte) bool {
	found, certain := b.toolFor(text, raw)
	switch {
	case found != b.tool:
		if b.tool != nil && b.tool.Name != found.Name {
			b.finishBuild()
			b.bundles = bundles{}
		}
		b.span.Preset = found.Preset
		b.span.tool = found
		fallthrough
	case certain != b.certain:
		b.certain = certain
		b.use(found)
	case certain && b.rival == "" && !found.runsOtherTools:
		if named := b.firstWith(identifiesTool, text, raw); named != nil && named.Name != found.Name {
			b.rival = named.Name
		}
	}
	return found != nil
}
