# make release. goreleaser builds, syft lists the contents, crane makes the image, and Helm the chart and the manifest.

HOMEPAGE    ?= https://github.com/certlatch/certlatch
RELEASE_URL ?= $(HOMEPAGE)/releases/download/v$(VERSION)

OUT         := $(DIST)/release
BUILT       := .tools/goreleaser
PUSHED      := $(REGISTRY)/certlatch:$(VERSION)
# crane knows by itself that a registry on loopback has no TLS.
PLAIN_HTTP  := $(if $(filter 127.% localhost%,$(REGISTRY)),--plain-http)

# What the Dockerfile's last stage sets. The end-to-end tests hold both images to one description.
IMAGE_CONFIG := --entrypoint /certlatch --user 65532:65532 --exposed-ports 9443/tcp --label org.opencontainers.image.title=certlatch \
	--label org.opencontainers.image.licenses=Apache-2.0 --label org.opencontainers.image.source=$(HOMEPAGE)
image: override IMAGE_FLAGS += --build-arg HOMEPAGE=$(HOMEPAGE)

.PHONY: release release-files release-push

release: release-files release-push ## Push the image and the chart to REGISTRY, and write the other files into DIST/release

release-files:
	$(if $(REGISTRY),,$(error Say where to push to, as in: make release REGISTRY=registry.example.com/team))
	@hack/tools.sh goreleaser syft crane helm-4
	rm -rf $(OUT) && mkdir -p $(OUT)
	PATH="$(TOOLS):$$PATH" VERSION=$(VERSION) PLATFORMS="$(PLATFORMS)" HOMEPAGE=$(HOMEPAGE) RELEASE_URL=$(RELEASE_URL) \
		goreleaser release --snapshot --clean --parallelism=1
	cp $(BUILT)/*.tar.gz $(BUILT)/*.sbom.json $(OUT)
	cp $(BUILT)/krew/certlatch.yaml $(OUT)/krew.yaml

	cp -r charts/certlatch $(BUILT)/chart
	sed 's|^  registry: ""|  registry: $(REGISTRY)|' charts/certlatch/values.yaml >$(BUILT)/chart/values.yaml
	$(TOOLS)/helm-4 package $(BUILT)/chart --version $(VERSION) --app-version $(VERSION) --destination $(OUT)
	printf 'apiVersion: v1\nkind: Namespace\nmetadata:\n  name: certlatch\n' >$(OUT)/certlatch.yaml
	$(TOOLS)/helm-4 template certlatch $(OUT)/certlatch-$(VERSION).tgz --namespace certlatch --kube-version 1.28.0 \
		--set tls.mode=certManager >>$(OUT)/certlatch.yaml
	cd $(OUT) && sha256sum * >SHA256SUMS

release-push: release-files
	for arch in amd64 arm64; do \
		$(TOOLS)/crane append --oci-empty-base --new_layer $(OUT)/certlatch-$(VERSION)-linux-$$arch.tar.gz --new_tag $(PUSHED)-$$arch && \
		$(TOOLS)/crane mutate $(PUSHED)-$$arch --set-platform linux/$$arch $(IMAGE_CONFIG) || exit 1; \
	done
	$(TOOLS)/crane index append --manifest $(PUSHED)-amd64 --manifest $(PUSHED)-arm64 --tag $(PUSHED)
	$(TOOLS)/helm-4 push $(OUT)/certlatch-$(VERSION).tgz oci://$(REGISTRY)/charts $(PLAIN_HTTP)
