exemptUsers:
- breakglass
kubeadm:
  denyKubeadmWrites: true
  sharedFiles:
  - /opt/shared/client.pem
  trustFoundingNode: false
mode: audit
rules:
  api-endpoint-changed: deny
  argument-removed: deny
  argument-unknown: deny
  cluster-info-stale: deny
  config-file-drift: deny
  config-ignored-field: deny
  config-invalid-value: deny
  config-removed: deny
  config-unreadable: deny
  encryption-dropped: deny
  etcd-cert-key-mismatch: deny
  etcd-cert-node-specific: deny
  etcd-cert-unusable: deny
  etcd-data-dir-changed: deny
  etcd-endpoints-lost: deny
  etcd-file-missing: deny
  etcd-file-unavailable: deny
  etcd-handshake: deny
  etcd-manifest-drift: deny
  etcd-members-wrong: deny
  etcd-topology-changed: deny
  etcd-trust-changed: deny
  feature-gate-misplaced: deny
  file-not-mounted: deny
  kubeadm-needs: deny
  kubelet-identity-wrong: deny
  manifest-drift: deny
  manifest-shadowed: deny
  mounted-file-missing: deny
  network-identity-changed: deny
  node-cert-lacks-name: deny
  node-cert-unusable: deny
  node-specific-address: deny
  restart-pending: deny
  server-down: deny
  server-keys-differ: deny
  server-settings-differ: deny
  serving-cert-broken: deny
  serving-cert-churn: deny
  serving-cert-contested: deny
  serving-cert-expiring: deny
  serving-cert-replay: deny
  serving-issuer-changed: deny
  serving-loop-running: deny
  serving-san-bloat: deny
  serving-san-dropped: deny
  serving-san-invalid: deny
  serving-san-missing: deny
  serving-san-unsigned: deny
  serving-wildcard-skew: deny
  version-skew: deny
  versions-apart: deny
  webhook-not-answering: deny
serving:
  requiredNames:
  - lb.example.com
