{{- /* What values.schema.json cannot express, or cannot explain. Renders nothing. */ -}}
{{- if eq .Values.webhook.failurePolicy "Fail" }}
  {{- if eq (include "certlatch.mode" .) "audit" }}
    {{- fail "webhook.failurePolicy Fail would block writes while the pods are down, which audit mode promises never to do" }}
  {{- else if not (include "certlatch.hasMatchConditions" .) }}
    {{- fail "webhook.failurePolicy Fail needs Kubernetes 1.28: without matchConditions it would block every ConfigMap and Secret in kube-system while the pods are down" }}
  {{- end }}
{{- end }}

{{- if not (or .Values.guard.kubeadmConfig .Values.guard.k3sServing .Values.guard.rke2Serving) }}
  {{- fail "every switch under guard is off, so there is nothing to guard" }}
{{- end }}

{{- if ne (list .Values.ports.webhook .Values.ports.metrics .Values.ports.health | toStrings | uniq | len) 3 }}
  {{- fail "ports.webhook, ports.metrics and ports.health must differ" }}
{{- else if eq (int .Values.service.port) (int .Values.ports.metrics) }}
  {{- fail "service.port and ports.metrics must differ" }}
{{- end }}

{{- if eq .Values.tls.mode "existingSecret" }}
  {{- if not (and .Values.tls.existingSecret .Values.tls.caBundle) }}
    {{- fail "tls.mode existingSecret needs both tls.existingSecret and tls.caBundle" }}
  {{- end }}
{{- else if or .Values.tls.existingSecret .Values.tls.caBundle }}
  {{- fail "tls.existingSecret and tls.caBundle are used only with tls.mode existingSecret" }}
{{- end }}

{{- range $key, $value := pick .Values.tls "caBundle" "clientCA" }}
  {{- $pem := include "certlatch.pem" $value }}
  {{- if and $value (or (contains "PRIVATE KEY" $pem) (not (contains "BEGIN CERTIFICATE" $pem))) }}
    {{- fail (printf "tls.%s must hold PEM certificates and no key" $key) }}
  {{- end }}
{{- end }}

{{- range $id, $_ := .Values.policy.rules }}
  {{- if not (has $id ($.Files.Lines "files/rule-ids.txt")) }}
    {{- fail (printf "policy.rules: there is no rule %s" $id) }}
  {{- end }}
{{- end }}

{{- if has "system:masters" (.Values.policy.exemptUsers | default list) }}
  {{- fail "policy.exemptUsers: system:masters is a group, and holds every server and administrator; list user names" }}
{{- end }}

{{- if and (include "certlatch.hasAgent" .) (not .Values.guard.kubeadmConfig) }}
  {{- fail "nodeAgent.enabled needs guard.kubeadmConfig" }}
{{- end }}

{{- if and .Values.tls.issuerRef (ne (include "certlatch.tlsMode" .) "certManager") }}
  {{- fail "tls.issuerRef is used only with tls.mode certManager" }}
{{- end }}

{{- if eq (toString .Values.enabled) "false" }}
  {{- fail "enabled is false, but nothing reads it: give the dependency the condition certlatch.enabled" }}
{{- end }}
