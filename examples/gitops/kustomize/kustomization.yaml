# Put a release's certlatch.yaml beside this file. It needs cert-manager and Kubernetes 1.28.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - certlatch.yaml
patches:
  # Start in audit mode. The pods read their policy only at start, so take this out and restart them to enforce.
  - patch: |
      apiVersion: v1
      kind: ConfigMap
      metadata: {name: certlatch, namespace: certlatch}
      data:
        policy.yaml: |
          mode: audit
