package runners

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"marker-watch-mcp/watcher/runners/internal/wire"
)

// byName makes vitest's order the same in every run.
const byName = `export default { cacheDir: '.cache', test: { sequence: { sequencer: class {
  shard(files) { return files; }
  sort(files) { return [...files].sort((a, b) => (a.moduleId ?? a[1]).localeCompare(b.moduleId ?? b[1])); }
} } } };`

func TestTestsThatShareAProcessKeepTheirOrder(t *testing.T) {
	t.Parallel()
	type previewCase struct {
		name            string
		failed, changed []int
		// want holds the files of the preview. If it is empty, all run.
		want []int
	}
	small := previewCase{name: "a fifth", failed: []int{9}, changed: []int{4}, want: []int{4, 9}}
	all := []previewCase{
		small,
		{name: "too many are related", failed: []int{9}, changed: []int{4, 5}, want: []int{9}},
		{name: "too many have failed", failed: []int{7, 8, 9}},
		{name: "they come first", failed: []int{1}, changed: []int{0}},
	}
	const javascript = "it('a', () => {});"
	for _, runner := range []struct {
		command, file, text string
		cases               []previewCase
	}{
		{"pytest", "test_%d.py", "def test_a(): pass\n", all},
		{"mocha", "test/%d.js", javascript, all},
		{"mocha --exit --parallel --jobs 2", "test/%d.js", javascript, []previewCase{small}},
		{vitestRun + " --no-isolate --no-file-parallelism", "%d.test.js", javascript, []previewCase{small, all[2]}},
	} {
		t.Run(runner.command, func(t *testing.T) {
			p := newProject(t, "")
			p.write("vitest.config.mjs", byName)
			named := func(numbers ...int) []string {
				var names []string
				for _, number := range numbers {
					names = append(names, fmt.Sprintf(runner.file, number))
				}
				return names
			}
			everyFile := named(0, 1, 2, 3, 4, 5, 6, 7, 8, 9)
			for _, file := range everyFile {
				p.write(file, runner.text)
			}
			for _, c := range runner.cases {
				got := p.run(runner.command+" && echo next step", Request{Failed: named(c.failed...), Changed: named(c.changed...)})
				var ran []string
				for _, test := range got.tests {
					file, _ := wire.Split(test.id)
					ran = append(ran, file)
				}
				if strings.Contains(runner.command, "--parallel") {
					slices.Sort(ran)
				}
				isPreview := len(c.want) > 0
				want := everyFile
				if isPreview {
					want = named(c.want...)
				}
				expect(t, c.name+": files", ran, want)
				expect(t, c.name+": preview", got.Preview, isPreview)
				expect(t, c.name+": complete", got.Complete, true)
				expect(t, c.name+": the next step ran", strings.Contains(got.output, "next step"), !isPreview)
			}
		})
	}
}
