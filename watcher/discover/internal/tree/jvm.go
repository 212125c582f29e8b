package tree

import "marker-watch-mcp/watcher/discover/internal/list"

const jvmServiceLibraries = "testcontainers selenium playwright"

var GradleFiles = []string{"build.gradle.kts", "build.gradle", "settings.gradle.kts", "settings.gradle"}

func mavenTestsNeedService(p *Project, dir string) bool {
	return list.Mentions(p.TextOfParts(dir, "pom.xml"), jvmServiceLibraries)
}

func gradleTestsNeedService(p *Project, dir string) bool {
	return list.Mentions(p.TextOfParts(dir, GradleFiles[:2]...), jvmServiceLibraries)
}
