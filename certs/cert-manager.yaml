# The webhook's own TLS, for those who manage it outside the chart. See docs/install.md.
# The names fit a release called certlatch in the namespace certlatch.
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: certlatch-selfsigned
  namespace: certlatch
spec:
  selfSigned: {}
---
# A self-signed leaf would change its CA at each renewal, so there is a long-lived CA in between.
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: certlatch-ca
  namespace: certlatch
spec:
  isCA: true
  commonName: certlatch-ca
  secretName: certlatch-ca
  duration: 87600h0m0s
  privateKey: {algorithm: ECDSA, size: 256, rotationPolicy: Never}
  issuerRef: {kind: Issuer, name: certlatch-selfsigned}
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: certlatch-ca
  namespace: certlatch
spec:
  ca:
    secretName: certlatch-ca
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: certlatch
  namespace: certlatch
spec:
  secretName: certlatch-tls
  dnsNames: [certlatch.certlatch.svc]
  usages: [digital signature, server auth]
  duration: 2160h0m0s
  privateKey: {algorithm: ECDSA, size: 256, rotationPolicy: Always}
  issuerRef: {kind: Issuer, name: certlatch-ca}
