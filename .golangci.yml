version: "2"

linters:
  default: standard
  enable: [depguard, errorlint, gocritic, revive, unparam]
  settings:
    # Imports point down the layers of docs/architecture.md.
    depguard:
      rules:
        engine:
          list-mode: strict
          files:
            - "**/compute/**"
            - "**/internal/geom/**"
            - "**/internal/half/**"
            - "**/internal/memory/**"
            - "**/internal/radix/**"
            - "**/internal/scratch/**"
            - "**/internal/simd/*.go"
            - "**/internal/spatial/**"
            - "**/internal/strided/**"
            - "**/internal/taps/**"
            - "**/internal/work/**"
            - "!$test"
          allow: [$gostd, golang.org/x/sys, github.com/opkiln/opkiln/compute, github.com/opkiln/opkiln/internal]
        tensor:
          list-mode: strict
          files: ["**/tensor/**", "**/internal/gemm/**", "!$test"]
          allow: [$gostd, github.com/opkiln/opkiln/compute, github.com/opkiln/opkiln/internal, github.com/opkiln/opkiln/tensor]
        ops:
          list-mode: strict
          files: ["**/ops/**", "!$test"]
          allow:
            - $gostd
            - github.com/opkiln/opkiln/compute
            - github.com/opkiln/opkiln/internal
            - github.com/opkiln/opkiln/ops
            - github.com/opkiln/opkiln/tensor
        judge:
          files: ["**/verify/judge/**", "!$test"]
          deny:
            - { pkg: google.golang.org/protobuf, desc: the judge sees only tensors }
            - { pkg: github.com/opkiln/opkiln/verify, desc: the judge sees only tensors }
        below-tensorfile:
          files: ["**/verify/**", "**/ops/**", "**/tensor/**", "**/internal/gemm/**", "!$test"]
          deny:
            - { pkg: github.com/opkiln/opkiln/tensorfile, desc: imports point down }
        below-cli:
          files: ["!**/cmd/**", "!**/internal/cli/**"]
          deny:
            - { pkg: github.com/opkiln/opkiln/internal/cli, desc: imports point down }
            - { pkg: github.com/spf13, desc: flags belong to the command line }
  exclusions:
    rules:
      # One comment covers each group of one-line operators.
      - { path: 'vec/(vec|kernel)\.go', linters: [revive], text: exported method }

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
