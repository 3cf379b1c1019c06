# Denies the two node-named etcd files that the defaults let through: the founder's, and one that
# kubeadm itself writes. A denied kubeadm upgrade stops after it has replaced the static pods, so
# first move the cluster to a shared name, or list the path under sharedFiles.
policy:
  kubeadm:
    denyKubeadmWrites: true
    trustFoundingNode: false
