# Flux runs real Helm releases, so every TLS mode works.
apiVersion: source.toolkit.fluxcd.io/v1
kind: OCIRepository
metadata:
  name: certlatch
  namespace: flux-system
spec:
  interval: 1h
  url: oci://registry.example.com/team/charts/certlatch
  ref: {tag: 0.5.0}
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: certlatch
  namespace: flux-system
spec:
  interval: 1h
  chartRef: {kind: OCIRepository, name: certlatch}
  releaseName: certlatch
  targetNamespace: certlatch
  storageNamespace: certlatch
  install: {createNamespace: true}
  values:
    mode: audit
