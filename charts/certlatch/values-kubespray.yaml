# For kubespray: the nodes report which etcd files they have, so that the latch and fix go by proof.
# The agent runs as root and reads the nodes' keys; see docs/kubespray.md.
latch:
  enabled: true
nodeAgent:
  enabled: true
