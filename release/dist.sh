#!/usr/bin/env bash
# Builds release archives into dist/, and their checksums. `make dist` runs this; docs/install.md describes the result.
# Usage: release/dist.sh OS-ARCH[-static]...
set -euo pipefail
shopt -s nullglob
cd "$(dirname "$0")/.."
export CGO_ENABLED=0 LC_ALL=C TZ=UTC
umask 022

version=${VERSION:-$(git describe --tags --always --dirty 2>/dev/null || echo unknown)}
# The files carry the commit's date, so that one commit gives the same archives every time.
date=$(git log -1 --format=%cd --date=format-local:%Y%m%d%H%M 2>/dev/null || echo 198001010000)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir "$work/dist"

# The program writes its own completion scripts, so one build must run here.
mkdir "$work/completions"
go build -trimpath -o "$work/hsdiff" ./cmd/hsdiff
"$work/hsdiff" completion bash >"$work/completions/hsdiff.bash"
"$work/hsdiff" completion zsh >"$work/completions/_hsdiff"
"$work/hsdiff" completion fish >"$work/completions/hsdiff.fish"

archive() (
  IFS=- read -r os arch tags <<<"$1"
  export GOOS=$os GOARCH=$arch GOFLAGS="-trimpath -tags=$tags" GOEXPERIMENT=
  # Without our kernels, GoMLX's own backend does the work, and is many times faster with this experiment.
  [ "$arch" = amd64 ] || GOEXPERIMENT=simd

  name=hsdiff-$version-$1
  mkdir "$work/$name"
  go build -ldflags "-s -w -X main.release=$version" -o "$work/$name/" ./cmd/hsdiff
  release/notices.sh >"$work/$name/NOTICES.txt"
  cp -R LICENSE README.md CHANGELOG.md docs "$work/completions" "$work/$name"

  cd "$work"
  chmod -R u+w,go=rX "$name"
  find "$name" -exec touch -t "$date" {} +
  if [ "$os" = windows ]; then
    find "$name" | sort | zip -qX "dist/$name.zip" -@
  else
    find "$name" | sort | tar -c --format=ustar --owner=0 --group=0 --numeric-owner --no-recursion -T - | gzip -n >"dist/$name.tar.gz"
  fi
  echo "built $name"
)

for target in "$@"; do
  archive "$target"
done
(cd "$work/dist" && shasum -a 256 hsdiff-* >SHA256SUMS)
rm -rf dist
mv "$work/dist" dist
