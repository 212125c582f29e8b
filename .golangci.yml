version: "2"
run:
  build-tags: [clients]
linters:
  default: standard
  enable: [errorlint, gocritic, lll, misspell, nolintlint, unconvert, unparam]
  settings:
    misspell:
      mode: restricted
  exclusions:
    presets: [std-error-handling]
    rules:
      # A table of cases reads best with one case on a line.
      - {path: _test\.go, linters: [lll]}
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
