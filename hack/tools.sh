#!/usr/bin/env bash
# Links the named programs into .tools/bin, without root. Each comes from the first source that has it:
# KUBEBUILDER_ASSETS or PATH, conda-forge if micromamba is installed, then its own project.
set -euo pipefail

tools=$(cd "$(dirname "$0")/.." && pwd)/.tools
mkdir -p "$tools/bin"

# The newest patch of each minor that conda-forge packages.
declare -A kubernetes=(
  [1.22]=1.22.4 [1.23]=1.23.6 [1.24]=1.24.3 [1.25]=1.25.3 [1.29]=1.29.4
  [1.30]=1.30.3 [1.31]=1.31.4 [1.32]=1.32.3 [1.33]=1.33.4 [1.34]=1.34.3
)

# describe sets, for a name such as kubeadm-1.30: the program, the version that it must report,
# its conda-forge package, and the function that gets it otherwise.
describe() {
  program=$1 version='' package='' fallback=()
  case $1 in
    kube-apiserver-* | kube-controller-manager-* | kube-scheduler-* | kubeadm-* | kubelet-* | kube-proxy-*)
      program=${1%-*} version=${1##*-}
      # It depends on kubernetes-node, which has kubeadm, the kubelet and kube-proxy.
      package=kubernetes-server=${kubernetes[$version]}
      fallback=(from_envtest "$version")
      [ "$program" = kube-apiserver ] || fallback=(from_kubernetes_release "${kubernetes[$version]}") ;;
    kubectl) version=1.34 package=kubernetes-client=1.34.3 fallback=(from_envtest 1.34) ;;
    # The one that kubeadm 1.34 runs. conda-forge stops at 3.4.
    etcd) version=3.6 fallback=(from_go go.etcd.io/etcd/server/v3@v3.6.5) ;;
    etcdctl) version=3 package=etcd fallback=(from_go go.etcd.io/etcd/etcdctl/v3@v3.6.5) ;;
    helm-3) program=helm version=3 package=kubernetes-helm=3 fallback=(from_go helm.sh/helm/v3/cmd/helm@v3.19.0) ;;
    helm-4) program=helm version=4 package=kubernetes-helm=4 fallback=(from_go helm.sh/helm/v4/cmd/helm@v4.2.1) ;;
    golangci-lint) version=2.12 package=golangci-lint=2.12 fallback=(from_go github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.12.2) ;;
    actionlint) version=1.7 package=actionlint=1.7 fallback=(from_go github.com/rhysd/actionlint/cmd/actionlint@v1.7.12) ;;
    opa) version=1 package=opa=1.17 fallback=(from_go github.com/open-policy-agent/opa@v1.22.4) ;;
    goreleaser) version=2 package=goreleaser=2 fallback=(from_go github.com/goreleaser/goreleaser/v2@v2.11.2) ;;
    syft) version=1 package=syft=1 fallback=(from_go github.com/anchore/syft/cmd/syft@v1.44.0) ;;
    crane) version=0 package=crane=0 fallback=(from_go github.com/google/go-containerregistry/cmd/crane@v0.21.6) ;;
    promtool) version='[23]' fallback=(promtool_from_debian_or_go) ;;
    *) echo "tools.sh: unknown program $1" >&2; exit 2 ;;
  esac
}

reports_version() {
  local args=(version)
  case $program in
    kube-* | kubelet | etcd | promtool | goreleaser | actionlint) args=(--version) ;;
    kubectl) args=(version --client) ;;
    kubeadm | helm) args=(version -o short); [ "$program" = kubeadm ] || args=(version --short) ;;
  esac
  [[ $("$1" "${args[@]}" 2>&1) =~ (^|[ v])$version\. ]]
}

# Each of these sets $found.
from_path() {
  found=$(PATH=${KUBEBUILDER_ASSETS:+$KUBEBUILDER_ASSETS:}$PATH command -v "$program") &&
    [[ $found != "$tools"/* ]] && reports_version "$found"
}

from_conda() {
  [ -n "$package" ] && command -v micromamba >/dev/null || return 1
  local prefix=$tools/conda/${package/=/-}
  found=$prefix/bin/$program
  [ -x "$found" ] || micromamba create --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge "$package" >&2
}

# A module of its own, because go install refuses a module that has replace directives.
from_go() {
  local module=$tools/go/$name
  found=$module/$program
  mkdir -p "$module" && (
    cd "$module" && { [ -f go.mod ] || go mod init tool; } && go get "$1" && go build -mod=mod -o "$program" "${1%@*}"
  ) >&2
}

from_envtest() {
  local assets
  assets=$(go run sigs.k8s.io/controller-runtime/tools/setup-envtest@v0.25.3 use "$1.x" --bin-dir "$tools/envtest" --print path) &&
    found=$assets/$program
}

from_kubernetes_release() {
  local url
  url=https://dl.k8s.io/release/v$1/bin/linux/$(go env GOARCH)/$program
  found=$tools/release/$name
  curl -fsSL --create-dirs -o "$found" "$url" &&
    echo "$(curl -fsSL "$url.sha256")  $found" | sha256sum --check --quiet && chmod +x "$found"
}

# The package is unpacked and not installed, which would start a Prometheus service.
# apt gets package lists of its own, because a new machine has none and only root may write the system's.
promtool_from_debian_or_go() {
  local dir=$tools/debian
  local apt=(apt-get -o "Dir::State::Lists=$dir/lists" -o "Dir::Cache=$dir/cache")
  found=$dir/usr/bin/promtool
  mkdir -p "$dir/lists/partial" "$dir/cache"
  (cd "$dir" && "${apt[@]}" update && "${apt[@]}" download prometheus && dpkg-deb --extract prometheus_*.deb . && [ -x "$found" ]) >/dev/null 2>&1 ||
    from_go github.com/prometheus/prometheus/cmd/promtool@v0.316.0
}

for name in "$@"; do
  [ ! -x "$tools/bin/$name" ] || continue
  describe "$name"
  echo "Getting $name" >&2
  if ! { from_path || from_conda || "${fallback[@]}"; } || [ ! -x "$found" ]; then
    echo "tools.sh: could not get $name. Put $program $version.x on PATH, or install micromamba." >&2
    exit 1
  fi
  ln -sf "$found" "$tools/bin/$name"
done
