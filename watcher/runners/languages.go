package runners

import (
	"path/filepath"
	"slices"
)

// A language ties test files to the runners that can run them.
type language struct {
	name       string
	extensions []string
	// programs holds the names of its runners, as they report themselves and as they are started.
	programs []string
	// separator stands between a suite and a test in the runners' own names, if not as in ours.
	separator string
}

var languages = []language{
	{
		name:       "javascript",
		extensions: []string{".js", ".jsx", ".cjs", ".mjs", ".ts", ".tsx", ".cts", ".mts", ".vue", ".svelte"},
		programs:   []string{"vitest", "jest", "mocha", "node"},
	},
	{
		name:       "python",
		extensions: []string{".py"},
		programs:   []string{"pytest", "unittest", "django", "manage.py"},
		separator:  "::",
	},
	{name: "go", extensions: []string{".go"}, programs: []string{"go", "gotestsum"}, separator: "/"},
	{name: "rust", extensions: []string{".rs"}, programs: []string{"cargo", "nextest"}, separator: "::"},
	{
		name:       "java",
		extensions: []string{".java", ".kt", ".groovy", ".scala"},
		programs:   []string{"mvn", "mvnw", "gradle", "gradlew"},
	},
}

// languageOf returns the language of a file, or the zero value.
func languageOf(file string) language {
	for _, language := range languages {
		if slices.Contains(language.extensions, filepath.Ext(file)) {
			return language
		}
	}
	return language{}
}
