{{/* Short enough for the suffixes that other names add. */}}
{{- define "certlatch.name" -}}
{{- $name := ternary .Release.Name (printf "%s-certlatch" .Release.Name) (contains "certlatch" .Release.Name) -}}
{{- .Values.fullnameOverride | default $name | trunc 50 | trimSuffix "-" -}}
{{- end }}

{{- define "certlatch.selector" -}}
app.kubernetes.io/name: certlatch
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "certlatch.labels" -}}
{{- $own := dict "app.kubernetes.io/version" (.Chart.AppVersion | replace "+" "_") "app.kubernetes.io/managed-by" .Release.Service -}}
{{- merge (include "certlatch.selector" . | fromYaml) $own (.Values.commonLabels | default dict) | toYaml -}}
{{- end }}

{{/* The metadata of an object in the release's namespace. */}}
{{- define "certlatch.metadata" -}}
name: {{ include "certlatch.name" . }}
namespace: {{ .Release.Namespace | quote }}
labels:
  {{- include "certlatch.labels" . | nindent 2 }}
{{- end }}

{{- define "certlatch.image" -}}
{{- $name := list .Values.image.registry .Values.image.repository | compact | join "/" -}}
{{- if .Values.image.digest }}{{ $name }}@{{ .Values.image.digest }}
{{- else }}{{ $name }}:{{ .Values.image.tag | default .Chart.AppVersion }}
{{- end }}
{{- end }}

{{- define "certlatch.mode" -}}
{{ .Values.mode | default .Values.policy.mode | default "enforce" }}
{{- end }}

{{/* The guarded objects' names by resource, as YAML. */}}
{{- define "certlatch.guarded" -}}
configmaps: [{{ if .Values.guard.kubeadmConfig }}kubeadm-config{{ end }}]
secrets: [{{ if .Values.guard.k3sServing }}k3s-serving,{{ end }}{{ if .Values.guard.rke2Serving }}rke2-serving{{ end }}]
{{- end }}

{{- define "certlatch.hasMatchConditions" -}}
{{- if semverCompare ">=1.28.0-0" .Capabilities.KubeVersion.Version }}true{{ end }}
{{- end }}

{{- define "certlatch.dnsName" -}}
{{ include "certlatch.name" . }}.{{ .Release.Namespace }}.svc
{{- end }}

{{/* auto stays with a pair that Helm made, so that installing cert-manager later does not swap it. */}}
{{- define "certlatch.tlsMode" -}}
{{- if ne .Values.tls.mode "auto" }}{{ .Values.tls.mode }}
{{- else if .Values.tls.issuerRef }}certManager
{{- else if not (.Capabilities.APIVersions.Has "cert-manager.io/v1") }}helm
{{- else if lookup "v1" "Secret" .Release.Namespace (printf "%s-helm-tls" (include "certlatch.name" .)) }}helm
{{- else }}certManager
{{- end }}
{{- end }}

{{- define "certlatch.tlsSecret" -}}
{{- $name := include "certlatch.name" . -}}
{{- get (dict "helm" (printf "%s-helm-tls" $name) "certManager" (printf "%s-tls" $name) "existingSecret" .Values.tls.existingSecret) (include "certlatch.tlsMode" .) -}}
{{- end }}

{{/* A value may be PEM, or PEM in base64 as a Secret shows it. */}}
{{- define "certlatch.pem" -}}
{{- ternary . (b64dec .) (contains "-----BEGIN" .) -}}
{{- end }}

{{/* A release that is upgraded with --reuse-values has no value that came after it. */}}
{{- define "certlatch.asksServers" -}}
{{- ne (toString .Values.askServers) "false" -}}
{{- end }}

{{- define "certlatch.hasLatch" -}}
{{- if and (.Values.latch).enabled .Values.guard.kubeadmConfig }}true{{ end }}
{{- end }}

{{- define "certlatch.hasAgent" -}}
{{- if (.Values.nodeAgent).enabled }}true{{ end }}
{{- end }}

{{/* Binds the role called .name, in .namespace or the whole cluster, to the ServiceAccount of that name. */}}
{{- define "certlatch.binding" -}}
{{- $kind := ternary "Role" "ClusterRole" (ne .namespace "") -}}
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata:
  name: {{ .name }}
  {{- with .namespace }}
  namespace: {{ . }}
  {{- end }}
  labels:
    {{- include "certlatch.labels" .root | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ $kind }}
  name: {{ .name }}
subjects:
  - kind: ServiceAccount
    name: {{ .name }}
    namespace: {{ .root.Release.Namespace | quote }}
{{- end }}
