version: 2
project_name: marker-watch-mcp

builds:
  - main: ./cmd/marker-watch-mcp
    env: [CGO_ENABLED=0]
    goos: [linux, darwin]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X main.version={{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"
    # The npm packages and the Claude Code plugin: see docs/install.md.
    hooks:
      post: >-
        go run ./cmd/release-packages -os {{ .Os }} -arch {{ .Arch }} -version {{ .Version }} -binary "{{ .Path }}"

archives:
  - formats: [tar.gz]
    files: [LICENSE, README.md, docs/*]

checksum:
  name_template: checksums.txt
  extra_files:
    - glob: dist/packages/*

snapshot:
  version_template: "{{ .Version }}-snapshot.{{ .ShortCommit }}"

# The archives are built here and uploaded by hand.
release:
  disable: true

changelog:
  disable: true
