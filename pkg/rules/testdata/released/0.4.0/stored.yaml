apiVersion: kubeadm.k8s.io/v1beta4
kind: ClusterConfiguration
kubernetesVersion: v1.34.3
controlPlaneEndpoint: api.example.com:6443
etcd:
  external:
    endpoints: [https://127.45.0.1:2379, https://127.45.0.2:2379]
    caFile: /etc/ssl/etcd/ssl/ca.pem
    certFile: /etc/ssl/etcd/ssl/client.pem
    keyFile: /etc/ssl/etcd/ssl/client-key.pem
apiServer:
  extraArgs:
  - {name: encryption-provider-config, value: /etc/kubernetes/pki/seal.yaml}
  - {name: audit-policy-file, value: /etc/kubernetes/pki/audit.yaml}
  certSANs: [lb.example.com]
