#!/usr/bin/env bash
# Installs opkiln as a stranger would, outside the checkout, and runs the main job each time.
set -euo pipefail
source=$(cd "$(dirname "$0")/.." && pwd)
module=github.com/opkiln/opkiln
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

main_job() {
  (cd "$(mktemp -d "$work/job.XXXX")" && "$1" examples examples >/dev/null && "$1" test --quiet examples)
}

echo "from a release archive"
platform=$(go env GOOS)-$(go env GOARCH)
name=opkiln-$platform
"$source/deploy/release.sh" dist "$platform"
tar -xzf "dist/$name.tar.gz"
main_job "$work/$name/opkiln"
if ldd "$name/opkiln" >/dev/null 2>&1; then
  echo "the binary is not static" >&2
  exit 1
fi

echo "with go install, from a git URL"
git init --quiet --bare origin
git --git-dir=origin --work-tree="$source" add --all
git --git-dir=origin --work-tree="$source" -c user.name=opkiln -c user.email= commit --quiet --message=Snapshot
commit=$(git --git-dir=origin rev-parse HEAD)
export GOPRIVATE=$module GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=url.file://$work/origin.insteadOf GIT_CONFIG_VALUE_0=https://$module
# A module cache of its own, fed from the real one, keeps this snapshot out of that.
GOPROXY=file://$(go env GOMODCACHE)/cache/download,$(go env GOPROXY)
export GOPROXY GOMODCACHE=$work/modules GOFLAGS='-modcacherw -trimpath' CGO_ENABLED=0
GOBIN=$work/bin go install "$module/cmd/opkiln@$commit"
main_job "$work/bin/opkiln"

echo "as a library"
mkdir program
cd program
cp "$source"/examples/lidar/main.go .
go mod init program
go get "$module@$commit"
go mod tidy
go run .
if go list -deps "$module/ops/..." | grep protobuf; then
  echo "the library links protobuf" >&2
  exit 1
fi
