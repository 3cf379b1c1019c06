#!/usr/bin/env bash
# Builds a release into a directory: a binary per platform, the packaged chart, and checksums.
set -euo pipefail
version=$1 out=$2
shift 2

mkdir -p "$out"
rm -f "$out"/certlatch-* "$out/SHA256SUMS"
for platform in "$@"; do
  echo "Building for $platform"
  CGO_ENABLED=0 GOOS=${platform%/*} GOARCH=${platform#*/} go build -trimpath -ldflags "-s -w -X main.version=$version" \
    -o "$out/certlatch-$version-${platform/\//-}" ./cmd/webhook
done
.tools/bin/helm-4 package charts/certlatch --version "$version" --app-version "$version" --destination "$out"
(cd "$out" && sha256sum certlatch-* >SHA256SUMS)
