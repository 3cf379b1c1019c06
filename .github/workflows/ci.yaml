name: CI

on:
  pull_request:
  push:
    branches: [main]
    tags: ["v*"]
  # Vulnerabilities are found in code that has not changed.
  schedule:
    - cron: "17 5 * * 1"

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

  govulncheck:
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-go@v6
        with:
          go-version: "1.26"
          check-latest: true
      - run: go run golang.org/x/vuln/cmd/govulncheck@v1.10.0 ./cmd/... ./pkg/...

  package:
    if: github.ref_type != 'tag'
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-go@v6
        with:
          go-version: "1.26"
      - run: make image

  release:
    if: github.ref_type == 'tag'
    needs: [test, govulncheck]
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    permissions:
      contents: write # the release and its files
      packages: write # the image and the chart
      id-token: write # keyless signing
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-go@v6
        with:
          go-version: "1.26"
          check-latest: true
      - uses: sigstore/cosign-installer@v4.0.0
      - uses: docker/login-action@v4
        with:
          registry: ghcr.io
          username: ${{ github.actor }}
          password: ${{ github.token }}
      - name: Take the version from the tag, and the registry from the repository
        run: |
          {
            echo "VERSION=${GITHUB_REF_NAME#v}"
            echo "REGISTRY=ghcr.io/${GITHUB_REPOSITORY,,}"
            echo "HOMEPAGE=$GITHUB_SERVER_URL/$GITHUB_REPOSITORY"
          } >> "$GITHUB_ENV"
      - run: make release
      - name: Sign the image, the chart and the checksums
        run: |
          for name in certlatch charts/certlatch; do
            cosign sign --yes --recursive "$REGISTRY/$name@$(.tools/bin/crane digest "$REGISTRY/$name:$VERSION")"
          done
          cosign sign-blob --yes --bundle dist/release/SHA256SUMS.sigstore.json dist/release/SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes dist/release/*
        env:
          GH_TOKEN: ${{ github.token }}
