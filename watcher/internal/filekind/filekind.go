// Package filekind tells source code, configuration and generated files apart.
package filekind

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

var (
	typeScript = []string{".ts", ".tsx", ".mts", ".cts", ".vue", ".svelte"}
	javaScript = []string{".js", ".jsx", ".mjs", ".cjs"}
	otherCode  = strings.Fields(`.go .rs .py .pyi .pyx .c .h .cc .cpp .cxx .hh .hpp .m .mm .java .kt .kts .scala .cs .fs
		.swift .rb .php .ex .exs .erl .hs .ml .dart .zig .lua .pl .pm .sh .proto .astro .y .l .s .asm .sql .graphql`)
	// secondCached are the sources whose interpreter reuses a compiled copy if the size and the second are the same.
	secondCached = []string{".py", ".rb", ".php"}

	outputNames = strings.Fields(`dist build _build out target obj coverage htmlcov zig-out
		coverage.out cover.out nohup.out`)
	configuration = []string{
		"*.config.*", "*.workspace.*", "package.json", "tsconfig*.json", "jsconfig*.json", "pyrightconfig.json", "*.toml",
		".*rc", ".*rc.*", ".env*", "pnpm-workspace.yaml", "go.mod", "go.work", "setup.cfg", "*.ini",
	}
	// LockFiles are globs for the files that say which packages are installed.
	LockFiles = []string{"*.lock", "*.lockb", "*-lock.*", "npm-shrinkwrap.json", ".pnp.*", "go.sum"}
)

func hasExtension(path string, extensions []string) bool {
	return slices.Contains(extensions, strings.ToLower(filepath.Ext(path)))
}

// IsTypeScript reports whether a file is one that a tsconfig's include takes.
func IsTypeScript(path string) bool { return hasExtension(path, typeScript) }

// IsJavaScript reports whether a file is plain JavaScript.
func IsJavaScript(path string) bool { return hasExtension(path, javaScript) }

// IsCode reports whether a file is in a programming language.
func IsCode(path string) bool {
	return IsTypeScript(path) || IsJavaScript(path) || hasExtension(path, otherCode)
}

// IsSource is IsCode, less what compilers commonly emit: JavaScript and its declarations.
func IsSource(path string) bool {
	return IsCode(path) && !IsJavaScript(path) && !strings.Contains(filepath.Base(path), ".d.")
}

// IsCachedBySecond reports whether two versions of a file within one second can be taken for each other.
func IsCachedBySecond(path string) bool { return hasExtension(path, secondCached) }

// IsConfiguration reports whether a file sets up tools or pins packages.
func IsConfiguration(path string) bool {
	return Matches(configuration, filepath.Base(path)) || IsLockFile(path)
}

// IsLockFile reports whether a file pins packages.
func IsLockFile(path string) bool { return Matches(LockFiles, filepath.Base(path)) }

// IsEnv reports whether a file holds environment variables, as .env and .env.local do.
func IsEnv(path string) bool { return strings.HasPrefix(filepath.Base(path), ".env") }

// IsAgentFolder reports whether a folder's name is one in which an agent or an editor keeps its settings.
func IsAgentFolder(name string) bool {
	return slices.Contains([]string{".idea", ".vscode", ".claude", ".codex", ".cursor", ".gemini"}, name)
}

// IsNamedLikeOutput reports whether a name is one that builds commonly give to their folder or their report.
func IsNamedLikeOutput(name string) bool {
	return slices.Contains(outputNames, name) || strings.HasSuffix(name, ".log")
}

// StemOfTypeScript returns a TypeScript source's name without its ending, or for any other file "".
func StemOfTypeScript(path string) string {
	if !IsTypeScript(path) || !IsSource(path) {
		return ""
	}
	return strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
}

// StemOfEmitted returns a file's name without its ending, if that is one which tsc emits.
func StemOfEmitted(path string) (stem string, isEmitted bool) {
	name := strings.TrimSuffix(filepath.Base(path), ".map")
	for _, ending := range slices.Concat(javaScript, []string{".d.ts", ".d.mts", ".d.cts"}) {
		if stem, found := strings.CutSuffix(name, ending); found {
			return stem, stem != ""
		}
	}
	return "", false
}

// Matches reports whether any of the globs matches a file's name.
func Matches(globs []string, name string) bool {
	return slices.ContainsFunc(globs, func(glob string) bool {
		if suffix, plain := strings.CutPrefix(glob, "*"); plain && !strings.ContainsAny(suffix, `*?[\`) {
			return strings.HasSuffix(name, suffix)
		}
		matched, _ := filepath.Match(glob, name)
		return matched
	})
}

// IsProse reports whether a file is one that people read and no build does.
func IsProse(path string) bool {
	stem, extension, _ := strings.Cut(strings.ToUpper(filepath.Base(path)), ".")
	folder := strings.ToLower(filepath.Dir(path))
	mayBeTestData := strings.Contains(folder, "test") || strings.Contains(folder, "fixture")
	if folder != "." && (extension != "MD" || mayBeTestData) {
		return false
	}
	names := []string{"README", "CHANGELOG", "LICENSE", "CONTRIBUTING", "AGENTS", "CLAUDE", "GEMINI"}
	return slices.Contains(names, stem) && slices.Contains([]string{"", "MD", "TXT", "RST"}, extension)
}

// headSize is how much of a file shows what made it.
const headSize = 1 << 10

func head(path string) []byte {
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil
	}
	defer file.Close()
	start := make([]byte, headSize)
	count, _ := file.ReadAt(start, 0)
	return start[:count]
}

// IsCompiled reports whether a file begins as an ELF or Mach-O program does.
func IsCompiled(path string) bool {
	start := head(path)
	magic := string(start[:min(len(start), 4)])
	return slices.Contains([]string{"\x7fELF", "\xcf\xfa\xed\xfe", "\xca\xfe\xba\xbe"}, magic)
}

// LooksGenerated reports whether a file is binary, or says that a program wrote it.
func LooksGenerated(path string) bool {
	start := bytes.ToLower(head(path))
	return slices.ContainsFunc([]string{"\x00", "do not edit", "@generated", "generated by"}, func(sign string) bool {
		return bytes.Contains(start, []byte(sign))
	})
}
