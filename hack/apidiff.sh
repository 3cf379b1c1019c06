#!/usr/bin/env bash
# Fails if the exported API under pkg/ is incompatible with that of a released commit.
set -euo pipefail
released=$1 module=$(go list -m) apidiff=$PWD/.tools/bin/apidiff

old=$(mktemp -d)
trap 'rm -rf "$old"' EXIT
git -c safe.directory="$PWD" archive "$released" go.mod go.sum internal pkg | tar -x -C "$old"

# Some exported fields have internal types. No importer can name those, so moving their package breaks nobody.
if [ -d "$old/internal/kubeadmconfig" ]; then
  mkdir "$old/internal/model"
  mv "$old/internal/kubeadmconfig" "$old/internal/model"
  find "$old" -name '*.go' -exec sed -i 's|/internal/kubeadmconfig"|/internal/model/kubeadmconfig"|' {} +
fi

for package in $(cd "$old" && go list ./pkg/...); do
  (cd "$old" && "$apidiff" -w api "$package")
  breaks=$("$apidiff" -incompatible "$old/api" "$package")
  if [ -n "$breaks" ]; then
    printf '%s breaks programs written against %s:\n%s\n' "${package#"$module"/}" "$released" "$breaks" >&2
    exit 1
  fi
done
