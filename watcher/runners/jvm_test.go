package runners

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// Maven and Gradle take many seconds to start, so a script stands in for each. It prints its arguments, and leaves
// the report that the real tool left for testdata/java.
func TestMavenAndGradle(t *testing.T) {
	t.Parallel()
	const cart = "src/test/java/shop/CartTest.java"
	for _, c := range []struct{ runner, script, report, folder, selection string }{
		{"mvn", "mvnw", "maven.xml", "target/surefire-reports", "-Dtest=shop.CartTest#addsTax+addsTax[*],shop.PriceTest,shop.PriceTest$* "},
		{"gradle", "gradlew", "gradle.xml", "build/test-results/test", "\nshop.CartTest.addsTax\nshop.PriceTest\nshop.PriceTest$*"},
	} {
		t.Run(c.runner, func(t *testing.T) {
			p := newProject(t, "java")
			p.write(c.script, "#!/bin/sh\necho \"$@\"\n[ \"$1\" = --init-script ] && cat \"$2.tests\"\n"+
				"cp "+c.report+" "+c.folder+"/TEST-shop.CartTest.xml\nexit 1\n")
			p.write(c.folder+"/TEST-shop.OldTest.xml", `<testsuite><testcase name="old" classname="shop.OldTest"/></testsuite>`)
			command := "./" + c.script + " test"

			got := p.run(command, Request{})
			want := map[string]Outcome{cart + "::addsTax": Failed, cart + "::addsTaxTwice": Passed, cart + "::ships": Skipped}
			expect(t, "outcomes", got.Outcomes(), want)
			expect(t, "runners", got.Runners, []string{c.runner})
			expect(t, "exit code", got.exitCode, 1)
			expect(t, "arguments of a whole run", got.output, "test\n")
			failure := onlyFailure(t, got.Report)
			expect(t, "failure", told{failure.ID, failure.File, failure.Line}, told{cart + "::addsTax", cart, 12})
			expectIn(t, "message", failure.Message, "expected:<2> but was:<1>")

			got = p.run(command, Request{Only: []string{failure.ID, cart + "::*,!x", "src/test/java/shop/PriceTest.java"}})
			expectIn(t, "selection", got.output, c.selection)
			expect(t, "a pattern reached the tool", strings.Contains(got.output, "!x"), false)

			whole := string(must(os.ReadFile(filepath.Join(p.root, c.report))))
			p.write(c.report, whole[:len(whole)/2])
			expect(t, "complete with half a report", p.run(command, Request{}).Complete, false)
		})
	}
}
