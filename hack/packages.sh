#!/usr/bin/env bash
# Installs the system packages that the tests use and that this machine lacks. That needs root and apt.
# Without them it changes nothing, and the tests that need a missing program skip.
set -euo pipefail

missing=()
for need in git:git ip:iproute2 curl:curl openssl:openssl script:bsdutils buildah:buildah ansible-playbook:ansible-core; do
  command -v "${need%:*}" >/dev/null || missing+=("${need#*:}")
done
# The image test copies busybox into an empty image, where only a static one runs.
if ! command -v busybox >/dev/null || ldd "$(command -v busybox)" >/dev/null 2>&1; then
  missing+=(busybox-static)
fi
[ ${#missing[@]} -gt 0 ] || exit 0

if [ "$(id -u)" != 0 ] || ! command -v apt-get >/dev/null; then
  echo "Not installing ${missing[*]}: that needs root and apt." >&2
  exit 0
fi
echo "Installing ${missing[*]}" >&2
apt-get update -qq
DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
