{{- if eq (include "certlatch.tlsMode" .) "certManager" }}
{{- $name := include "certlatch.name" . }}
{{- $metadata := include "certlatch.metadata" . | fromYaml }}
{{- if not .Values.tls.issuerRef }}
# A self-signed leaf would change its CA at each renewal, so there is a long-lived CA in between.
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  {{- merge (dict "name" (printf "%s-selfsigned" $name)) $metadata | toYaml | nindent 2 }}
spec:
  selfSigned: {}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  {{- merge (dict "name" (printf "%s-ca" $name)) $metadata | toYaml | nindent 2 }}
spec:
  isCA: true
  commonName: {{ $name }}-ca
  secretName: {{ $name }}-ca
  duration: 87600h0m0s
  privateKey: {algorithm: ECDSA, size: 256, rotationPolicy: Never}
  issuerRef: {kind: Issuer, name: {{ $name }}-selfsigned}
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  {{- merge (dict "name" (printf "%s-ca" $name)) $metadata | toYaml | nindent 2 }}
spec:
  ca:
    secretName: {{ $name }}-ca
---
{{- end }}
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  {{- toYaml $metadata | nindent 2 }}
spec:
  secretName: {{ include "certlatch.tlsSecret" . }}
  dnsNames: [{{ include "certlatch.dnsName" . }}]
  usages: [digital signature, server auth]
  duration: 2160h0m0s
  privateKey: {algorithm: ECDSA, size: 256, rotationPolicy: Always}
  issuerRef: {{ .Values.tls.issuerRef | default (dict "kind" "Issuer" "name" (printf "%s-ca" $name)) | toJson }}
{{- end }}
