{{- if .Values.podDisruptionBudget.enabled }}
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "certlatch.metadata" . | nindent 2 }}
spec:
  # Unlike minAvailable, this cannot block a drain where there is one replica.
  maxUnavailable: 1
  {{- if semverCompare ">=1.27.0-0" .Capabilities.KubeVersion.Version }}
  unhealthyPodEvictionPolicy: AlwaysAllow
  {{- end }}
  selector:
    matchLabels:
      {{- include "certlatch.selector" . | nindent 6 }}
{{- end }}
