# The parser is C, so each machine builds the archive for its own platform:
#   goreleaser release --snapshot --clean
version: 2
project_name: schemagen

before:
  hooks:
    - mkdir -p bin/completions
    - >-
      sh -c 'CGO_CFLAGS="-O2 -g{{ if eq .Runtime.Goos "darwin" }} -DHAVE_STRCHRNUL{{ end }}" go build -o bin/ ./cmd/schemagen'
    - sh -c 'bin/schemagen completion bash >bin/completions/schemagen.bash'
    - sh -c 'bin/schemagen completion zsh >bin/completions/_schemagen'
    - sh -c 'bin/schemagen completion fish >bin/completions/schemagen.fish'

builds:
  - &native
    id: linux-amd64
    targets: [linux_amd64]
    skip: '{{ ne (print .Runtime.Goos "-" .Runtime.Goarch) "linux-amd64" }}'
    main: ./cmd/schemagen
    env:
      - CGO_ENABLED=1
      - CGO_CFLAGS=-O2 -g{{ if eq .Runtime.Goos "darwin" }} -DHAVE_STRCHRNUL{{ end }}
    ldflags: ['-s -w -X main.version={{ .Version }}']
    mod_timestamp: "{{ .CommitTimestamp }}"
  - <<: *native
    id: linux-arm64
    targets: [linux_arm64]
    skip: '{{ ne (print .Runtime.Goos "-" .Runtime.Goarch) "linux-arm64" }}'
  - <<: *native
    id: darwin-amd64
    targets: [darwin_amd64]
    skip: '{{ ne (print .Runtime.Goos "-" .Runtime.Goarch) "darwin-amd64" }}'
  - <<: *native
    id: darwin-arm64
    targets: [darwin_arm64]
    skip: '{{ ne (print .Runtime.Goos "-" .Runtime.Goarch) "darwin-arm64" }}'

archives:
  - files:
      - LICENSE
      - README.md
      - docs/*.md
      - docs/**/*.md
      - examples/**/*
      - src: bin/completions/*
        dst: completions
        strip_parent: true

checksum:
  name_template: "{{ .ProjectName }}_{{ .Version }}_{{ .Runtime.Goos }}_{{ .Runtime.Goarch }}.sha256"

release:
  mode: keep-existing
