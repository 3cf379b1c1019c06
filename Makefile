VERSION   ?= $(shell sed -n 's/^appVersion: //p' charts/certlatch/Chart.yaml)
IMAGE     ?= certlatch:$(VERSION)
BUILDER   ?= $(if $(shell command -v docker),docker,buildah)
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64
DIST      ?= dist
FUZZTIME  ?= 10m
# The releases whose Helm releases must upgrade, the newest first.
RELEASED  := 4e6d8d8 f314442 0b2ef78 d79eeef

# One set of flags everywhere, so that the Kubernetes libraries are compiled once.
export CGO_ENABLED := 0
# gRPC comes with etcd's API types. Its trace pages need templates, which would make the binary a third larger.
# Debugging data would only be stripped again.
export GOFLAGS     := $(GOFLAGS) -trimpath -tags=grpcnotrace -gcflags=all=-dwarf=false
# golangci-lint caches findings with absolute paths. Replayed in a second or moved checkout, they miss their nolint comments.
export GOLANGCI_LINT_CACHE := $(CURDIR)/.tools/lint-cache$(CURDIR)
# The compiler and the linters spend up to a quarter of their time collecting garbage. The end-to-end tests keep Go's defaults.
build tools lint test-unit release-files: export GOGC       ?= 400
build tools lint test-unit release-files: export GOMEMLIMIT ?= 3GiB

TOOLS       := $(CURDIR)/.tools/bin
LAB_TOOLS   := etcd kubectl helm-4 kube-apiserver-1.34
TEST_TOOLS  := $(LAB_TOOLS) etcdctl helm-3 kube-apiserver-1.24 kubeadm-1.24 kubeadm-1.30 kubeadm-1.34 promtool goreleaser syft crane
TEST_TOOLS  += kube-controller-manager-1.24 kube-controller-manager-1.34 kube-scheduler-1.24 kube-scheduler-1.34
MODULES     := $(patsubst %/go.mod,%,$(wildcard test/*/go.mod test/k3s/*/go.mod))
# These start no goroutine, and their property tests take ten times as long under the race detector.
SEQUENTIAL  := ./hack/... ./pkg/... ./internal/check ./internal/model/... ./internal/source/files ./internal/text
CONCURRENT   = $(filter-out $(shell go list $(SEQUENTIAL)),$(shell go list ./cmd/... ./internal/...)) ./pkg/rules/facts
# The race detector needs a C compiler. It has every library compiled again, so that is done without optimising or vetting.
RACE        := $(if $(shell command -v $$(go env CC)),CGO_ENABLED=1 go test -race -gcflags='all=-N -l -dwarf=false',go test) -vet=off

.PHONY: build help tools demo test test-unit test-schemas test-e2e lint fuzz bench docs releases image clean

build: ## Build bin/certlatch
	go build -ldflags "-s -w -X main.version=$(VERSION)" -o bin/certlatch ./cmd/webhook

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / { printf "%-13s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

tools: ## Get the programs that the tests run, into .tools; as root, also the system packages
	@hack/packages.sh
	@hack/tools.sh $(TEST_TOOLS)

demo: ## Show certlatch at work in front of a real API server
	@hack/tools.sh $(LAB_TOOLS)
	@echo "Compiling. The first time, this takes a few minutes."
	@go build -o .tools/build/demo ./test/demo
	@.tools/build/demo

test: ## Run all tests, and print how long each part took
	@for part in test-unit test-schemas test-e2e; do \
		started=$$(date +%s); $(MAKE) --no-print-directory $$part || exit 1; echo "== make $$part took $$(($$(date +%s) - started)) s"; done

test-unit: ## Run the tests that need only Go
	$(RACE) $(CONCURRENT)
	go test -vet=off $(SEQUENTIAL)

test-schemas: ## Check our manifests against other projects' API types
	@hack/tools.sh helm-4
	go test -C test/schemas -vet=off -count=1 ./...

# test/e2e/main_test.go limits how many tests run at once.
test-e2e: tools ## Run the tests against the real programs; RUN=regexp picks some
	go test -vet=off -count=1 -v -timeout=25m -parallel=100 -run='$(RUN)' ./test/e2e

# golangci-lint keeps what it learnt of a library only for the go.mod in its working directory.
# So it stays here, and reaches each other module through a workspace that holds that module alone.
lint: WORKSPACE := $(CURDIR)/.tools/lint.work
lint: ## Run golangci-lint, go vet, helm lint and actionlint
	@hack/tools.sh golangci-lint helm-4 actionlint
	go vet ./...
	$(TOOLS)/golangci-lint run
	export GOWORK=$(WORKSPACE); for module in $(MODULES); do \
		rm -f $(WORKSPACE) && go work init $$module && $(TOOLS)/golangci-lint run ./$$module/... || exit 1; done
	$(TOOLS)/helm-4 lint --strict charts/certlatch
	$(TOOLS)/helm-4 lint --strict charts/certlatch --values charts/certlatch/values-strict.yaml
	$(TOOLS)/helm-4 lint --strict charts/certlatch --values charts/certlatch/values-kubespray.yaml
	$(TOOLS)/actionlint .github/workflows/*.yaml examples/check-workflow.yaml

fuzz: ## Run each fuzz target for FUZZTIME
	@grep -ro '^func Fuzz[A-Za-z]*' cmd internal pkg | while IFS=: read -r file target; do \
		go test -run='^$$' -fuzz="^$${target#func }$$" -fuzztime=$(FUZZTIME) -fuzzminimizetime=200x ./$$(dirname $$file) || exit 1; done

bench: ## Measure certlatch beside an allow-all server and OPA
	@hack/tools.sh $(LAB_TOOLS) opa kubeadm-1.34
	go run ./test/bench
	go test -run='^$$' -bench=. -benchmem ./internal/admission ./internal/source/files ./internal/scan ./cmd/webhook

docs: ## Write the files that are generated from the rules and the chart's values
	go run ./hack/generate

releases: MINORS := 1.22 1.23 1.24 1.25 1.29 1.30 1.31 1.32 1.33 1.34
releases: ## Write the table of Kubernetes releases from their real programs
	@hack/tools.sh $(foreach program,kube-apiserver kube-controller-manager kube-scheduler kubelet kube-proxy,$(addprefix $(program)-,$(MINORS)))
	go run ./hack/releases $(TOOLS) $(MINORS)

image: ## Build the container image as IMAGE; IMAGE_FLAGS go to the builder
	$(BUILDER) build --build-arg VERSION=$(VERSION) $(IMAGE_FLAGS) --tag $(IMAGE) .

include hack/release.mk

clean: ## Remove what make has built or fetched
	rm -rf bin dist .tools
