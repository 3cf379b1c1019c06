apiVersion: v1
kind: Service
metadata:
  {{- include "certlatch.metadata" . | nindent 2 }}
spec:
  selector:
    {{- include "certlatch.selector" . | nindent 4 }}
  ports:
    - name: webhook
      port: {{ .Values.service.port }}
      targetPort: webhook
    - name: metrics
      port: {{ .Values.ports.metrics }}
      targetPort: metrics
