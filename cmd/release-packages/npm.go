package main

import (
	_ "embed"
	"fmt"
	"strings"
)

//go:embed templates/launcher.js
var launcher []byte

// An npmManifest is a package.json. It has no scripts, so installing runs nothing.
type npmManifest struct {
	Name                 string            `json:"name"`
	Version              string            `json:"version"`
	Description          string            `json:"description"`
	License              string            `json:"license"`
	OS                   []string          `json:"os,omitempty"`
	CPU                  []string          `json:"cpu,omitempty"`
	Bin                  map[string]string `json:"bin,omitempty"`
	OptionalDependencies map[string]string `json:"optionalDependencies,omitempty"`
}

// cpu is Node's name for the architecture.
func (p platform) cpu() string { return strings.Replace(p.arch, "amd64", "x64", 1) }

// npmName is the name that the launcher looks for.
func (p platform) npmName() string { return fmt.Sprintf("%s-%s-%s", program, p.os, p.cpu()) }

func (r release) platformPackage() tarball {
	return r.npmPackage(r.binary, npmManifest{
		Name: r.npmName(), Description: fmt.Sprintf("The %s program for %s on %s", program, r.os, r.cpu()),
		OS: []string{r.os}, CPU: []string{r.cpu()},
	})
}

func (r release) mainPackage() tarball {
	script := file{"bin/" + program + ".js", executable, launcher}
	pinned := map[string]string{}
	for _, p := range platforms {
		pinned[p.npmName()] = r.version
	}
	return r.npmPackage(script, npmManifest{
		Name: program, Description: description,
		Bin: map[string]string{program: script.name}, OptionalDependencies: pinned,
	})
}

func (r release) npmPackage(content file, manifest npmManifest) tarball {
	manifest.Version = r.version
	manifest.License = "MIT"
	return tarball{
		name: fmt.Sprintf("%s-%s.tgz", manifest.Name, r.version), folder: "package",
		files: []file{jsonFile("package.json", manifest), r.license, content},
	}
}
