- id: certlatch
  name: certlatch check
  description: Judge kubeadm-config and the k3s and RKE2 serving Secrets
  language: golang
  # go install names the binary after its folder, cmd/webhook.
  entry: webhook check --allow-empty
  types_or: [yaml, json]
