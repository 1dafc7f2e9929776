name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

jobs:
  # Ubuntu has Chromium only as a snap, so the checks run on Debian, whose packages .ci/run installs.
  test:
    runs-on: ubuntu-latest
    container:
      image: golang:1.27
      options: --shm-size=1g
    steps:
      - uses: actions/checkout@v4
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: apt-get update -qq && apt-get install -y -qq bzip2 zstd
      - uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: /usr/local/bin/micromamba
          init-shell: none
      - run: .ci/run

  dist:
    if: startsWith(github.ref, 'refs/tags/')
    needs: test
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod
      - run: sudo apt-get update -qq && sudo apt-get install -y -qq qemu-user libc6-arm64-cross
      - run: make dist dist-check
      - uses: actions/upload-artifact@v4
        with:
          name: dist
          path: dist
