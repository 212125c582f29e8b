package follow

import (
	"slices"
	"strings"

	"marker-watch-mcp/watcher/discover/internal/shell"
)

// assign sets a variable, unless its name asks tests to rewrite what they expect.
func (f *follower) assign(c *shell.Call, variable string) {
	name, value, _ := strings.Cut(variable, "=")
	if shell.AsksToRewrite(name) && shell.IsTurnedOn(value) {
		f.refuse("%s can make it rewrite files", name)
		return
	}
	c.Env = c.Env.With(variable)
}

// export gives a call the variables that its runner exports.
func (f *follower) export(c shell.Call, variables []string) shell.Call {
	for _, variable := range variables {
		name, value, _ := strings.Cut(variable, "=")
		// The earlier value goes even if this one is refused.
		c.Env = c.Env.Without(name)
		f.assign(&c, variable)
		if !shell.SaysWhatIsChecked(name, value) {
			c.Incidental = append(slices.Clip(c.Incidental), variable)
		}
	}
	return c
}

// loadVariables gives a call those of a file such as .env. They are the user's own, so it stays in its entry.
func (f *follower) loadVariables(c *shell.Call, name string) {
	for line := range strings.Lines(f.Text(shell.Resolve(c.Dir, name), "")) {
		key, value, assigns := strings.Cut(strings.TrimPrefix(strings.TrimSpace(line), "export "), "=")
		if !assigns || strings.HasPrefix(key, "#") {
			continue
		}
		variable := strings.TrimSpace(key) + "=" + strings.Trim(value, ` "'`)
		f.assign(c, variable)
		c.Incidental = append(slices.Clip(c.Incidental), variable)
		c.NeedsRunner = true
	}
}
