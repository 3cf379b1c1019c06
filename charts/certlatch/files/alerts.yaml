groups:
  - name: certlatch
    rules:
      - alert: CertlatchDenied
        expr: sum by (object, rule) (increase(certlatch_findings_total{action="deny"}[10m])) > 0
        labels: {severity: info}
        annotations:
          summary: "{{ $labels.rule }} denied a write to {{ $labels.object }}."
      - alert: CertlatchWouldDeny
        expr: sum by (object, rule) (increase(certlatch_findings_total{action=~"would_deny|waived_kubeadm"}[10m])) > 0
        labels: {severity: warning}
        annotations:
          summary: "A write to {{ $labels.object }} broke {{ $labels.rule }}, and passed in audit mode or as kubeadm's own."
      - alert: CertlatchStoredFinding
        expr: max by (object, rule) (certlatch_stored_findings{action="deny"}) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The stored {{ $labels.object }} breaks {{ $labels.rule }}. certlatch scan prints the repair."
      - alert: CertlatchLoopRunning
        expr: sum by (object) (rate(certlatch_findings_total{rule=~"serving-cert-(replay|churn)"}[2m])) > 0.1
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "Servers keep overwriting {{ $labels.object }}, or keep trying to."
      - alert: CertlatchFactsMissing
        expr: certlatch_facts_synced == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "certlatch cannot watch the cluster, and judges by old facts or none. Its log names the watch."
      - alert: CertlatchCertificateExpiring
        expr: min(certlatch_tls_expiry_timestamp_seconds) - time() < 14 * 86400
        labels: {severity: warning}
        annotations:
          summary: "certlatch's own certificate expires within 14 days."
      - alert: CertlatchErrors
        expr: sum by (kind) (increase(certlatch_errors_total{kind!="bad_request"}[10m])) > 0
        labels: {severity: warning}
        annotations:
          summary: "certlatch could not judge or report a write ({{ $labels.kind }})."
      - alert: CertlatchFailingOpen
        # The series first appears with its first failure, which increase() does not see.
        expr: |
          sum by (name) (
            increase(apiserver_admission_webhook_fail_open_count{name=~".+[.]certlatch[.]io"}[10m]) > 0
            or
            (apiserver_admission_webhook_fail_open_count{name=~".+[.]certlatch[.]io"}
              unless apiserver_admission_webhook_fail_open_count offset 10m)
          ) > 0
        labels: {severity: warning}
        annotations:
          summary: "The API server could not call {{ $labels.name }}, and let a write through unchecked."
      - alert: CertlatchDown
        expr: absent(certlatch_facts_synced)
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "No certlatch pod is being scraped."
