# goreleaser release --snapshot --clean builds the archives in dist/ without publishing them.
version: 2
project_name: errand

builds:
  - main: ./cmd/errand
    env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: [-s -w] # Go stamps the version from the tag
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    wrap_in_directory: true
    files:
      - README.md
      - CHANGELOG.md
      - docs/*
      - configs/errand.env
      - configs/errand.service
      - configs/slack-manifest.yaml

checksum:
  name_template: checksums.txt

changelog:
  disable: true # CHANGELOG.md is written for people
