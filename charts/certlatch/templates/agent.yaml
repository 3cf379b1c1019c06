{{- if include "certlatch.hasAgent" . }}
{{- $name := printf "%s-agent" (include "certlatch.name" .) }}
{{- $metadata := include "certlatch.metadata" . | fromYaml }}
{{- /* Another name label, so that the webhook's Service and budget do not select these pods. */}}
{{- $selector := dict "app.kubernetes.io/name" "certlatch-agent" "app.kubernetes.io/instance" .Release.Name }}
{{- /* helm upgrade --reuse-values takes no new defaults, so they are repeated here. */}}
{{- $agent := .Values.nodeAgent }}
{{- $hostPaths := $agent.hostPaths | default (list "/etc/kubernetes" "/etc/ssl/etcd") }}
{{- $resources := $agent.resources | default (dict "requests" (dict "cpu" "5m" "memory" "32Mi") "limits" (dict "memory" "64Mi")) }}
apiVersion: apps/v1
kind: DaemonSet
metadata:
  {{- merge (dict "name" $name) $metadata | toYaml | nindent 2 }}
spec:
  selector:
    matchLabels:
      {{- toYaml $selector | nindent 6 }}
  template:
    metadata:
      labels:
        {{- merge (deepCopy $selector) $metadata.labels | toYaml | nindent 8 }}
    spec:
      serviceAccountName: {{ $name }}
      # To reach etcd as kubeadm does, which for local etcd is on the node's loopback.
      hostNetwork: true
      {{- with .Values.imagePullSecrets }}
      imagePullSecrets:
        {{- toYaml . | nindent 8 }}
      {{- end }}
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
              - matchExpressions: [{key: node-role.kubernetes.io/control-plane, operator: Exists}]
      # One node without a report is enough to leave a path unproven.
      tolerations:
        - operator: Exists
      securityContext:
        runAsUser: 0
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: agent
          image: {{ include "certlatch.image" . | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args:
            - preflight
            - --publish
            - --interval=1m
            - --node=$(NODE_NAME)
            - --kubeconfig=
            - --root=/host
            - {{ printf "--mounts=%s" (join "," $hostPaths) | quote }}
          env:
            - name: NODE_NAME
              valueFrom: {fieldRef: {fieldPath: spec.nodeName}}
            # It has little to do, so time is cheaper than memory.
            - {name: GOGC, value: "25"}
            - {name: GOMAXPROCS, value: "1"}
          resources:
            {{- toYaml $resources | nindent 12 }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
              # kubespray's etcd directory is open to the user etcd only.
              add: [DAC_READ_SEARCH]
          volumeMounts:
            {{- range $i, $path := $hostPaths }}
            - {name: host-{{ $i }}, mountPath: {{ printf "/host%s" $path | quote }}, readOnly: true}
            {{- end }}
      volumes:
        {{- range $i, $path := $hostPaths }}
        - name: host-{{ $i }}
          hostPath: {path: {{ $path | quote }}, type: DirectoryOrCreate}
        {{- end }}
{{- end }}
