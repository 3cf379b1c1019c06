rule_files: [alerts.yaml]
evaluation_interval: 1m
tests:
  - name: each fault fires its alert, under its own cluster
    interval: 1m
    input_series:
      - {series: 'certlatch_facts_synced{cluster="a",pod="1"}', values: 0x30}
      - {series: 'certlatch_facts_synced{cluster="b",pod="1"}', values: 1x30}
      - {series: 'certlatch_facts_synced{cluster="dead",pod="1"}', values: 1x5 stale}
      - {series: 'certlatch_tls_expiry_timestamp_seconds{cluster="a"}', values: 86400x30}
      - {series: 'certlatch_tls_expiry_timestamp_seconds{cluster="b"}', values: 90000000x30}
      - {series: 'certlatch_in_path{cluster="a",pod="1"}', values: 0x30}
      - {series: 'certlatch_in_path{cluster="b",pod="1"}', values: 1x30}
      - {series: 'certlatch_object_missing{cluster="a",object="kubeadm-config"}', values: 1x30}
      - {series: 'certlatch_serving_expiry_timestamp_seconds{cluster="a",object="k3s-serving"}', values: 864000x30}
      - {series: 'certlatch_serving_expiry_timestamp_seconds{cluster="b",object="k3s-serving"}', values: 60x30}
      - {series: 'certlatch_findings_total{cluster="a",object="kubeadm-config",rule="config-removed",action="deny"}', values: 0x20 1x10}
      - {series: 'certlatch_findings_total{cluster="a",object="kubeadm-config",rule="etcd-cert-node-specific",action="waived_kubeadm"}', values: 0x20 1x10}
      - {series: 'certlatch_stored_findings{cluster="a",object="kubeadm-config",rule="config-unreadable",action="deny"}', values: 1x30}
      - {series: 'certlatch_node_findings{cluster="a",node="master02",rule="etcd-handshake",action="deny"}', values: 1x30}
      - {series: 'certlatch_node_findings{cluster="b",node="master02",rule="etcd-cert-unusable",action="warn"}', values: 1x30}
      - {series: 'certlatch_node_report_overdue{cluster="a",node="master02"}', values: 1x30}
      - {series: 'certlatch_node_report_overdue{cluster="b",node="master02"}', values: 0x30}
      - {series: 'certlatch_errors_total{cluster="a",kind="panic"}', values: 0x20 1x10}
      - {series: 'up{cluster="b",instance="api"}', values: 1x30}
      - {series: 'apiserver_admission_webhook_fail_open_count{cluster="a",instance="api",name="k3s-serving.certlatch.io"}', values: 3x20 4x10}
      - {series: 'apiserver_admission_webhook_fail_open_count{cluster="b",instance="api",name="kubeadm-config.certlatch.io",type="validating"}', values: _x20 1x10}
    promql_expr_test:
      - expr: count by (alertname, cluster) (ALERTS{alertstate="firing"})
        eval_time: 25m
        exp_samples:
          - {labels: '{cluster="a",alertname="CertlatchDenied"}', value: 1}
          - {labels: '{cluster="a",alertname="CertlatchWouldDeny"}', value: 1}
          - {labels: '{cluster="a",alertname="CertlatchStoredFinding"}', value: 1}
          - {labels: '{cluster="a",alertname="CertlatchNodeFinding"}', value: 1}
          - {labels: '{cluster="b",alertname="CertlatchNodeFinding"}', value: 1}
          - {labels: '{cluster="a",alertname="CertlatchNodeReportOverdue"}', value: 1}
          - {labels: '{cluster="a",alertname="CertlatchConfigMissing"}', value: 1}
          - {labels: '{cluster="a",alertname="CertlatchServingCertificateExpiring"}', value: 1}
          - {labels: '{cluster="b",alertname="CertlatchServingCertificateExpired"}', value: 1}
          - {labels: '{cluster="a",alertname="CertlatchNotInPath"}', value: 1}
          - {labels: '{cluster="a",alertname="CertlatchFactsMissing"}', value: 1}
          - {labels: '{cluster="a",alertname="CertlatchCertificateExpiring"}', value: 1}
          - {labels: '{cluster="a",alertname="CertlatchErrors"}', value: 1}
          - {labels: '{cluster="a",alertname="CertlatchFailingOpen"}', value: 1}
          - {labels: '{cluster="b",alertname="CertlatchFailingOpen"}', value: 1}
          - {labels: '{cluster="dead",alertname="CertlatchDown"}', value: 1}

  - name: a server that is the odd one out fires one alert, with its name
    interval: 1m
    input_series:
      - {series: 'certlatch_facts_synced', values: 1x30}
      - {series: 'certlatch_cluster_findings{rule="server-keys-differ",action="deny"}', values: 1x30}
      - {series: 'certlatch_node_findings{node="own key",rule="server-keys-differ",action="deny"}', values: 1x30}
      - {series: 'certlatch_cluster_findings{rule="server-settings-differ",action="warn"}', values: 1x30}
      - {series: 'certlatch_node_findings{node="other setting",rule="server-settings-differ",action="warn"}', values: 1x30}
      - {series: 'certlatch_cluster_findings{rule="cluster-info-stale",action="warn"}', values: 1x30}
      - {series: 'certlatch_node_findings{node="healthy",rule="cluster-info-stale",action="warn"}', values: 0x30}
      - {series: 'certlatch_node_expiry_timestamp_seconds{node="healthy"}', values: 90000000x30}
      - {series: 'certlatch_node_findings{node="rotating",rule="server-keys-differ",action="warn"}', values: 0x15 1x15}
      - {series: 'certlatch_node_findings{node="stored name",rule="node-cert-lacks-name",action="warn"}', values: 1x30}
      - {series: 'certlatch_node_findings{node="copied kubelet.conf",rule="kubelet-identity-wrong",action="deny"}', values: 1x30}
      - {series: 'certlatch_node_findings{node="old admin.conf",rule="node-cert-unusable",action="warn"}', values: 1x30}
      - {series: 'certlatch_node_expiry_timestamp_seconds{node="old admin.conf"}', values: 90000000x30}
      - {series: 'certlatch_node_findings{node="expiring",rule="node-cert-unusable",action="warn"}', values: 1x30}
      - {series: 'certlatch_node_expiry_timestamp_seconds{node="expiring"}', values: 864000x30}
    promql_expr_test:
      - expr: count by (alertname, node, rule) (ALERTS{alertstate="firing"})
        eval_time: 25m
        exp_samples:
          - {labels: '{alertname="CertlatchNodeFinding",node="own key",rule="server-keys-differ"}', value: 1}
          - {labels: '{alertname="CertlatchServersDisagree",node="other setting",rule="server-settings-differ"}', value: 1}
          - {labels: '{alertname="CertlatchServersDisagree",rule="cluster-info-stale"}', value: 1}
          - {labels: '{alertname="CertlatchNodeFinding",node="stored name",rule="node-cert-lacks-name"}', value: 1}
          - {labels: '{alertname="CertlatchNodeFinding",node="copied kubelet.conf",rule="kubelet-identity-wrong"}', value: 1}
          - {labels: '{alertname="CertlatchNodeFinding",node="old admin.conf",rule="node-cert-unusable"}', value: 1}
          - {labels: '{alertname="CertlatchNodeCertificateExpiring",node="expiring"}', value: 1}

  - name: a fault of the whole cluster is not called a disagreement
    interval: 1m
    input_series:
      - {series: 'certlatch_facts_synced', values: 1x30}
      - {series: 'certlatch_cluster_findings{cluster="no kubelet-config",rule="kubeadm-needs",action="warn"}', values: 1x30}
      - {series: 'certlatch_cluster_findings{cluster="etcd is full",rule="server-down",action="warn"}', values: 1x30}
      - {series: 'certlatch_cluster_findings{cluster="foreign CA",rule="cluster-info-stale",action="deny"}', values: 1x30}
      - {series: 'certlatch_cluster_findings{cluster="one is down",rule="server-down",action="warn"}', values: 1x30}
      - {series: 'certlatch_node_findings{cluster="one is down",node="a",rule="server-down",action="warn"}', values: 1x30}
      - {series: 'certlatch_cluster_findings{cluster="healthy",rule="server-down",action="warn"}', values: 0x30}
    promql_expr_test:
      - expr: count by (alertname, cluster) (ALERTS{alertstate="firing"})
        eval_time: 25m
        exp_samples:
          - {labels: '{alertname="CertlatchClusterFinding",cluster="no kubelet-config"}', value: 1}
          - {labels: '{alertname="CertlatchClusterFinding",cluster="etcd is full"}', value: 1}
          - {labels: '{alertname="CertlatchClusterFinding",cluster="foreign CA"}', value: 1}
          - {labels: '{alertname="CertlatchNodeFinding",cluster="one is down"}', value: 1}

  - name: a loop fires whatever the verdicts
    interval: 1m
    input_series:
      - {series: 'certlatch_facts_synced', values: 1x30}
      - {series: 'certlatch_stored_changes_total{cluster="no rule knows it",object="k3s-serving"}', values: 0+4x30}
      - {series: 'certlatch_stored_changes_total{cluster="audit",object="k3s-serving"}', values: 0+600x30}
      - {series: 'certlatch_findings_total{cluster="audit",object="k3s-serving",rule="serving-cert-replay",action="would_deny"}', values: 0+600x30}
      - {series: 'certlatch_findings_total{cluster="still trying",object="k3s-serving",rule="serving-cert-churn",action="deny"}', values: 0+60x30}
      - {series: 'certlatch_findings_total{cluster="braked",object="k3s-serving",rule="serving-cert-churn",action="deny"}', values: 0x20 1x10}
      - {series: 'certlatch_findings_total{cluster="before the first scrape",object="k3s-serving",rule="serving-cert-churn",action="deny"}', values: _x20 1x10}
      - {series: 'certlatch_findings_total{cluster="a replay before it",object="k3s-serving",rule="serving-cert-replay",action="deny"}', values: _x20 196x10}
    promql_expr_test:
      - expr: count by (alertname, cluster) (ALERTS{alertstate="firing"})
        eval_time: 25m
        exp_samples:
          - {labels: '{cluster="no rule knows it",alertname="CertlatchLoopRunning"}', value: 1}
          - {labels: '{cluster="audit",alertname="CertlatchLoopRunning"}', value: 1}
          - {labels: '{cluster="still trying",alertname="CertlatchLoopRunning"}', value: 1}
          - {labels: '{cluster="still trying",alertname="CertlatchLoopBraked"}', value: 1}
          - {labels: '{cluster="braked",alertname="CertlatchLoopBraked"}', value: 1}
          - {labels: '{cluster="before the first scrape",alertname="CertlatchLoopBraked"}', value: 1}
          - {labels: '{cluster="a replay before it",alertname="CertlatchLoopBraked"}', value: 1}

  - name: with no pod at all, a dead guard is not a quiet one
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 20m
        exp_samples:
          - {labels: '{alertname="CertlatchDown"}', value: 1}

  # A pod is replaced, servers join, the bypass is used for ten minutes, and the API server is scraped
  # again after a gap, with an old count.
  - name: two healthy days fire nothing
    interval: 1m
    input_series:
      - {series: 'certlatch_facts_synced{pod="old",instance="1"}', values: 1x600 stale}
      - {series: 'certlatch_facts_synced{pod="new",instance="2"}', values: _x600 0x1 1x2280}
      - {series: 'certlatch_in_path', values: 1x1000 0x10 1x1870}
      - {series: 'certlatch_object_missing{object="kubeadm-config"}', values: 0x2880}
      - {series: 'certlatch_tls_expiry_timestamp_seconds', values: 9000000x2880}
      - {series: 'certlatch_serving_expiry_timestamp_seconds{object="k3s-serving"}', values: 11000000x2880}
      - {series: 'certlatch_stored_changes_total{object="k3s-serving"}', values: 0x800 10+15x3 55x2080}
      - {series: 'certlatch_findings_total{object="k3s-serving",rule="serving-cert-replay",action="deny"}', values: 0x800 9x2080}
      - {series: 'certlatch_findings_total{object="k3s-serving",rule="serving-cert-churn",action="deny"}', values: _x600 0x2280}
      - {series: 'certlatch_findings_total{object="k3s-serving",rule="serving-san-bloat",action="warn"}', values: 0+9x2880}
      - {series: 'certlatch_stored_findings{object="k3s-serving",rule="serving-san-bloat",action="warn"}', values: 1x2880}
      - {series: 'certlatch_node_findings{node="master01",rule="config-file-drift",action="warn"}', values: 1x2880}
      - {series: 'certlatch_node_report_overdue{node="master04"}', values: _x800 1x10 0x2070}
      - {series: 'certlatch_errors_total{kind="bad_request"}', values: 0+1x2880}
      - {series: 'up{instance="api"}', values: 1x400 0x59 1x2420}
      - {series: 'apiserver_admission_webhook_fail_open_count{instance="api",name="k3s-serving.certlatch.io"}', values: 3x400 _x60 3x2420}
      - {series: 'apiserver_admission_webhook_fail_open_count{instance="api",name="other.example.com"}', values: 0+1x2880}
    promql_expr_test:
      - {expr: 'count_over_time(ALERTS{alertstate="firing"}[2d])', eval_time: 2d, exp_samples: []}
