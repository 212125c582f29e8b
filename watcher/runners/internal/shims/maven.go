package shims

import (
	"slices"
	"strings"
)

// steerMaven chooses tests with -Dtest, and reads the reports of surefire and failsafe.
func steerMaven(c *call) (int, error) {
	runsTests := slices.ContainsFunc(c.args, func(arg string) bool {
		return slices.Contains(strings.Fields(`test package integration-test verify install surefire:test`), arg)
	})
	if !runsTests {
		return 0, errPlain
	}
	reports := junitReports{
		folder:   c.dir,
		output:   "target",
		patterns: []string{"surefire-reports/TEST-*.xml", "failsafe-reports/TEST-*.xml"},
	}
	// Ours would take the place of the project's own -Dtest, and so run what that leaves out.
	if !c.plan.IsSubset() || hasOption(c.args, "-Dtest") {
		return reports.run(c, "mvn", c.args, false)
	}
	tests, isKnown := chooseJunitTests(c.plan)
	selection := mavenSelection(tests)
	if !isKnown || len(selection) > maxArgument {
		return reports.run(c, "mvn", c.args, false)
	}
	if len(tests) == 0 {
		c.begin("mvn")
		return 0, nil
	}
	// Most modules of a build have none of the chosen tests. The second name is that of surefire 2.
	args := append(slices.Clone(c.args),
		"-Dtest="+selection, "-Dsurefire.failIfNoSpecifiedTests=false", "-DfailIfNoTests=false", "-DskipITs")
	return reports.run(c, "mvn", args, true)
}

func mavenSelection(tests []junitTest) string {
	var patterns []string
	for _, test := range tests {
		if test.method == "" {
			patterns = append(patterns, test.class, test.class+"$*")
		} else {
			// JUnit 4 adds a case's parameters to the method's name.
			patterns = append(patterns, test.class+"#"+test.method+"+"+test.method+"[*]")
		}
	}
	return strings.Join(patterns, ",")
}
