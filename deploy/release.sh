#!/usr/bin/env bash
# Builds an archive of the static binary, its manual and its licences for each platform, and their checksums.
#   deploy/release.sh [FOLDER [PLATFORM...]]    (by default into dist, for Linux and macOS on amd64 and arm64)
set -euo pipefail
mkdir -p "${1:-dist}"
dist=$(cd "${1:-dist}" && pwd)
platforms=${*:2}
cd "$(dirname "$0")/.."
staging=$(mktemp -d)
trap 'rm -rf "$staging"' EXIT
export CGO_ENABLED=0

for platform in ${platforms:-linux-amd64 linux-arm64 darwin-amd64 darwin-arm64}; do
  name=opkiln-$platform
  export GOOS=${platform%-*} GOARCH=${platform#*-}
  go build -trimpath -ldflags='-s -w' -o "$staging/$name/opkiln" ./cmd/opkiln
  cp -R README.md CHANGELOG.md LICENSE docs "$staging/$name"
  go list -deps -f '{{with .Module}}{{if not .Main}}{{.Path}} {{.Dir}}{{end}}{{end}}' ./cmd/opkiln | sort -u |
    while read -r module folder; do
      printf '==== %s\n\n' "$module"
      cat "$folder"/LICENSE*
    done >"$staging/$name/THIRD-PARTY-LICENSES"
  tar -czf "$staging/$name.tar.gz" -C "$staging" "$name"
done
(cd "$staging" && shasum -a 256 -- *.tar.gz >SHA256SUMS && mv -- *.tar.gz SHA256SUMS "$dist")
ls "$dist"
