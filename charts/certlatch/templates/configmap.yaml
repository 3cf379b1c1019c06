apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "certlatch.metadata" . | nindent 2 }}
data:
  policy.yaml: |
    {{- merge (dict "mode" (include "certlatch.mode" .)) .Values.policy | toYaml | nindent 4 }}
  {{- with .Values.tls.clientCA }}
  client-ca.crt: {{ include "certlatch.pem" . | quote }}
  {{- end }}
