# Every sum and max drops only the labels of a pod, so that those which tell clusters apart stay.
# A counter's first scrape can already show a count, which increase() does not see: hence each "unless ... offset".
# make docs fills in the rules on each line that ends in "# rules:", from the alert that each rule declares.
groups:
  - name: certlatch
    rules:
      - alert: CertlatchDenied
        expr: |
          sum without (instance, pod, action) (
            increase(certlatch_findings_total{action="deny", rule!~"serving-cert-replay|serving-cert-churn"}[10m]) > 0 # rules: replay churn
          )
        labels: {severity: info}
        annotations:
          summary: "{{ $labels.rule }} denied a write to {{ $labels.object }}."
          description: Someone or something tried a harmful edit. The Event says who and why.
          runbook: docs/on-call.md#certlatchdenied
      - alert: CertlatchWouldDeny
        expr: |
          sum without (instance, pod, action) (
            increase(certlatch_findings_total{action=~"would_deny|waived_kubeadm", rule!~"serving-cert-replay|serving-cert-churn"}[10m]) > 0 # rules: replay churn
          )
        labels: {severity: warning}
        annotations:
          summary: "A write to {{ $labels.object }} broke {{ $labels.rule }}, and passed in audit mode or as kubeadm's own."
          description: The fault is probably stored now. certlatch scan shows it, and certlatch fix may repair it.
          runbook: docs/on-call.md#certlatchwoulddeny
      - alert: CertlatchStoredFinding
        expr: max without (instance, pod, action) (certlatch_stored_findings{action="deny"}) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The stored {{ $labels.object }} breaks {{ $labels.rule }}."
          description: "The next upgrade, join or restart may fail. certlatch scan shows the fault, and certlatch rules {{ $labels.rule }} explains it."
          runbook: docs/on-call.md#certlatchstoredfinding
      - alert: CertlatchNodeFinding
        # The last line leaves a coming expiry to the alert that is made for it.
        expr: |
          max without (instance, pod, action) (
            certlatch_node_findings{action="deny"} > 0
            or certlatch_node_findings{rule=~"etcd-cert-unusable|etcd-members-wrong|node-cert-lacks-name|manifest-shadowed|server-down|kubeadm-needs"} > 0 # rules: node
            or certlatch_node_findings{rule=~"node-cert-unusable"} > 0 # rules: credentials
              unless ignoring (rule, action) certlatch_node_expiry_timestamp_seconds - time() < 30 * 86400
          )
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.node }} has {{ $labels.rule }}."
          description: That server is down, lacks something that kubeadm needs, or has a file that is missing or refused. certlatch scan says which.
          runbook: docs/on-call.md#certlatchnodefinding
      - alert: CertlatchServersDisagree
        # A denial on a node is left to CertlatchNodeFinding. The second half is for a finding that names no node.
        expr: |
          max without (instance, pod, action) (
            certlatch_node_findings{action="warn", rule=~"server-keys-differ|server-settings-differ|cluster-info-stale"} > 0 # rules: disagreement
            or certlatch_cluster_findings{action="warn", rule=~"server-keys-differ|server-settings-differ|cluster-info-stale"} > 0 # rules: disagreement
              unless ignoring (node) certlatch_node_findings > 0
          )
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ or $labels.node \"The cluster\" }} has {{ $labels.rule }}."
          description: Something that all servers must share is not the same everywhere. certlatch scan says what.
          runbook: docs/on-call.md#certlatchserversdisagree
      - alert: CertlatchClusterFinding
        # These name no node, and are not a disagreement that CertlatchServersDisagree covers.
        expr: |
          max without (instance, pod, action) (
            (
              certlatch_cluster_findings{action="deny"} > 0
              or certlatch_cluster_findings{rule!~"server-keys-differ|server-settings-differ|cluster-info-stale"} > 0 # rules: disagreement
            )
            unless ignoring (node) certlatch_node_findings > 0
          )
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The cluster has {{ $labels.rule }}."
          description: "The next upgrade or join may fail, or etcd may have stopped storing. certlatch scan says which, and certlatch rules {{ $labels.rule }} explains it."
          runbook: docs/on-call.md#certlatchclusterfinding
      - alert: CertlatchNodeCertificateExpiring
        expr: min without (instance, pod) (certlatch_node_expiry_timestamp_seconds) - time() < 30 * 86400
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "A certificate on {{ $labels.node }} expires within 30 days, or has expired."
          description: A control-plane component stops working when it does. certlatch preflight on that node names the file.
          runbook: docs/on-call.md#certlatchnodecertificateexpiring
      - alert: CertlatchNodeReportOverdue
        # A node that has just joined needs some minutes for its first report.
        expr: max without (instance, pod) (certlatch_node_report_overdue) == 1
        for: 20m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.node }} has not published its report in time."
          description: Its agent has stopped, or its last report is about to lapse. Faults on that node go unseen.
          runbook: docs/on-call.md#certlatchnodereportoverdue
      - alert: CertlatchConfigMissing
        expr: max without (instance, pod) (certlatch_object_missing) == 1
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.object }} is missing."
          description: No node can join or upgrade without it. certlatch rules config-removed explains it.
          runbook: docs/on-call.md#certlatchconfigmissing

      - alert: CertlatchLoopRunning
        # Every pod sees every stored change, but only its own share of the refused ones.
        expr: |
          max without (instance, pod) (rate(certlatch_stored_changes_total[2m])) > 0.05
          or
          sum without (instance, pod, rule, action) (rate(certlatch_findings_total{rule=~"serving-cert-replay|serving-cert-churn"}[2m])) > 0.1 # rules: replay churn
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "Writers keep overwriting {{ $labels.object }}, or keep trying to."
          description: It has changed, or a change was refused, several times a minute for 5 minutes. certlatch scan names the loop and its cause.
          runbook: docs/on-call.md#certlatchlooprunning
      - alert: CertlatchLoopBraked
        # A few replays are normal while servers join.
        expr: |
          max without (rule) (
            sum without (instance, pod, action) (
              (certlatch_findings_total{rule=~"serving-cert-churn", action="deny"} unless certlatch_findings_total offset 10m) # rules: churn
              or increase(certlatch_findings_total{rule=~"serving-cert-churn", action="deny"}[10m]) # rules: churn
            ) > 0
            or
            sum without (instance, pod, action) (
              (certlatch_findings_total{rule=~"serving-cert-replay", action="deny"} unless certlatch_findings_total offset 10m) # rules: replay
              or increase(certlatch_findings_total{rule=~"serving-cert-replay", action="deny"}[10m]) # rules: replay
            ) > 20
          )
        labels: {severity: warning}
        annotations:
          summary: "certlatch stopped a loop on {{ $labels.object }}."
          description: The Secret is quiet, but the cause may remain, and the loop would then start again without the webhook.
          runbook: docs/on-call.md#certlatchloopbraked
      - alert: CertlatchServingCertificateExpiring
        expr: min without (instance, pod) (certlatch_serving_expiry_timestamp_seconds) - time() > 0 < 30 * 86400
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The certificate in {{ $labels.object }} expires within 30 days."
          description: Servers renew at least 90 days ahead, so renewal is failing or the certificate is static.
          runbook: docs/on-call.md#certlatchservingcertificateexpiring
      - alert: CertlatchServingCertificateExpired
        expr: min without (instance, pod) (certlatch_serving_expiry_timestamp_seconds) - time() <= 0
        labels: {severity: critical}
        annotations:
          summary: "The certificate in {{ $labels.object }} has expired."
          description: Clients and agents refuse the servers. certlatch rules serving-cert-expiring explains it.
          runbook: docs/on-call.md#certlatchservingcertificateexpired

      - alert: CertlatchNotInPath
        expr: max without (instance, pod) (certlatch_in_path) == 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The API server does not call certlatch.
          description: The bypass label is set on kube-system, or the webhook configuration was deleted. Nothing is guarded.
          runbook: docs/on-call.md#certlatchnotinpath
      - alert: CertlatchFactsMissing
        expr: certlatch_facts_synced == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: certlatch cannot read part of the cluster, or reaches no API server at its own address. Its log says which.
          description: It still stops loops. But it judges writes by old facts or none, and a fault or an expiring certificate on a server may go unseen.
          runbook: docs/on-call.md#certlatchfactsmissing
      - alert: CertlatchCertificateExpiring
        expr: min without (instance, pod) (certlatch_tls_expiry_timestamp_seconds) - time() < 14 * 86400
        labels: {severity: warning}
        annotations:
          summary: certlatch's own certificate expires within 14 days.
          description: After that the API server cannot call the webhook, and writes pass unchecked.
          runbook: docs/on-call.md#certlatchcertificateexpiring
      - alert: CertlatchErrors
        expr: sum without (instance, pod) (increase(certlatch_errors_total{kind!="bad_request"}[10m])) > 0
        labels: {severity: warning}
        annotations:
          summary: "certlatch could not judge or report a write ({{ $labels.kind }})."
          description: Such a write is allowed. The log has the cause.
          runbook: docs/on-call.md#certlatcherrors
      - alert: CertlatchFailingOpen
        # The series first appears with its first failure. It is new only if that API server was scraped without it before.
        expr: |
          sum without (instance, pod, type) (
            increase(apiserver_admission_webhook_fail_open_count{name=~".+[.]certlatch[.]io"}[10m]) > 0
            or
            (
              apiserver_admission_webhook_fail_open_count{name=~".+[.]certlatch[.]io"} > 0
              unless apiserver_admission_webhook_fail_open_count offset 10m
              and ignoring (name, type) up offset 10m == 1
            )
          )
        labels: {severity: warning}
        annotations:
          summary: "The API server could not call {{ $labels.name }}, and let a write through unchecked."
          description: certlatch scan --probe shows whether it answers now, and whether a fault was stored meanwhile.
          runbook: docs/on-call.md#certlatchfailingopen
      - alert: CertlatchDown
        # absent() alone would stay quiet while any other cluster is scraped.
        expr: |
          (
            max without (instance, pod) (max_over_time(certlatch_facts_synced[1d]))
            unless max without (instance, pod) (certlatch_facts_synced)
          )
          or absent(max_over_time(certlatch_facts_synced[1d]))
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: No certlatch pod is being scraped.
          description: If the pods are down, writes pass unchecked, and no other certlatch alert can fire.
          runbook: docs/on-call.md#certlatchdown
