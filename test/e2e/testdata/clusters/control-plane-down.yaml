apiVersion: v1
kind: ConfigMap
metadata: {name: kubeadm-config, namespace: kube-system}
data:
  ClusterConfiguration: |
    apiVersion: kubeadm.k8s.io/v1beta4
    kind: ClusterConfiguration
    kubernetesVersion: v1.34.3
    controlPlaneEndpoint: api.lab.example:6443
---
apiVersion: v1
kind: ConfigMap
metadata: {name: cluster-info, namespace: kube-public}
data:
  kubeconfig: |
    apiVersion: v1
    kind: Config
    clusters:
    - name: ''
      cluster: {server: 'https://api.lab.example:6443'}
---
apiVersion: v1
kind: Node
metadata:
  name: cp1
  labels: {node-role.kubernetes.io/control-plane: ''}
status:
  addresses:
  - {type: InternalIP, address: 192.0.2.10}
  nodeInfo: {kubeletVersion: v1.34.3, containerRuntimeVersion: 'containerd://2.0.5'}
  conditions:
  - {type: Ready, status: Unknown}
---
apiVersion: v1
kind: Node
metadata:
  name: cp2
  labels: {node-role.kubernetes.io/control-plane: ''}
status:
  addresses:
  - {type: InternalIP, address: 192.0.2.11}
  nodeInfo: {kubeletVersion: v1.34.3, containerRuntimeVersion: 'containerd://2.0.5'}
  conditions:
  - {type: Ready, status: 'True'}
---
apiVersion: v1
kind: Node
metadata:
  name: cp3
  labels: {node-role.kubernetes.io/control-plane: ''}
status:
  addresses:
  - {type: InternalIP, address: 192.0.2.12}
  nodeInfo: {kubeletVersion: v1.34.3, containerRuntimeVersion: 'containerd://2.0.5'}
  conditions:
  - {type: Ready, status: 'True'}
