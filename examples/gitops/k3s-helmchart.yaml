# Apply it, or put it in /var/lib/rancher/k3s/server/manifests on one server. On RKE2, swap the two serving switches.
apiVersion: helm.cattle.io/v1
kind: HelmChart
metadata:
  name: certlatch
  namespace: kube-system
spec:
  chart: oci://registry.example.com/team/charts/certlatch
  version: 0.5.0
  targetNamespace: certlatch
  createNamespace: true
  valuesContent: |
    mode: audit
    guard: {kubeadmConfig: false, k3sServing: true, rke2Serving: false}
