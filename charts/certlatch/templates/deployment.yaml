{{- $guarded := include "certlatch.guarded" . | fromYaml }}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "certlatch.metadata" . | nindent 2 }}
spec:
  replicas: {{ .Values.replicas }}
  strategy:
    rollingUpdate:
      maxUnavailable: 0
      maxSurge: 1
  selector:
    matchLabels:
      {{- include "certlatch.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- merge (include "certlatch.labels" . | fromYaml) .Values.podLabels | toYaml | nindent 8 }}
      annotations:
        checksum/config: {{ include (print $.Template.BasePath "/configmap.yaml") . | sha256sum }}
        {{- with .Values.podAnnotations }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
    spec:
      serviceAccountName: {{ include "certlatch.name" . }}
      terminationGracePeriodSeconds: {{ add .Values.shutdownDelaySeconds 15 }}
      {{- range $key, $value := pick .Values "priorityClassName" "hostNetwork" "imagePullSecrets" "nodeSelector" "affinity" "tolerations" }}
      {{- if $value }}
      {{- dict $key $value | toYaml | nindent 6 }}
      {{- end }}
      {{- end }}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- include "certlatch.selector" . | nindent 14 }}
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: certlatch
          image: {{ include "certlatch.image" . | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args:
            - serve
            - --guard={{ concat $guarded.configmaps $guarded.secrets | join "," }}
            - --policy=/etc/certlatch/config/policy.yaml
            - --webhook-configuration={{ include "certlatch.name" . }}
            - --ask-servers={{ include "certlatch.asksServers" . }}
            - --cert-dir=/etc/certlatch/tls
            {{- if .Values.tls.clientCA }}
            - --client-ca=/etc/certlatch/config/client-ca.crt
            {{- end }}
            - --log-level={{ .Values.logLevel | default "info" }}
            - --port={{ .Values.ports.webhook }}
            - --metrics-bind-address=:{{ .Values.ports.metrics }}
            - --health-probe-bind-address=:{{ .Values.ports.health }}
            - --shutdown-delay={{ .Values.shutdownDelaySeconds }}s
          env:
            {{- prepend .Values.env (dict "name" "GOMEMLIMIT" "value" .Values.goMemLimit) | toYaml | nindent 12 }}
          ports:
            {{- range $name, $port := .Values.ports }}
            - name: {{ $name }}
              containerPort: {{ $port }}
            {{- end }}
          readinessProbe:
            httpGet: {path: /readyz, port: health}
            periodSeconds: 5
            timeoutSeconds: 3
          livenessProbe:
            httpGet: {path: /healthz, port: health}
            timeoutSeconds: 3
          resources:
            {{- toYaml .Values.resources | nindent 12 }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - {name: config, mountPath: /etc/certlatch/config, readOnly: true}
            - {name: tls, mountPath: /etc/certlatch/tls, readOnly: true}
      volumes:
        - name: config
          configMap:
            name: {{ include "certlatch.name" . }}
        - name: tls
          secret:
            secretName: {{ include "certlatch.tlsSecret" . | quote }}
