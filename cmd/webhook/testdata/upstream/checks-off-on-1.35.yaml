apiVersion: v1
kind: ConfigMap
metadata: {name: kubeadm-config, namespace: kube-system}
data:
  ClusterConfiguration: |
    apiVersion: kubeadm.k8s.io/v1beta4
    kind: ClusterConfiguration
    kubernetesVersion: v1.35.2
    encryptionAlgorithm: RSA-1024
    featureGates: {SidecarContainers: true}
    networking: {serviceSubnet: "2001:db8::/64"}
