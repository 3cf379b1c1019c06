{{/* The metadata of both webhook configurations. */}}
{{- define "certlatch.webhookMetadata" -}}
{{- $name := include "certlatch.name" . }}
{{- $annotations := deepCopy (.Values.webhook.annotations | default dict) }}
{{- if eq (include "certlatch.tlsMode" .) "certManager" }}
{{- $_ := set $annotations "cert-manager.io/inject-ca-from" (printf "%s/%s" .Release.Namespace $name) }}
{{- end -}}
name: {{ $name }}
labels:
  {{- include "certlatch.labels" . | nindent 2 }}
{{- with $annotations }}
annotations:
  {{- toYaml . | nindent 2 }}
{{- end }}
{{- end }}

{{/* What all webhooks have in common. It takes root, caBundle, path, resource, object and operations. */}}
{{- define "certlatch.webhook" -}}
admissionReviewVersions: [v1]
sideEffects: NoneOnDryRun
timeoutSeconds: {{ .root.Values.webhook.timeoutSeconds }}
clientConfig:
  service:
    name: {{ include "certlatch.name" .root }}
    namespace: {{ .root.Release.Namespace | quote }}
    port: {{ .root.Values.service.port }}
    path: {{ .path }}
  {{- /* Even an empty key would conflict with cert-manager's injector under server-side apply. */}}
  {{- with .caBundle }}
  caBundle: {{ . }}
  {{- end }}
rules:
  - apiGroups: [""]
    apiVersions: [v1]
    resources: [{{ .resource }}]
    operations: [{{ .operations }}]
    scope: Namespaced
namespaceSelector:
  matchExpressions:
    - {key: kubernetes.io/metadata.name, operator: In, values: [kube-system]}
    - {key: certlatch.io/bypass, operator: DoesNotExist}
{{- if include "certlatch.hasMatchConditions" .root }}
matchConditions:
  # request.name is empty in a collection delete.
  - name: only-{{ .object }}
    expression: "(request.operation == 'DELETE' ? oldObject : object).metadata.name == '{{ .object }}'"
  {{- if eq .path "/mutate" }}
  # kubeadm writes each of the two on a line of its own. Most updates leave them alone, and need no second call.
  - name: only-another-etcd-pair
    expression: >-
      object.metadata.name == '{{ .object }}' &&
      [object, oldObject].all(o, has(o.data) && has(o.data.ClusterConfiguration)) &&
      object.data.ClusterConfiguration.findAll('(cert|key)File.*') != oldObject.data.ClusterConfiguration.findAll('(cert|key)File.*')
  {{- end }}
{{- end }}
{{- end }}
