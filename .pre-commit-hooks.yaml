- id: certlatch
  name: certlatch check
  description: Judge the control plane's settings for kubeadm, kubespray, Cluster API, kind, k3s and RKE2
  language: golang
  # go install names the binary after its folder, cmd/webhook.
  entry: webhook check --allow-empty
  # A configuration can be in a file of any name, and check passes over the others without parsing them.
  types: [text]
