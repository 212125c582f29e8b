package diagnostics

import (
	"path"
	"strings"
)

type programKind int

const (
	compiler programKind = iota + 1
	linker
	makeProgram
	shell
)

// programs put their own name before a message that has no place.
var programs = map[string]programKind{
	"cc": compiler, "c++": compiler, "gcc": compiler, "g++": compiler, "cc1": compiler, "cc1plus": compiler,
	"clang": compiler, "clang++": compiler, "mypy": compiler, "MSBUILD": compiler, "CSC": compiler, "LINK": compiler,
	"ld": linker, "ld.bfd": linker, "ld.gold": linker, "ld.lld": linker, "lld": linker, "mold": linker,
	"make": makeProgram, "gmake": makeProgram,
	"sh": shell, "bash": shell, "dash": shell, "zsh": shell,
}

// kindOfProgram looks a name up in programs, ignoring a folder, a target triple, a version and make's depth, as in
// /usr/bin/arm-none-eabi-gcc-13 or make[2].
func kindOfProgram(name string) programKind {
	if strings.HasSuffix(name, "]") {
		name, _, _ = strings.Cut(name, "[")
	}
	name = path.Base(name)
	if i := strings.LastIndexByte(name, '-'); i > 0 && i+1 < len(name) && isDigit(name[i+1]) {
		name = name[:i]
	}
	return programs[name[strings.LastIndexByte(name, '-')+1:]]
}

// readProgramMessage reads "head: text", where head holds no line number.
func readProgramMessage(out *output, l line, head, text string) bool {
	if isDigit(head[0]) && !hasExtension(head) { // quoted source, behind its line number
		return false
	}
	if strings.HasPrefix(head, "error") || strings.HasPrefix(head, "warning TS") {
		return readBareError(out, l)
	}
	head = strings.TrimSuffix(head, " ") // as MSBuild prints it
	found := finding{message: text, outputLine: l.number}
	switch kind := kindOfProgram(head); {
	case kind == linker:
		return readLinker(out, l, text)
	case kind == makeProgram && strings.HasPrefix(text, "*** No "):
		found.message = strings.TrimPrefix(text, "*** ")
		return out.add(found)
	case (kind == makeProgram || kind == shell) && containsAny(text, "not found", "No such file", "Permission denied"):
		found.grade = lastResort
		found.message = l.text
		return out.add(found)
	case kind == compiler || (hasExtension(head) && isPath(head)):
		found, ok := cutSeverity(text)
		if !ok || found.grade == noteOnly {
			return false
		}
		found.outputLine = l.number
		if kind != compiler {
			found.file = head
		}
		switch {
		case strings.HasPrefix(found.message, "linker command failed"):
			found.grade = lastResort
			out.found.failed = true
		case kind != compiler && found.grade == sure:
			found.grade = likely
		}
		return out.add(found)
	}
	return false
}

// readBareError reads "error: message". It leaves the line unclaimed, since
// rustc puts the place on the next.
func readBareError(out *output, l line) bool {
	found, ok := cutSeverity(l.text)
	if !ok {
		return false
	}
	found.outputLine = l.number
	if strings.HasPrefix(found.code, "TS") {
		return beginDetail(out, found, l)
	}
	if !isFailureSummary(l) && !isRunnerVerdict(l.text) {
		found.grade = lastResort
		out.add(found)
	}
	return false
}

func readLinker(out *output, l line, text string) bool {
	if readLinkError(out, l, text) || containsAny(text, ": in function ", "more undefined references") {
		return true
	}
	found, ok := cutSeverity(text)
	switch {
	case ok && found.grade == noteOnly:
		return true
	case ok:
	case strings.Contains(text, "warning: "):
		found = finding{grade: warning, message: text}
	case hasAnyPrefix(text, "cannot ", "library "):
		found = finding{message: text}
	default:
		found = finding{grade: lastResort, message: text}
	}
	found.outputLine = l.number
	return out.add(found)
}

// readLinkError reads "[object:]source:line: undefined reference", where a
// section and offset may stand for the line.
func readLinkError(out *output, l line, text string) bool {
	start := max(strings.Index(text, ": undefined reference to "), strings.Index(text, ": multiple definition of "))
	if start < 0 {
		return false
	}
	where := text[:start]
	if _, source, ok := strings.Cut(where, ".o:"); ok && !strings.HasPrefix(source, "(") {
		where = source
	}
	p, _, ok := cutPlace(where)
	if !ok {
		p.file, _, _ = strings.Cut(where, ":")
	}
	if !isPath(p.file) || strings.HasPrefix(p.file, "(") {
		p = place{}
	}
	return out.add(finding{place: p, message: text[start+len(": "):], outputLine: l.number})
}

// readLinkerNote reads the linker's output as rustc quotes it.
func readLinkerNote(out *output, l line) bool {
	program, text, _ := strings.Cut(l.text[len("= note: "):], ": ")
	return kindOfProgram(program) == linker && readLinker(out, l, text)
}

func readAppleLinker(out *output, l line) bool {
	symbol, ok := strings.CutSuffix(l.text, ", referenced from:")
	return ok && out.add(finding{message: "undefined symbol " + symbol, outputLine: l.number})
}

// isRunnerLine reports whether l comes from the program that ran the tool, such as make or npm. Such a line ends a
// message that has no closing line of its own.
func isRunnerLine(l line) bool {
	return l.indent == 0 && hasAnyPrefix(l.text,
		"@@build:", "[Command ", "[Running", "[Finished ", "make: ", "make[", "npm ", "exit status ")
}

// runnerVerdicts are how programs that run others say that one failed, which explains nothing.
var runnerVerdicts = []string{
	"error: script ", "error: Recipe ", "error: recipe ", "error: test run failed", "error: process didn't exit",
	"error Command failed", "ELIFECYCLE", "ERR_PNPM_RECURSIVE", "ERROR  run failed", "ERROR: command finished",
	"task: Failed to run", "ninja: build stopped", "gmake", "FAILURE: Build failed",
}

func isRunnerVerdict(text string) bool {
	return hasAnyPrefix(strings.TrimLeft(text, "\u2009["), runnerVerdicts...)
}
