# Every value is described in docs/chart.md.

# enforce or audit. Wins over policy.mode, as serve's --mode does.
mode: ""

# A change rolls the pods.
policy:
  mode: enforce
  rules: {}
  exemptUsers: []
  kubeadm:
    denyKubeadmWrites: false
    trustFoundingNode: true
    sharedFiles: []
  serving:
    requiredNames: []

# Turning one off drops its webhook and its RBAC.
guard:
  kubeadmConfig: true
  k3sServing: true
  rke2Serving: true

latch:
  enabled: false
nodeAgent:
  enabled: false
  hostPaths: [/etc/kubernetes, /etc/ssl/etcd]
  resources:
    requests: {cpu: 5m, memory: 32Mi}
    limits: {memory: 64Mi}

webhook:
  failurePolicy: Ignore
  timeoutSeconds: 3

tls:
  # auto, certManager, helm or existingSecret. Under Argo CD, pick certManager or existingSecret.
  mode: auto
  existingSecret: ""
  caBundle: ""
  clientCA: ""

image:
  registry: ""
  repository: certlatch
  tag: ""
  digest: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

replicas: 2
shutdownDelaySeconds: 5
priorityClassName: system-cluster-critical
podDisruptionBudget:
  enabled: true

# Derived in docs/performance.md. There is no CPU limit, because throttling would turn into timeouts.
resources:
  requests:
    cpu: 10m
    memory: 48Mi
  limits:
    memory: 128Mi
goMemLimit: 64MiB
env: []

hostNetwork: false
# Not 8080 and 8081: under hostNetwork those collide with kubespray's API proxy and much else.
ports:
  webhook: 9443
  metrics: 9444
  health: 9445
service:
  port: 443

podLabels: {}
podAnnotations: {}
nodeSelector: {}
affinity: {}
tolerations:
  - {key: node-role.kubernetes.io/control-plane, operator: Exists}
  - {key: node-role.kubernetes.io/master, operator: Exists}
  - {key: CriticalAddonsOnly, operator: Exists}

networkPolicy:
  enabled: false
  webhookFrom: []
  metricsFrom: []

serviceMonitor:
  enabled: false
  labels: {}
prometheusRule:
  enabled: false
  labels: {}
dashboard:
  enabled: false
  labels:
    grafana_dashboard: "1"

fullnameOverride: ""
