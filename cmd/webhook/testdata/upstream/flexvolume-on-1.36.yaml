apiVersion: v1
kind: ConfigMap
metadata: {name: kubeadm-config, namespace: kube-system}
data:
  ClusterConfiguration: |
    apiVersion: kubeadm.k8s.io/v1beta4
    kind: ClusterConfiguration
    kubernetesVersion: v1.36.2
    controllerManager:
      extraArgs:
      - {name: flex-volume-plugin-dir, value: /opt/flex}
      - {name: cloud-config, value: /opt/flex/cloud.conf}
