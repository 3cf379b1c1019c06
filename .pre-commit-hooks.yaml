- id: certlatch
  name: certlatch check
  description: Judge the control plane's settings for kubeadm, kubespray, Cluster API, kind, k3s and RKE2
  language: golang
  # go install names the binary after its folder, cmd/webhook.
  entry: webhook check --allow-empty
  # A configuration can be in a file of any name, and check passes over the others without parsing them.
  types: [text]
  # One run sees all changed files, and judges a whole inventory when its release changes.
  require_serial: true
  # Otherwise pre-commit prints only "Passed" over a warning, or over a file that was not checked.
  verbose: true
