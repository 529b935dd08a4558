version: "2"

linters:
  enable:
    - bodyclose
    - copyloopvar
    - errorlint
    - misspell
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
  settings:
    misspell:
      locale: UK
      mode: restricted
  exclusions:
    presets:
      - std-error-handling
    rules:
      - linters: [staticcheck]
        text: "unknown `embed` tag option" # our JSON library has it

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
