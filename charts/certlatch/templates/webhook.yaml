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
  {{- include "certlatch.webhookMetadata" . | nindent 2 }}
webhooks:
  {{- range $resource, $objects := include "certlatch.guarded" . | fromYaml }}
  {{- $operations := ternary "CREATE, UPDATE, DELETE" "CREATE, UPDATE" (eq $resource "configmaps") }}
  {{- range $i, $object := $objects }}
  {{- /* Without matchConditions, a second webhook on Secrets would only receive each write again. */}}
  {{- if or (include "certlatch.hasMatchConditions" $) (eq $i 0) }}
  - name: {{ $object }}.certlatch.io
    failurePolicy: {{ $.Values.webhook.failurePolicy }}
    {{- include "certlatch.webhook" (dict "root" $ "caBundle" $caBundle "path" "/validate" "resource" $resource "object" $object "operations" $operations) | nindent 4 }}
  {{- end }}
  {{- end }}
  {{- end }}
{{- if include "certlatch.hasLatch" . }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  {{- include "certlatch.webhookMetadata" . | nindent 2 }}
webhooks:
  - name: latch.certlatch.io
    # Whatever webhook.failurePolicy says: the latch exists to keep kubeadm from failing.
    failurePolicy: Ignore
    {{- include "certlatch.webhook" (dict "root" . "caBundle" $caBundle "path" "/mutate" "resource" "configmaps" "object" "kubeadm-config" "operations" "UPDATE") | nindent 4 }}
{{- end }}
