apiVersion: v1
kind: Secret
type: kubernetes.io/tls
metadata:
  name: rke2-serving
  namespace: kube-system
  annotations:
    listener.cattle.io/cn-_.example.com-000000: "*.example.com"
data: {tls.crt: "", tls.key: ""}
