# Needs cert-manager: Argo CD cannot run Helm's lookup, so a pair that Helm made would change at every sync.
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: certlatch
  namespace: argocd
spec:
  project: default
  source:
    repoURL: registry.example.com/team/charts
    chart: certlatch
    targetRevision: 0.5.0
    helm:
      valuesObject:
        mode: audit
        tls: {mode: certManager}
        webhook:
          # Register the webhook once its pods are ready.
          annotations: {argocd.argoproj.io/sync-wave: "1"}
  destination:
    server: https://kubernetes.default.svc
    namespace: certlatch
  syncPolicy:
    automated: {prune: true}
    syncOptions: [CreateNamespace=true]
