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
---
{{ include "certlatch.binding" (dict "root" $ "name" $name "namespace" $namespace) }}
{{- end }}
