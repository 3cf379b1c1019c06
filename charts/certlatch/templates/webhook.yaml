{{- $name := include "certlatch.name" . }}
{{- $tlsMode := include "certlatch.tlsMode" . }}
{{- $caBundle := "" }}

{{- /* The Secret is in this file because a generated pair differs each time that it is asked for. */}}
{{- if eq $tlsMode "helm" }}
{{- $secret := include "certlatch.tlsSecret" . }}
{{- $data := (lookup "v1" "Secret" .Release.Namespace $secret).data }}
{{- if not $data }}
{{- $ca := genCA (printf "%s-ca" $name) 3650 }}
{{- $leaf := genSignedCert $name nil (list (include "certlatch.dnsName" .)) 3650 $ca }}
{{- $data = dict "ca.crt" (b64enc $ca.Cert) "tls.crt" (b64enc $leaf.Cert) "tls.key" (b64enc $leaf.Key) }}
{{- end }}
{{- $caBundle = get $data "ca.crt" }}
apiVersion: v1
kind: Secret
metadata:
  name: {{ $secret }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "certlatch.labels" . | nindent 4 }}
type: kubernetes.io/tls
data:
  {{- toYaml $data | nindent 2 }}
---
{{- else if eq $tlsMode "existingSecret" }}
{{- $caBundle = include "certlatch.pem" .Values.tls.caBundle | b64enc }}
{{- end }}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: {{ $name }}
  labels:
    {{- include "certlatch.labels" . | nindent 4 }}
  {{- if eq $tlsMode "certManager" }}
  annotations:
    cert-manager.io/inject-ca-from: {{ .Release.Namespace }}/{{ $name }}
  {{- end }}
webhooks:
  {{- $byName := include "certlatch.hasMatchConditions" . }}
  {{- range $resource, $objects := include "certlatch.guarded" . | fromYaml }}
  {{- range $i, $object := $objects }}
  {{- /* Without matchConditions, a second webhook on Secrets would only receive each write again. */}}
  {{- if or $byName (eq $i 0) }}
  - name: {{ $object }}.certlatch.io
    admissionReviewVersions: [v1]
    sideEffects: NoneOnDryRun
    failurePolicy: {{ $.Values.webhook.failurePolicy }}
    timeoutSeconds: {{ $.Values.webhook.timeoutSeconds }}
    clientConfig:
      service:
        name: {{ $name }}
        namespace: {{ $.Release.Namespace | quote }}
        port: {{ $.Values.service.port }}
        path: /validate
      {{- /* Even an empty key would conflict with cert-manager's injector under server-side apply. */}}
      {{- with $caBundle }}
      caBundle: {{ . }}
      {{- end }}
    rules:
      - apiGroups: [""]
        apiVersions: [v1]
        resources: [{{ $resource }}]
        operations: [CREATE, UPDATE{{ if eq $resource "configmaps" }}, DELETE{{ end }}]
        scope: Namespaced
    namespaceSelector:
      matchExpressions:
        - {key: kubernetes.io/metadata.name, operator: In, values: [kube-system]}
        - {key: certlatch.io/bypass, operator: DoesNotExist}
    {{- if $byName }}
    matchConditions:
      # request.name is empty in a collection delete.
      - name: only-{{ $object }}
        expression: "(request.operation == 'DELETE' ? oldObject : object).metadata.name == '{{ $object }}'"
    {{- end }}
  {{- end }}
  {{- end }}
  {{- end }}
