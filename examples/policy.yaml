# For a cluster on which certlatch preflight has shown that every node has master03's pair.
rules:
  etcd-trust-changed: deny
  serving-san-bloat: "off"
kubeadm:
  sharedFiles:
    - /etc/ssl/etcd/ssl/node-master03.pem
    - /etc/ssl/etcd/ssl/node-master03-key.pem
serving:
  requiredNames: [api.example.com]
