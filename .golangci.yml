version: "2"
run:
  build-tags: [clients]
linters:
  default: standard
  enable: [errorlint, gocritic, misspell, nolintlint, unconvert, unparam]
  settings:
    misspell:
      mode: restricted
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
