package shims

import (
	_ "embed"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// gradleScript does what --tests does for every task of tests. The flag itself is refused after "check" or "build".
//
//go:embed select.gradle
var gradleScript []byte

// steerGradle chooses tests with an init script, and reads the reports of the tasks that ran.
func steerGradle(c *call) (int, error) {
	reports := junitReports{folder: c.dir, output: "build", patterns: []string{"test-results/*/TEST-*.xml"}}
	if hasOption(c.args, "--version", "-v", "--stop", "--status", "--continuous", "-t", "--dry-run", "-m") {
		return 0, errPlain
	}
	// The project's own --tests would win over ours.
	if !c.plan.IsSubset() || hasOption(c.args, "--tests") {
		return reports.run(c, "gradle", c.args, false)
	}
	tests, isKnown := chooseJunitTests(c.plan)
	if !isKnown {
		return reports.run(c, "gradle", c.args, false)
	}
	script, err := writeGradleScript(c.folder, tests)
	if err != nil {
		return reports.run(c, "gradle", c.args, false)
	}
	return reports.run(c, "gradle", slices.Concat([]string{"--init-script", script}, c.args), true)
}

// writeGradleScript puts the patterns in a file beside the script, so that none of them is ever code.
func writeGradleScript(folder string, tests []junitTest) (string, error) {
	// With no pattern every test would run.
	patterns := []string{"no.such.Class"}
	for _, test := range tests {
		if test.method == "" {
			patterns = append(patterns, test.class, test.class+"$*")
		} else {
			patterns = append(patterns, test.class+"."+test.method)
		}
	}
	script := filepath.Join(folder, fmt.Sprintf("select-%d.gradle", os.Getpid()))
	err := os.WriteFile(script+".tests", []byte(strings.Join(patterns, "\n")), 0o600)
	if err != nil {
		return "", err
	}
	return script, os.WriteFile(script, gradleScript, 0o600)
}
