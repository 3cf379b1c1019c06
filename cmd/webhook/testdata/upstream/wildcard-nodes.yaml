---
apiVersion: v1
kind: Node
metadata: {name: server-a, labels: {node-role.kubernetes.io/control-plane: "true"}}
status: {nodeInfo: {kubeletVersion: v1.34.10+rke2r1}}
---
apiVersion: v1
kind: Node
metadata: {name: server-b, labels: {node-role.kubernetes.io/control-plane: "true"}}
status: {nodeInfo: {kubeletVersion: v1.35.7+rke2r1}}
