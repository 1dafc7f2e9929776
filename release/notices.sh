#!/usr/bin/env bash
# Prints the licences of all that is linked into hsdiff for the GOOS, GOARCH and GOFLAGS of the environment.
set -euo pipefail
cd "$(dirname "$0")/.."

notice() { # TITLE FILE
  printf '\n\n======== %s ========\n\n' "$1"
  cat "$2"
}

# licences MODULE_DIR PACKAGE_DIR lists the notices in a package's folder and in those above it, up to its module's.
licences() {
  find "$2" -maxdepth 1 -type f ! -name '*.go' \( -iname 'licen[sc]e*' -o -iname 'copying*' -o -iname 'notice*' -o -name PATENTS \)
  [ "$2" = "$1" ] || licences "$1" "$(dirname "$2")"
}

echo "hsdiff is under the Apache License 2.0, in LICENSE. It includes the following works."
notice "The demo's images" demo/NOTICE
notice "The report's coastlines" <(echo "Made with Natural Earth (naturalearthdata.com), which is in the public domain.")
notice "Go and its standard library" "$(go env GOROOT)/LICENSE"

go list -deps -f '{{with .Module}}{{if not .Main}}{{.Path}} {{.Version}}|{{.Dir}}|{{$.Dir}}{{end}}{{end}}' ./cmd/hsdiff |
  while IFS='|' read -r module root package; do
    files=$(
      licences "$root" "$package"
      case $package in
      */gonum@*) find "$root/THIRD_PARTY_LICENSES" -type f ;;
      */font/gofont/*) echo "$root/font/gofont/ttfs/README" ;;
      esac
    )
    [ -n "$files" ] || { echo "$module has no licence file" >&2 && exit 1; }
    while read -r file; do echo "$module: ${file#"$root"/}|$file"; done <<<"$files"
  done | sort -u | while IFS='|' read -r title file; do notice "$title" "$file"; done
