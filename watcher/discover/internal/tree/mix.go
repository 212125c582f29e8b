package tree

import "regexp"

// MixProject returns mix.exs without its lines of comment, in which `mix new` shows sample dependencies.
func (p *Project) MixProject(dir string) string {
	return regexp.MustCompile(`(?m)^\s*#.*`).ReplaceAllString(p.Text(dir, "mix.exs"), "")
}
