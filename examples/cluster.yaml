# Nodes and cluster-info as kubectl prints them, cut down to the fields that certlatch reads.
apiVersion: v1
items:
- apiVersion: v1
  kind: Node
  metadata:
    creationTimestamp: "2026-03-01T10:00:00Z"
    labels:
      node-role.kubernetes.io/control-plane: ""
    name: master01
  status:
    addresses:
    - address: 192.0.2.10
      type: InternalIP
    nodeInfo:
      kubeletVersion: v1.34.3
- apiVersion: v1
  kind: Node
  metadata:
    creationTimestamp: "2026-03-01T10:02:00Z"
    labels:
      node-role.kubernetes.io/control-plane: ""
    name: master02
  status:
    addresses:
    - address: 192.0.2.11
      type: InternalIP
    nodeInfo:
      kubeletVersion: v1.34.3
- apiVersion: v1
  kind: Node
  metadata:
    creationTimestamp: "2026-03-01T10:04:00Z"
    labels:
      node-role.kubernetes.io/control-plane: ""
    name: master03
  status:
    addresses:
    - address: 192.0.2.12
      type: InternalIP
    nodeInfo:
      kubeletVersion: v1.34.3
- apiVersion: v1
  kind: ConfigMap
  metadata:
    creationTimestamp: "2026-03-01T10:00:30Z"
    name: cluster-info
    namespace: kube-public
kind: List
