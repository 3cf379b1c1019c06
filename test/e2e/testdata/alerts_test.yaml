rule_files: [alerts.yaml]
evaluation_interval: 1m
tests:
  - name: a healthy cluster fires nothing
    interval: 1m
    input_series:
      - {series: 'certlatch_facts_synced', values: 1x30}
      - {series: 'certlatch_tls_expiry_timestamp_seconds', values: 9000000x30}
      - {series: 'certlatch_findings_total{object="k3s-serving",rule="serving-cert-churn",action="deny"}', values: 7x30}
      - {series: 'certlatch_findings_total{object="k3s-serving",rule="serving-san-bloat",action="warn"}', values: 0+9x30}
      - {series: 'certlatch_stored_findings{object="k3s-serving",rule="serving-san-bloat",action="warn"}', values: 1x30}
      - {series: 'certlatch_errors_total{kind="bad_request"}', values: 0+1x30}
      - {series: 'apiserver_admission_webhook_fail_open_count{name="k3s-serving.certlatch.io"}', values: 3x30}
      - {series: 'apiserver_admission_webhook_fail_open_count{name="other.example.com"}', values: 0+1x30}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 25m, exp_samples: []}

  - name: each fault fires its alert
    interval: 1m
    input_series:
      - {series: 'certlatch_facts_synced', values: 0x30}
      - {series: 'certlatch_tls_expiry_timestamp_seconds', values: 86400x30}
      - {series: 'certlatch_findings_total{object="kubeadm-config",rule="config-removed",action="deny"}', values: 0x20 1x10}
      - {series: 'certlatch_findings_total{object="kubeadm-config",rule="etcd-cert-node-specific",action="waived_kubeadm"}', values: 0x20 1x10}
      - {series: 'certlatch_findings_total{object="k3s-serving",rule="serving-cert-replay",action="would_deny"}', values: 0+600x30}
      - {series: 'certlatch_stored_findings{object="kubeadm-config",rule="config-unreadable",action="deny"}', values: 1x30}
      - {series: 'certlatch_errors_total{kind="panic"}', values: 0x20 1x10}
      - {series: 'apiserver_admission_webhook_fail_open_count{name="k3s-serving.certlatch.io"}', values: 3x20 4x10}
      - {series: 'apiserver_admission_webhook_fail_open_count{name="kubeadm-config.certlatch.io"}', values: _x20 1x10}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 25m
        exp_samples:
          - {labels: '{alertname="CertlatchDenied"}', value: 1}
          - {labels: '{alertname="CertlatchWouldDeny"}', value: 2}
          - {labels: '{alertname="CertlatchStoredFinding"}', value: 1}
          - {labels: '{alertname="CertlatchLoopRunning"}', value: 1}
          - {labels: '{alertname="CertlatchFactsMissing"}', value: 1}
          - {labels: '{alertname="CertlatchCertificateExpiring"}', value: 1}
          - {labels: '{alertname="CertlatchErrors"}', value: 1}
          - {labels: '{alertname="CertlatchFailingOpen"}', value: 2}

  - name: a dead guard is not a quiet one
    interval: 1m
    input_series:
      - {series: 'certlatch_facts_synced', values: 1x5 stale}
    alert_rule_test:
      - alertname: CertlatchDown
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: No certlatch pod is being scraped.}
