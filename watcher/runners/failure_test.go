package runners

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"marker-watch-mcp/watcher/runners/internal/wire"
)

func TestEachFailureOfASuiteInsideATestIsOne(t *testing.T) {
	root := t.TempDir()
	if err := os.WriteFile(filepath.Join(root, "cart_test.go"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	recorded := string(must(os.ReadFile("../../results/diagnostics/testdata/ginkgo.txt")))
	printed, _, _ := strings.Cut(strings.ReplaceAll(recorded, "/project", root), "--- FAIL")
	const id = "suite_test.go::TestShop"
	failures := failuresOf(wire.Event{Detail: printed}, id, newPlaces(root))
	var details []string
	for i := range failures {
		details = append(details, failures[i].Detail)
		failures[i].Detail = ""
	}
	spec := func(name string, line int, message string) Failure {
		return Failure{ID: id, Test: name, TestFile: "suite_test.go", File: "cart_test.go", Line: line, Message: message}
	}
	expect(t, "failures", failures, []Failure{
		spec("Cart adds prices", 17, "Expected <int>: 3 to equal <int>: 4"),
		spec("Cart names its owner", 25, "Expected <string>: Ada to equal <string>: Grace"),
		spec("Cart counts", 29, "Test Panicked assignment to entry in nil map"),
		spec("Cart when full refuses", 32, "no room"),
	})
	expectIn(t, "the second detail", details[1], "looking up the owner", "<string>: Grace")
	expect(t, "details", strings.Join(details, "\n"), strings.TrimSpace(printed))
}

func TestALoggedPlaceIsNoFailureOfASuite(t *testing.T) {
	const printed = "server.go:12: listening"
	failures := failuresOf(wire.Event{Detail: printed}, "a_test.go::TestA", newPlaces(t.TempDir()))
	expect(t, "failures", failures, []Failure{{
		ID: "a_test.go::TestA", Test: "TestA", TestFile: "a_test.go", File: "a_test.go", Message: NoMessage, Detail: printed,
	}})
}
