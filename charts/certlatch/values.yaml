# docs/chart.md is generated from the comment above each value, by make docs.

# Only for the `condition` of a chart that has this one as a dependency.
enabled: true
# Shared by a parent chart and its dependencies. This chart reads nothing from it.
global: {}

# `enforce` or `audit`. Wins over `policy.mode`.
mode: ""

policy:
  # `audit` turns every denial into a warning. Any change under `policy` rolls the pods.
  mode: enforce
  # A rule's ID with `deny`, `warn` or `off`.
  rules: {}
  # User names whose writes only draw warnings.
  exemptUsers: []
  kubeadm:
    # Deny kubeadm's own writes too, although it cannot roll back.
    denyKubeadmWrites: false
    # `false` denies every node-named etcd file that is not in `sharedFiles`, whatever the nodes report.
    trustFoundingNode: true
    # Paths or patterns that you know to be on every control-plane node.
    sharedFiles: []
  serving:
    # SANs that must stay on the serving Secret, besides those that the servers' Nodes show.
    requiredNames: []

guard:
  # Guard the ConfigMap `kubeadm-config`. Turning an object off drops its webhook and its RBAC.
  kubeadmConfig: true
  # Guard the Secret `k3s-serving`.
  k3sServing: true
  # Guard the Secret `rke2-serving`.
  rke2Serving: true

latch:
  # Keep the stored etcd key pair when kubeadm uploads one that a node may lack. This is a mutating webhook; `false` leaves a purely validating install.
  enabled: true

# Connect to each API server at its own address every two minutes, to see its certificate and its keys.
askServers: true

nodeAgent:
  # Publish a report from each control-plane node every minute. It runs as root, and can read the keys under `hostPaths`.
  enabled: false
  # The node's directories that the agent sees, read-only. One that a node lacks is created there, empty.
  hostPaths: [/etc/kubernetes, /etc/ssl/etcd]
  # The agent's requests and limits.
  resources:
    requests: {cpu: 5m, memory: 32Mi}
    limits: {memory: 64Mi}

webhook:
  # `Fail` blocks the guarded writes while the pods are down. It is refused in audit mode and below Kubernetes 1.28.
  failurePolicy: Ignore
  # The longest that a hung webhook delays a write.
  timeoutSeconds: 3
  # Annotations on the webhook configurations, such as a sync wave.
  annotations: {}

tls:
  # `auto`, `certManager`, `helm` or `existingSecret`. Wherever `helm template` renders the chart, pick the second or the last.
  mode: auto
  # A cert-manager issuer of your own, with `name` and perhaps `kind` and `group`. It must put its CA in `ca.crt`.
  issuerRef: {}
  # For `existingSecret`: the Secret's name.
  existingSecret: ""
  # For `existingSecret`: its CA, as PEM or base64.
  caBundle: ""
  # PEM. Accept only API servers with a client certificate from this CA.
  clientCA: ""

image:
  # Where the image is. A chart from `make release` has this set.
  registry: ""
  # The image's name in that registry.
  repository: certlatch
  # Empty for the chart's own version.
  tag: ""
  # Wins over the tag.
  digest: ""
  # As in a pod.
  pullPolicy: IfNotPresent
# As in a pod, for the agent too.
imagePullSecrets: []

# The number of webhook pods.
replicas: 2
# How long a stopping pod keeps serving, while its endpoint is removed.
shutdownDelaySeconds: 5
# The webhook pods' priority.
priorityClassName: system-cluster-critical
podDisruptionBudget:
  # Let only one pod be evicted at a time.
  enabled: true

# The webhook's requests and limits. There is no CPU limit, because throttling would turn into timeouts.
resources:
  requests:
    cpu: 10m
    memory: 48Mi
  limits:
    memory: 128Mi
# `GOMEMLIMIT`. Keep it at half of the memory limit.
goMemLimit: 64MiB
# More environment variables for the webhook.
env: []
# `debug`, `info`, `warn` or `error`.
logLevel: info

# For API servers that cannot reach pods. A roll-out then needs one node more than there are replicas.
hostNetwork: false
ports:
  # The container's port for the API server.
  webhook: 9443
  # The port of `/metrics`. Not 8080, which under `hostNetwork` collides with kubespray's API proxy.
  metrics: 9444
  # The port of the probes.
  health: 9445
service:
  # The port that the API server calls.
  port: 443

# Labels on every object of the chart.
commonLabels: {}
# Labels on the webhook pods.
podLabels: {}
# Annotations on the webhook pods.
podAnnotations: {}
# As in a pod, for the webhook.
nodeSelector: {}
# As in a pod, for the webhook. The pods spread over nodes in any case.
affinity: {}
# As in a pod, for the webhook. The agent tolerates every taint.
tolerations:
  - {key: node-role.kubernetes.io/control-plane, operator: Exists}
  - {key: node-role.kubernetes.io/master, operator: Exists}
  - {key: CriticalAddonsOnly, operator: Exists}

networkPolicy:
  # Allow ingress to the webhook and metrics ports only.
  enabled: false
  # Who may call the webhook, or anyone if empty. API servers are usually an `ipBlock`.
  webhookFrom: []
  # Who may scrape, or anyone if empty.
  metricsFrom: []

serviceMonitor:
  # Have the Prometheus Operator scrape the pods.
  enabled: false
  # The labels by which your Prometheus selects it.
  labels: {}
prometheusRule:
  # Install the alerts for the Prometheus Operator.
  enabled: false
  # The labels by which your Prometheus selects it.
  labels: {}
dashboard:
  # Install the dashboard as a ConfigMap for Grafana's sidecar.
  enabled: false
  # The labels by which the sidecar selects it.
  labels: {grafana_dashboard: "1"}

# The name of the chart's objects, if not the release's.
fullnameOverride: ""
