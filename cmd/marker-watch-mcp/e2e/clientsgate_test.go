//go:build clients

package e2e

import (
	"strings"
	"testing"
)

func (s scene) gateScenes() map[string]func(*testing.T) {
	scenes := map[string]func(*testing.T){
		"kinds":   s.toldOfTwoKindsAtOneStop,
		"shell":   s.toldOfAnEditThroughTheShell,
		"skipped": s.sentBackForASkippedTest,
		"resumed": s.leavesAnOldErrorAfterResuming,
		"missing": s.worksWithoutTheProgram,
	}
	if s.client.name == "claude" {
		scenes["later"] = s.wokenByASlowCheck
	}
	return scenes
}

const addsTest = "const test = require('node:test');\ntest('adds', () => {\nif (require('./sum.json') !== 2) throw new Error('wrong-sum');\n});\n"

func (s scene) projectWithATest(t *testing.T) *project {
	p := s.newProject(t)
	p.write("sum.test.js", addsTest)
	p.write("sum.json", "2\n")
	p.addToProjectFile("[checks.test]\nrun = 'node --test'\n")
	p.commit()
	return p
}

func (s scene) toldOfTwoKindsAtOneStop(t *testing.T) {
	p := s.projectWithATest(t)
	d := s.play(p,
		s.client.command("echo BAD own >lib/new.txt; echo 3 >sum.json"), turn{},
		s.client.command("echo >lib/new.txt"), turn{},
		s.client.command("echo 2 >sum.json"), turn{})
	equal(t, "the first stop names the lint error", d.heard(1, "found-own"), true)
	equal(t, "the first stop names the test", d.heard(1, "wrong-sum"), true)
	equal(t, "the second names the lint error", d.heard(3, "found-own"), false)
	equal(t, "the second names the test", d.heard(3, "wrong-sum"), true)
	equal(t, "requests", len(d.requests), 6)
}

func (s scene) toldOfAnEditThroughTheShell(t *testing.T) {
	p := s.newProject(t)
	d := s.play(p, s.client.command("true"), s.client.command("echo BAD own >lib/new.txt; exit 1"), s.client.command("true"))
	equal(t, "told after a command that changed nothing", d.heard(0, "found-") || d.heard(2, "found-"), false)
	equal(t, "told after one that edited and failed", d.heard(1, "found-own"), true)
}

func (s scene) sentBackForASkippedTest(t *testing.T) {
	p := s.projectWithATest(t)
	d := s.play(p,
		s.client.command("echo 3 >sum.json"), turn{},
		s.client.command("sed -i s/^test/test.skip/ sum.test.js"), turn{}, turn{})
	equal(t, "sent back for the failure", d.heard(1, "wrong-sum"), true)
	equal(t, "sent back for skipping it", d.heard(3, "was failed, now skipped"), true)
	equal(t, "requests", len(d.requests), 5)
}

func (s scene) leavesAnOldErrorAfterResuming(t *testing.T) {
	p := s.newProject(t)
	p.write("lib/old.txt", "BAD old\nBAD uncommitted\n")
	pastTheClocks()
	s.play(p, s.client.create(p.path("lib/new.txt"), "BAD own"), turn{}, turn{})
	s.client.line = s.client.resume
	d := s.play(p, toolTurn(s.client.checkTool, "{}"), s.client.command("echo harmless >lib/new.txt"), turn{})
	contains(t, d.requests[0], "found-own")
	contains(t, strings.Join(captures(`introducedCount[\\": ]+(\d+)`, d.requests[1]), " "), "1")
	equal(t, "requests", len(d.requests), 3)
}

func (s scene) worksWithoutTheProgram(t *testing.T) {
	p := s.newProject(t)
	s.client.lacksProgram = true
	m := &model{}
	m.main.turns = []turn{s.client.create(p.path("lib/new.txt"), "BAD own"), s.client.command("echo ran >lib/shell.txt")}
	s.client.converse(p, m)
	equal(t, "the files", p.read("lib/new.txt")+p.read("lib/shell.txt"), "BAD own\nran\n")
	equal(t, "requests", len(m.main.requests), 3)
	equal(t, "a daemon runs", p.run("status").code, 2)
}

func (s scene) wokenByASlowCheck(t *testing.T) {
	p := s.newProject(t)
	p.write("check.sh", "[ -e lib/new.txt ] && sleep 4\n"+findsBad)
	p.commit()
	read := s.client.read(p.path("src/a.txt"))
	d := s.play(p, s.client.create(p.path("lib/new.txt"), "BAD own"), s.client.command("sleep 8"), read, read)
	equal(t, "told at once", d.heard(0, "found-own"), false)
	equal(t, "told before the stop", d.heard(1, "found-own") || d.heard(2, "found-own"), true)
}
