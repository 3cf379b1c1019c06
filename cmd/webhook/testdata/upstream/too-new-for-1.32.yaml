apiVersion: v1
kind: ConfigMap
metadata: {name: kubeadm-config, namespace: kube-system}
data:
  ClusterConfiguration: |
    apiVersion: kubeadm.k8s.io/v1beta4
    kind: ClusterConfiguration
    kubernetesVersion: v1.32.3
    encryptionAlgorithm: ECDSA-P384
    etcd:
      external:
        endpoints: ["https://192.0.2.20:2379"]
        httpEndpoints: ["https://192.0.2.20:2382"]
