{{- $name := include "certlatch.name" . }}
{{- $labels := include "certlatch.labels" . }}
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "certlatch.metadata" . | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $name }}
  labels:
    {{- $labels | nindent 4 }}
rules:
  - apiGroups: [""]
    resources: [nodes]
    verbs: [get, list, watch]
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [clusterrolebindings]
    resourceNames: ["kubeadm:get-nodes", "kubeadm:kubelet-bootstrap", "kubeadm:cluster-admins", "kubeadm:apiserver-kubelet-client"]
    verbs: [get]
  {{- if eq (include "certlatch.asksServers" .) "true" }}
  # Each API server's token keys, and the hash of its encryption file.
  - nonResourceURLs: [/openid/v1/jwks, /metrics]
    verbs: [get]
  {{- end }}
  # These two tell whether the API server still calls the webhook.
  - apiGroups: [""]
    resources: [namespaces]
    resourceNames: [kube-system]
    verbs: [list, watch]
  - apiGroups: [admissionregistration.k8s.io]
    resources: [validatingwebhookconfigurations]
    resourceNames: [{{ $name }}]
    verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ $name }}
  namespace: kube-public
  labels:
    {{- $labels | nindent 4 }}
rules:
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [cluster-info]
    verbs: [list, watch]
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [rolebindings]
    resourceNames: ["kubeadm:bootstrap-signer-clusterinfo"]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ $name }}
  namespace: default
  labels:
    {{- $labels | nindent 4 }}
rules:
  - apiGroups: [discovery.k8s.io]
    resources: [endpointslices]
    resourceNames: [kubernetes]
    verbs: [get]
  # Its address shows which Service range the cluster has.
  - apiGroups: [""]
    resources: [services]
    resourceNames: [kubernetes]
    verbs: [get]
  # k3s and RKE2 say in an Event that a server's certificates are running out.
  - apiGroups: [""]
    resources: [events]
    verbs: [list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ $name }}
  namespace: kube-system
  labels:
    {{- $labels | nindent 4 }}
rules:
  {{- range $resource, $names := include "certlatch.guarded" . | fromYaml }}
  {{- /* An empty resourceNames would grant all of them. */}}
  {{- if $names }}
  - apiGroups: [""]
    resources: [{{ $resource }}]
    resourceNames: {{ toJson $names }}
    verbs: [list, watch]
  {{- end }}
  {{- end }}
  - apiGroups: [""]
    resources: [events]
    verbs: [create, patch]
  # The control plane's mirror pods, and what else kubeadm reads for an upgrade or a join.
  - apiGroups: [""]
    resources: [pods]
    verbs: [list]
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [kubelet-config, kube-proxy, kube-root-ca.crt]
    verbs: [get]
  {{- if (include "certlatch.guarded" . | fromYaml).secrets }}
  # The cluster's CA tells a sound serving certificate from a foreign one.
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [kube-root-ca.crt]
    verbs: [list, watch]
  {{- end }}
  # A controller manager that no longer renews its Lease shows that etcd stores nothing.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [kube-controller-manager]
    verbs: [get]
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [roles, rolebindings]
    resourceNames: ["kubeadm:nodes-kubeadm-config", "kubeadm:kubelet-config"]
    verbs: [get]
{{- range $namespace := list "" "default" "kube-public" "kube-system" }}
---
{{ include "certlatch.binding" (dict "root" $ "name" $name "namespace" $namespace) }}
{{- end }}
