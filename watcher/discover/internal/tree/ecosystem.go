package tree

import "marker-watch-mcp/watcher/discover/internal/shell"

// An Ecosystem is a language's tool chain, or a task runner such as make. Only its name is required.
type Ecosystem struct {
	Name string
	// Manifests are the files that mark a folder as a project.
	Manifests []string
	// RunsTasks marks a task runner, which serves any language.
	RunsTasks bool
	// Members lists the folders of a workspace's packages.
	Members func(p *Project, dir string) []string
	// Nested lists the projects below a folder that its own commands do not reach.
	Nested func(p *Project, dir string) []string
	// locate says how to call one of the tools, and what to do if it is not installed. The default is PATH.
	locate func(p *Project, c shell.Call) Location
	// NeedsService reports whether a folder's tests need a browser, a container or a service.
	NeedsService func(p *Project, dir string) bool
	// MayNeedService is NeedsService for a weaker sign, which a job of CI without a service disproves.
	MayNeedService func(p *Project, dir string) bool
}

// The languages.
var (
	JavaScript = &Ecosystem{
		Name: "js", Manifests: []string{"package.json", "tsconfig.json"},
		Members: (*Project).WorkspaceMembers, locate: LocateNodeTool, NeedsService: nodeTestsNeedService,
	}
	Go = &Ecosystem{
		Name: "go", Manifests: []string{"go.mod", "go.work"}, Nested: nestedModules, locate: locateGoTool,
		NeedsService: goTestsNeedService,
	}
	Python = &Ecosystem{
		Name: "python", Manifests: PythonManifests, Members: uvMembers, locate: LocatePythonTool,
		NeedsService: pythonTestsNeedService, MayNeedService: (*Project).MayUseDatabase,
	}
	Cargo = &Ecosystem{
		Name: "cargo", Manifests: []string{"Cargo.toml"}, locate: locateCargo, NeedsService: cargoTestsNeedService,
	}
	CMake    = &Ecosystem{Name: "cmake", Manifests: []string{"CMakeLists.txt"}, NeedsService: cmakeTestsNeedService}
	Maven    = &Ecosystem{Name: "maven", Manifests: []string{"pom.xml"}, NeedsService: mavenTestsNeedService}
	Gradle   = &Ecosystem{Name: "gradle", Manifests: GradleFiles, NeedsService: gradleTestsNeedService}
	Mix      = &Ecosystem{Name: "mix", Manifests: []string{"mix.exs"}}
	Composer = &Ecosystem{Name: "php", Manifests: []string{"composer.json"}, locate: LocateComposerTool}
	Deno     = &Ecosystem{Name: "deno", Manifests: DenoFiles}
	// General has the tools that belong to no language.
	General = &Ecosystem{Name: "sh"}
)

// The task runners.
var (
	Make      = &Ecosystem{Name: "make", Manifests: MakefileNames, RunsTasks: true}
	Just      = &Ecosystem{Name: "just", Manifests: justfileNames, RunsTasks: true}
	Task      = &Ecosystem{Name: "task", Manifests: taskfileNames, RunsTasks: true}
	Tox       = &Ecosystem{Name: "tox", Manifests: toxFiles, RunsTasks: true}
	Nox       = &Ecosystem{Name: "nox", Manifests: []string{"noxfile.py"}, RunsTasks: true}
	PreCommit = &Ecosystem{Name: "pre-commit", Manifests: []string{PreCommitFile}, RunsTasks: true}
)

// Ecosystems lists those that have entries. Where entries are otherwise equal, that of the earlier one is taken.
var Ecosystems = []*Ecosystem{
	JavaScript, Go, Python, Cargo, CMake, Maven, Gradle, Mix, Composer, Deno,
	Make, Just, Task, Tox, Nox, PreCommit,
}

// A Location says how to call a tool.
type Location struct {
	// Command is the words that stand for the program in a shell, such as "pnpm exec tsc".
	Command string
	Env     []string
	// Missing says what is not installed, and the remedy.
	Missing string
}

// Locate says how to call a tool of an ecosystem.
func (p *Project) Locate(e *Ecosystem, c shell.Call) Location {
	if e.locate != nil {
		return e.locate(p, c)
	}
	return Location{Command: c.Args[0], Missing: p.NotOnPath(c.Args[0])}
}
