- id: certlatch
  name: certlatch check
  description: Judge kubeadm configurations, also those of Cluster API and kind, and the k3s and RKE2 serving Secrets
  language: golang
  # go install names the binary after its folder, cmd/webhook.
  entry: webhook check --allow-empty
  # A configuration can be in a file of any name, and check passes over the others without parsing them.
  types: [text]
