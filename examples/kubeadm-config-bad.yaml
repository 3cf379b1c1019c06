# Only master03 has this pair, so the next upgrade fails on the other nodes.
apiVersion: v1
data:
  ClusterConfiguration: |
    apiVersion: kubeadm.k8s.io/v1beta4
    controlPlaneEndpoint: api.example.com:6443
    etcd:
      external:
        caFile: /etc/ssl/etcd/ssl/ca.pem
        certFile: /etc/ssl/etcd/ssl/node-master03.pem
        endpoints:
        - https://198.51.100.10:2379
        - https://198.51.100.11:2379
        - https://198.51.100.12:2379
        keyFile: /etc/ssl/etcd/ssl/node-master03-key.pem
    kind: ClusterConfiguration
    kubernetesVersion: v1.34.3
kind: ConfigMap
metadata:
  name: kubeadm-config
  namespace: kube-system
