version: "2"
run:
  tests: true
linters:
  default: standard
  enable: [bodyclose, copyloopvar, depguard, errorlint, gocritic, intrange, lll, misspell, nilerr, unconvert, unparam, usestdlibvars]
  settings:
    lll:
      line-length: 120
      tab-width: 4
    staticcheck:
      # An embedded field's name often says what is meant, as in skip.Position.String().
      checks: [all, -QF1008]
    depguard:
      rules:
        parser:
          files: ["!**/analyzer/**"]
          deny:
            - pkg: github.com/pganalyze/pg_query_go
              desc: only the analyzer reads parse trees
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [schemagen]
