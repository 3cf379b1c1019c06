# For kubespray: the nodes report which etcd files they have, and kubeadm's own uploads keep the pair
# that works. The agent runs as root and reads the nodes' keys; see docs/kubespray.md.
latch:
  enabled: true
nodeAgent:
  enabled: true
