{{- $metadata := include "certlatch.metadata" . | fromYaml }}
{{- if .Values.serviceMonitor.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- merge (deepCopy $metadata) (pick .Values.serviceMonitor "labels") | toYaml | nindent 2 }}
spec:
  selector:
    matchLabels:
      {{- include "certlatch.selector" . | nindent 6 }}
  endpoints:
    - port: metrics
      interval: 30s
{{- end }}
{{- if .Values.prometheusRule.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- merge (deepCopy $metadata) (pick .Values.prometheusRule "labels") | toYaml | nindent 2 }}
spec:
  {{- .Files.Get "files/alerts.yaml" | trim | nindent 2 }}
{{- end }}
{{- if .Values.dashboard.enabled }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- merge (dict "name" (printf "%s-dashboard" $metadata.name)) (deepCopy $metadata) (pick .Values.dashboard "labels") | toYaml | nindent 2 }}
data:
  certlatch.json: |
    {{- .Files.Get "files/dashboard.json" | trim | nindent 4 }}
{{- end }}
