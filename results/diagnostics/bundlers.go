package diagnostics

import "strings"

// readEsbuild reads "✘ [ERROR] message", which a blank line and the place follow.
func readEsbuild(out *output, l line) bool {
	badge, message, _ := strings.Cut(l.text, "] ")
	e := &esbuildMessage{finding: finding{outputLine: l.number}, indent: l.indent}
	if strings.HasSuffix(badge, "WARNING") {
		e.grade = warning
	}
	e.message, e.code = cutCode(message, " [", "]")
	return out.begin(e)
}

type esbuildMessage struct {
	finding
	indent int
	// placed says that later places belong to notes.
	placed bool
}

func (e *esbuildMessage) accept(l line) bool {
	if l.text != "" && l.indent > e.indent && !e.placed {
		e.placed = true
		if p, ok := wholePlace(l.text); ok {
			e.place = p
		}
	}
	return l.isUnder(e.indent)
}

func (e *esbuildMessage) findings() []finding { return []finding{e.finding} }

func readRollup(out *output, l line) bool {
	g := sure
	if l.text[0] == '(' {
		g = warning
	}
	return beginBundlerMessage(out, g, l.with(l.text[len("[!] "):]))
}

type viteReader struct {
	failed bool // vite has announced its errors
}

// readFailure reads the line that announces vite's errors. Under --watch,
// versions before 8 print none.
func (r *viteReader) readFailure(out *output, l line) bool {
	r.failed = true
	return out.begin(&bundlerMessage{jsError: out.newJSError(sure, l)})
}

var (
	rolldownCode = pattern(`^\[([A-Z]+_[A-Z_]+|[A-Z]+|builtin:[\w-]+|plugin [^\]]+)\] `)
	// bundlerHeadline matches "[plugin name] file (line:column): message".
	bundlerHeadline = pattern(`^(?:RollupError: |Error: |\[[^\]]*\] |\(plugin [^)]*\) )*(.+?) \((\d+):(\d+)\): (.*)`)
)

// readError reads an error by its own first line.
func (r *viteReader) readError(out *output, l line) bool {
	switch {
	case r.failed && (l.text[0] != '[' || rolldownCode().MatchString(l.text)):
		return beginBundlerMessage(out, sure, l)
	case l.text[0] == 'C' || hasAnyPrefix(l.text, "[vite:", "[vite]:"):
		return beginBundlerMessage(out, likely, l) // warnings carry the same tags
	}
	return false
}

// readViteFile reads the "file: place" under a message that nothing else marks as an error.
func readViteFile(out *output, l line) bool {
	n := 1
	if strings.HasPrefix(out.above(n).text, "Plugin: ") {
		n++
	}
	where := l.text[len("file: "):]
	if _, placed := wholePlace(where); !placed || n > out.unclaimedAbove() || out.above(n).text == "" {
		return false
	}
	return beginBundlerMessage(out, likely, out.above(n)) && out.open.accept(l)
}

// readBox reads the "╭─[ place ]" of rolldown. Its errors have been announced, so what is left are mostly warnings.
func readBox(out *output, l line) bool {
	headline := out.above(1)
	if out.unclaimedAbove() == 0 || headline.text == "" {
		return false
	}
	g := warning
	if strings.Contains(headline.text, "] Error: ") {
		g = sure
	}
	return beginBundlerMessage(out, g, headline) && out.open.accept(l)
}

func beginBundlerMessage(out *output, g grade, headline line) bool {
	b := &bundlerMessage{jsError: out.newJSError(g, headline)}
	b.acceptHeadline(headline)
	return out.begin(b)
}

// bundlerLines start the next message or a progress report, with no blank line before.
var bundlerLines = []string{
	"[", "(!) ", "created ", "built in ", "✓ ", "✗ ", "x Build", "Build failed", "error during",
	"transforming", "rendering ", "computing ",
}

// A bundlerMessage is one error or warning of rollup, rolldown or vite.
type bundlerMessage struct {
	jsError
	started bool
}

func (b *bundlerMessage) acceptHeadline(l line) {
	b.started = true
	b.outputLine = l.number
	var m []string
	if strings.Contains(l.text, "): ") {
		m = bundlerHeadline().FindStringSubmatch(l.text)
	}
	if m != nil && hasExtension(m[1]) {
		b.setFaultPlace(place{m[1], number(m[2]), number(m[3])})
		b.addMessageLine(m[4])
		return
	}
	if m := rolldownCode().FindStringSubmatch(l.text); m != nil {
		b.code = m[1]
		l.text = l.text[len(m[0]):]
	}
	b.read(l)
	if _, importer, ok := strings.Cut(l.text, `" from "`); ok && b.file == "" {
		b.file, _, _ = strings.Cut(importer, `"`)
	}
}

func (b *bundlerMessage) accept(l line) bool {
	switch {
	case isRunnerLine(l):
		return false
	case !b.started:
		if l.text != "" && !strings.HasPrefix(l.text, "Build failed with ") {
			b.acceptHeadline(l)
		}
	case l.text == "" || (l.indent == 0 && hasAnyPrefix(l.text, bundlerLines...)):
		return false
	case b.relevance != namedAsFault && l.indent == 0 && !b.messageEnded && isBareFile(l.text):
		b.file = l.text
		b.messageEnded = true
	default:
		b.read(l)
	}
	return true
}

func isBareFile(text string) bool {
	return hasExtension(text) && isPath(text) && !strings.Contains(text, ":")
}

func (b *bundlerMessage) findings() []finding {
	if !b.started {
		return nil
	}
	return b.jsError.findings()
}
