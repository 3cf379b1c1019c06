# make release runs this as a snapshot, which needs no tag and publishes nothing. It then pushes what was built.
version: 2
project_name: certlatch
dist: .tools/goreleaser
snapshot:
  version_template: "{{ .Env.VERSION }}"

builds:
  - &build
    id: linux
    main: ./cmd/webhook
    binary: certlatch
    goos: [linux]
    goarch: [amd64, arm64]
    env: [CGO_ENABLED=0]
    flags: [-trimpath]
    tags: [grpcnotrace]
    ldflags: ["-s -w -X main.version={{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"
  - <<: *build
    id: darwin
    goos: [darwin]
    skip: '{{ not (contains .Env.PLATFORMS "darwin") }}'

# A Linux archive is also the image's one layer, so the image holds the very binary that the checksums cover.
archives:
  - name_template: "certlatch-{{ .Version }}-{{ .Os }}-{{ .Arch }}"
    builds_info: {owner: root, group: root, mode: 0755}
    files:
      - src: LICENSE
        info: {owner: root, group: root, mode: 0644}

sboms:
  - artifacts: archive
    env: [SYFT_CHECK_FOR_APP_UPDATE=false]
    # goreleaser's own arguments would have syft look licences up online.
    args: [$artifact, --output, spdx-json=$document]

krews:
  - skip_upload: true
    url_template: "{{ .Env.RELEASE_URL }}/{{ .ArtifactName }}"
    homepage: "{{ .Env.HOMEPAGE }}"
    short_description: Diagnose kubeadm-config and k3s serving Secrets
    description: Finds and repairs etcd paths that only one node has, and names the loops in which k3s and RKE2 servers overwrite their certificate.

# make release sums up all files at the end, the chart and the manifests too.
checksum:
  disable: true
changelog:
  disable: true
