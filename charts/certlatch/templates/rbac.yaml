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
{{- range $namespace := list "" "kube-public" "kube-system" }}
{{- $kind := ternary "Role" "ClusterRole" (ne $namespace "") }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata:
  name: {{ $name }}
  {{- with $namespace }}
  namespace: {{ . }}
  {{- end }}
  labels:
    {{- $labels | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ $kind }}
  name: {{ $name }}
subjects:
  - kind: ServiceAccount
    name: {{ $name }}
    namespace: {{ $.Release.Namespace | quote }}
{{- end }}
