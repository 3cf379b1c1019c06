name: CI

on:
  pull_request:
  push:
    branches: [main]
    tags: ["v*"]

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # the compatibility checks read the last release
      - uses: actions/setup-go@v6
        with:
          go-version: "1.26"
      - name: make lint and make test, as root
        run: sudo env "PATH=$PATH" .ci/run

  package:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-go@v6
        with:
          go-version: "1.26"
      - name: Take the version from the tag
        if: github.ref_type == 'tag'
        run: echo "VERSION=${GITHUB_REF_NAME#v}" >> "$GITHUB_ENV"
      - run: make image
      - run: make dist
      - uses: actions/upload-artifact@v4
        with:
          name: dist
          path: dist
