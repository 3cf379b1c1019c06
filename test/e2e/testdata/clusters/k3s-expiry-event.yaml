apiVersion: v1
kind: Node
metadata:
  name: s1
  labels: {node-role.kubernetes.io/control-plane: 'true', node-role.kubernetes.io/etcd: 'true'}
  annotations: {k3s.io/node-args: '["server"]'}
status:
  addresses:
  - {type: InternalIP, address: 192.0.2.20}
  nodeInfo: {kubeletVersion: v1.33.7+k3s3, containerRuntimeVersion: 'containerd://2.0.5'}
  conditions:
  - {type: Ready, status: 'True'}
  - {type: EtcdIsVoter, status: 'True'}
---
apiVersion: v1
kind: Event
metadata: {name: s1.expiry, namespace: default}
involvedObject: {kind: Node, name: s1}
type: Warning
reason: CertificateExpirationWarning
source: {component: k3s-cert-monitor}
message: invented text
