package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

// A testsReply has what check_build tells of tests, spelt as the contract has it.
type testsReply struct {
	text string

	Verdict, Hint          string
	Partial                bool
	ErrorCount, FixedCount int
	Diagnostics            []testFailure
	Checks                 []testsRow
	LostTests              []lostTest
	Flaky                  []string
}

type testFailure struct {
	File, Message, Test, TestID, Detail string
	Line, Count                         int
}

type testsRow struct {
	Name, Verdict, Reason, Fix string
	Remembered, Unfinished     bool
	Tests                      testCounts
	Running                    []string
}

type testCounts struct{ Passed, Failed, Skipped int }

type lostTest struct{ TestID, Was, Now string }

// A testsQuestion holds the arguments of check_build.
type testsQuestion struct {
	Tests     []string `json:"tests,omitempty"`
	Quick     bool     `json:"quick,omitempty"`
	Rerun     bool     `json:"rerun,omitempty"`
	TimeoutMs int      `json:"timeoutMs"`
}

var everyTest = testsQuestion{}

func onlyTests(values ...string) testsQuestion { return testsQuestion{Tests: values} }

// askTests waits for a verdict, unless the question has a time limit.
func (a *agent) askTests(question testsQuestion) testsReply {
	a.Helper()
	if question.TimeoutMs == 0 {
		question.TimeoutMs = 80_000
	}
	object := must(json.Marshal(question))
	text := a.call("check_build", "%s", object[1:len(object)-1]).text
	r := decode[testsReply](a, text)
	r.text = text
	return r
}

// expectTests takes a verdict as outcome spells it.
func (a *agent) expectTests(want string, question testsQuestion) testsReply {
	a.Helper()
	r := a.askTests(question)
	if r.outcome() != want {
		output := a.call("debug_get_live_output", `"tailChars":1500`).Output
		a.Fatalf("%+v: want %s, got %s\nafter:\n%s", question, want, r.text, output)
	}
	return r
}

// outcome is the verdict, or "partial" for a partial pass.
func (r testsReply) outcome() string {
	if r.Verdict == "passed" && r.Partial {
		return "partial"
	}
	return r.Verdict
}

// row returns the row of a check, which is empty if there is none.
func (r testsReply) row(name string) testsRow {
	for _, row := range r.Checks {
		if row.Name == name {
			return row
		}
	}
	return testsRow{}
}

func (r testsReply) failedIDs() []string {
	var ids []string
	for _, failure := range r.Diagnostics {
		ids = append(ids, failure.TestID)
	}
	return ids
}

func sameAs[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	difference := cmp.Diff(want, got, cmpopts.EquateEmpty())
	if difference != "" {
		t.Errorf("%s (-want +got):\n%s", what, difference)
	}
}

// testsProject has one check, named test, and the test runners on its PATH.
func testsProject(t testing.TB, command string, files ...string) *project {
	runners := checkout + "/.tools/runners/bin"
	need(t, runners+"/pytest", "vitest", "jest", "mocha")
	p := sharedProject(t, files...)
	p.env = append(p.env, "PATH="+os.Getenv("PATH")+":"+runners, "PYTHONDONTWRITEBYTECODE=1")
	p.write(projectFile, fmt.Sprintf("[checks.test]\nrun = %q\n", command))
	p.write(".gitignore", "node_modules\n.cache\n.pytest_cache\n.tested\n")
	p.sh("git init -q")
	return p
}

func (p *project) addToProjectFile(lines string) { p.write(projectFile, p.read(projectFile)+lines) }

func (p *project) commit() {
	p.sh(commitAll)
	pastTheClocks()
}

// notesTests is a conftest.py that notes each test's name outside the project.
const notesTests = `import os
import pytest

@pytest.fixture(autouse=True)
def note(request: pytest.FixtureRequest) -> None:
    with open(os.environ["E2E"] + "/ran", "a") as ran:
        print(request.node.name, file=ran)
`

// pytestProject notes the tests that run, for testsRun.
func pytestProject(t testing.TB, files ...string) *project {
	p := testsProject(t, "pytest", files...)
	p.write("conftest.py", notesTests)
	return p
}

// testsRun returns the names that were noted since its last call.
func (p *project) testsRun() []string {
	names, _ := os.ReadFile(p.outside + "/ran")
	p.write("../ran", "")
	return strings.Fields(string(names))
}

// pytestCase returns a test whose body is one line.
func pytestCase(name, body string) string {
	return fmt.Sprintf("def %s() -> None:\n    %s\n", name, body)
}

// These tests wait at a gate.
const (
	heldPytest = `import os

def test_held() -> None:
    with open(os.environ["E2E"] + "/arrivals", "w") as arrivals:
        arrivals.write("\n")
    with open(os.environ["E2E"] + "/releases") as releases:
        releases.readline()
`
	heldGoTest = `package held

import (
	"os"
	"testing"
)

func TestHeld(t *testing.T) {
	os.WriteFile(os.Getenv("E2E")+"/arrivals", []byte("\n"), 0)
	releases, _ := os.Open(os.Getenv("E2E") + "/releases")
	releases.Read(make([]byte, 1))
}
`
)
