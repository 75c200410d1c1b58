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
            - "**/internal/fft/**"
            - "**/internal/fmath/**"
            - "**/internal/geom/**"
            - "**/internal/half/**"
            - "**/internal/keyset/**"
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
          files: ["**/tensor/**", "**/internal/conv/**", "**/internal/gemm/**", "**/internal/job/**", "**/internal/sparse/**", "!$test"]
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
        diagnose:
          files: ["**/verify/diagnose/**", "!$test"]
          deny:
            - { pkg: google.golang.org/protobuf, desc: diagnosis sees only tensors }
            - { pkg: github.com/opkiln/opkiln/verify/cases, desc: diagnosis sees only tensors }
        cuda:
          files: ["**/cuda/**", "!**/cuda/cudabackend/**", "!$test"]
          deny:
            - { pkg: github.com/opkiln/opkiln/verify, desc: programs that use a GPU need no cases }
        static:
          files: ["!**/cuda/**", "!**/cmd/opkiln-cuda/**"]
          deny:
            - { pkg: github.com/opkiln/opkiln/cuda, desc: opkiln stays a static binary }
            - { pkg: github.com/ebitengine/purego, desc: opkiln stays a static binary }
        below-tune:
          files: ["**/verify/**", "!$test"]
          deny:
            - { pkg: github.com/opkiln/opkiln/tensorfile, desc: imports point down }
            - { pkg: github.com/opkiln/opkiln/tune, desc: imports point down }
            - { pkg: github.com/opkiln/opkiln/compare, desc: imports point down }
            - { pkg: github.com/opkiln/opkiln/opinfo, desc: imports point down }
        below-ascend:
          files: ["**/verify/**", "**/tensorfile/**", "**/compare/**", "**/opinfo/**", "**/tune/**"]
          deny:
            - { pkg: github.com/opkiln/opkiln/ascend, desc: imports point down }
        below-cli:
          files: ["!**/cmd/**", "!**/internal/cli/**"]
          deny:
            - { pkg: github.com/opkiln/opkiln/internal/cli, desc: imports point down }
            - { pkg: github.com/spf13, desc: flags belong to the command line }
  exclusions:
    rules:
      # One comment covers each group of one-line operators.
      - { path: 'vec/(vec|kernel)\.go', linters: [revive], text: exported method }
      # A kernel's comment is on its type.
      - { path: cuda/internal/kernels/, linters: [revive], text: exported method .*Run }

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
