# Values for the official fluent/fluent-bit chart. They give the same pod as daemonset.yaml, which has the reasons.
#
#   helm install klog-filter fluent/fluent-bit --namespace klog-filter --values helm-values.yaml

image:
  repository: registry.example.com/fluent-bit-klog
  tag: 0.1.0

# The configuration is the one in the image, so the chart's own `config` is not read.
args:
  - --plugin=/fluent-bit/plugins/flb-filter_klog.so
  - --config=/fluent-bit/etc/klog/opensearch/fluent-bit.yaml

envFrom:
  - secretRef: {name: klog-store}
env:
  - {name: KLOG_CONTAINERS, value: /var/log/containers}
  - {name: KLOG_JOURNAL, value: /var/log/journal}
  - {name: KLOG_STATE, value: /var/lib/klog-filter}
  - {name: KLOG_LISTEN, value: 0.0.0.0}
  - {name: KLOG_PORT, value: "2020"}
  - {name: KLOG_METRICS_PORT, value: "2021"}
  - name: NODE_NAME
    valueFrom:
      fieldRef: {fieldPath: spec.nodeName}

affinity:
  nodeAffinity:
    requiredDuringSchedulingIgnoredDuringExecution:
      nodeSelectorTerms:
        - matchExpressions:
            - {key: node-role.kubernetes.io/control-plane, operator: Exists}
nodeSelector:
  kubernetes.io/os: linux
tolerations:
  - {key: node-role.kubernetes.io/control-plane, operator: Exists}
  - {key: node-role.kubernetes.io/master, operator: Exists}
  - {key: CriticalAddonsOnly, operator: Exists}
priorityClassName: system-node-critical
terminationGracePeriodSeconds: 30

rbac:
  create: false
serviceAccount:
  automountServiceAccountToken: false
securityContext:
  runAsUser: 0
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities:
    drop: [ALL]
  seccompProfile: {type: RuntimeDefault}

resources:
  requests: {cpu: 20m, memory: 64Mi}
  limits: {cpu: 500m, memory: 256Mi}

# The chart's default asks for a health check that this configuration does not turn on.
readinessProbe:
  httpGet: {path: /, port: http}

daemonSetVolumes:
  - name: logs
    hostPath: {path: /var/log, type: Directory}
  - name: state
    hostPath: {path: /var/lib/klog-filter, type: DirectoryOrCreate}
daemonSetVolumeMounts:
  - {name: logs, mountPath: /var/log, readOnly: true}
  - {name: state, mountPath: /var/lib/klog-filter}
