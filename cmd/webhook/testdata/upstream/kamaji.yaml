apiVersion: v1
kind: ConfigMap
metadata: {name: kubeadm-config, namespace: kube-system}
data:
  ClusterConfiguration: |
    apiVersion: kubeadm.k8s.io/v1beta4
    kind: ClusterConfiguration
    kubernetesVersion: v1.34.3
    etcd:
      external: {caFile: "", certFile: "", keyFile: "", endpoints: ["192.0.2.20:2379"]}
