#!/usr/bin/env bash
# Tries a release as users get it: from the archives in dist/, from a clone of the last commit, and as a library.
# `make dist-check` runs this, on x86-64 Linux with Debian's qemu-user.
set -euo pipefail
cd "$(dirname "$0")/.."
root=$PWD
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export CGO_ENABLED=0 XDG_CACHE_HOME=$work/cache GOCACHE=${GOCACHE:-$(go env GOCACHE)}

fail() { echo "FAIL: $*" >&2 && exit 1; }
expect() { # PATTERN COMMAND...
  local output
  output=$("${@:2}")
  grep -Eq "$1" <<<"$output" || fail "${*:2} printed no '$1'"
}
command -v qemu-aarch64 >/dev/null || fail "install qemu-user, to run the arm64 build"

unpack() { # TARGET prints the folder
  mkdir "$work/$1"
  tar -xzf "$root"/dist/hsdiff-*-"$1".tar.gz -C "$work/$1" --strip-components=1
  echo "$work/$1"
}

# main_job COMMAND... trains, samples and evaluates in an empty folder.
main_job() (
  cd "$(mktemp -d -p "$work")"
  awk 'BEGIN { print "x0,x1,x2,x3,label"
               for (i = 0; i < 200; i++) print i % 2 + rand() / 4 "," 1 - i % 2 + rand() / 4 "," rand() - 0.5 "," rand() / 4 "," (i % 2 ? "odd" : "even") }' >rows.csv
  expect '^hsdiff .*model format' "$@" --version
  "$@" -q train rows.csv -o model.safetensors --steps 3 --batch-size 8
  "$@" -q sample model.safetensors -o new.npz --per-class 10 --steps 4
  expect '"accuracy": 1,' "$@" -q eval rows.csv new.npz --model model.safetensors --report report.html --json
  [ -s report.html ] || fail "$* wrote no report"

  # An IDX file of 16 images of 8×8 pixels.
  { printf '\0\0\10\3\0\0\0\20\0\0\0\10\0\0\0\10' && head -c 1024 "$root/LICENSE"; } >images.idx
  "$@" -q train images.idx -o images.safetensors --steps 1 --batch-size 2
  "$@" -q sample images.safetensors -o grid.png -n 2 --steps 2 --plain
  echo "ok: ${*#"$work"/}"
)

(cd dist && shasum -a 256 --check --quiet SHA256SUMS)
for archive in dist/hsdiff-*; do
  mkdir "$work/archive"
  case $archive in
  *.zip) unzip -q "$archive" -d "$work/archive" ;;
  *) tar -xzf "$archive" -C "$work/archive" ;;
  esac
  build=$(go version -m "$work"/archive/*/hsdiff*)
  while read -r module; do
    grep -Fq "== $module " "$work"/archive/*/NOTICES.txt || fail "$archive lacks the licence of $module"
  done < <(awk '$1 == "dep" { print $2 }' <<<"$build")
  [[ $build == *GOARCH=amd64* || $build == *GOEXPERIMENT=simd* ]] || fail "$archive has neither our kernels nor SIMD"
  [[ $archive != *-static.* ]] || expect 'statically linked' file "$work"/archive/*/hsdiff
  rm -r "$work/archive"
  echo "ok: $archive"
done

main_job "$(unpack linux-amd64)/hsdiff"
main_job "$(unpack linux-amd64-static)/hsdiff"
# QEMU's default processor has SME with short vectors, which tests internal/device/smeguard.
main_job qemu-aarch64 "$(unpack linux-arm64-static)/hsdiff"
# The ordinary build needs the C library of its own processor: Debian's libc6-arm64-cross.
main_job qemu-aarch64 -L /usr/aarch64-linux-gnu "$(unpack linux-arm64)/hsdiff"

git clone -q "file://$root" "$work/clone"
make -s -C "$work/clone" build
main_job "$work/clone/bin/hsdiff"

# The library's own examples, as the tests of a module that imports it.
mkdir "$work/user"
cd "$work/user"
cp "$work/clone/example_test.go" .
go mod init example.com/user 2>/dev/null
go mod edit -replace github.com/hyperspherediff/hsdiff="$work/clone"
go mod tidy 2>tidy.log || fail "$(cat tidy.log)"
expect '^--- PASS: Example ' go test -v .
echo "ok: another module"
