apiVersion: v1
kind: ConfigMap
metadata: {name: kubeadm-config, namespace: kube-system}
data:
  ClusterConfiguration: |
    apiVersion: kubeadm.k8s.io/v1beta4
    kind: ClusterConfiguration
    kubernetesVersion: v1.34.3
    apiServer:
      extraArgs:
      - {name: service-account-issuer, value: "https://oidc.example.com"}
      - {name: service-account-issuer, value: "https://kubernetes.default.svc.cluster.local"}
