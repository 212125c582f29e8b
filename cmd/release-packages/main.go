// Command release-packages wraps one built marker-watch-mcp in npm packages and a Claude
// Code plugin. The release step runs it from the top of the repository, once for each platform.
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
)

const (
	program     = "marker-watch-mcp"
	description = "Tells a coding agent whether the files on disk pass the project's checks"
)

// A platform is named as Go names it.
type platform struct{ os, arch string }

// platforms are those of .goreleaser.yaml.
var platforms = []platform{{"darwin", "amd64"}, {"darwin", "arm64"}, {"linux", "amd64"}, {"linux", "arm64"}}

// A release is what the packages of one platform are made from.
type release struct {
	platform
	version         string
	binary, license file
}

func main() {
	var r release
	flag.StringVar(&r.os, "os", runtime.GOOS, "the binary's GOOS")
	flag.StringVar(&r.arch, "arch", runtime.GOARCH, "the binary's GOARCH")
	flag.StringVar(&r.version, "version", "0.0.0-dev", "the packages' version")
	binary := flag.String("binary", "", "the built "+program+" (required)")
	out := flag.String("out", "dist/packages", "the folder for the tarballs")
	flag.Parse()
	if err := r.pack(*binary, *out); err != nil {
		fmt.Fprintln(os.Stderr, "release-packages:", err)
		os.Exit(1)
	}
}

func (r release) pack(binaryPath, out string) error {
	if !slices.Contains(platforms, r.platform) {
		return fmt.Errorf("there is no package for %s/%s", r.os, r.arch)
	}
	binary, err := os.ReadFile(binaryPath)
	if err != nil {
		return fmt.Errorf("-binary: %w", err)
	}
	license, err := os.ReadFile("LICENSE")
	if err != nil {
		return fmt.Errorf("run this from the top of the repository: %w", err)
	}
	r.binary = file{"bin/" + program, executable, binary}
	r.license = file{"LICENSE", plain, license}
	err = os.MkdirAll(out, 0o755)
	for _, t := range []tarball{r.platformPackage(), r.mainPackage(), r.claudePlugin()} {
		err = errors.Join(err, t.write(filepath.Join(out, t.name)))
	}
	return err
}
