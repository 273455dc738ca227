# Values for the official fluent/fluent-bit chart. They give the same pod as daemonset.yaml, which has the reasons.
#
#   helm install klog-filter fluent/fluent-bit --namespace klog-filter --values helm-values.yaml

image:
  repository: registry.example.com/fluent-bit-klog
  tag: 0.3.0

# The configuration is the one in the image, so the chart's own `config` is not read.
args:
  - --plugin=/fluent-bit/plugins/flb-filter_klog.so
  - --config=/fluent-bit/etc/klog/opensearch/fluent-bit.yaml

envFrom:
  - secretRef: {name: klog-store}
env:
  - {name: KLOG_CONTAINERS, value: /var/log/containers}
  - name: KLOG_AUDIT
    value: /var/log/kubernetes/audit.log,/var/log/kubernetes/audit/audit.log,/var/log/kube-apiserver/audit.log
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
        - matchExpressions: [{key: node-role.kubernetes.io/control-plane, operator: Exists}]
        - matchExpressions: [{key: node-role.kubernetes.io/master, operator: Exists}]
        - matchExpressions: [{key: node-role.kubernetes.io/etcd, operator: Exists}]
        - matchExpressions: [{key: node.kubernetes.io/microk8s-controlplane, operator: Exists}]
nodeSelector:
  kubernetes.io/os: linux
tolerations:
  - {key: node-role.kubernetes.io/control-plane, operator: Exists}
  - {key: node-role.kubernetes.io/master, operator: Exists}
  - {key: node-role.kubernetes.io/etcd, operator: Exists}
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
  seLinuxOptions: {type: spc_t}

resources:
  requests: {cpu: 20m, memory: 64Mi}
  limits: {cpu: 500m, memory: 256Mi}

podAnnotations:
  prometheus.io/scrape: "true"
  prometheus.io/port: "2020"
  prometheus.io/path: /api/v2/metrics/prometheus
extraPorts:
  - {name: metrics, port: 2021, containerPort: 2021, protocol: TCP}

# The chart's default asks for a health check that this configuration does not turn on.
readinessProbe:
  httpGet: {path: /, port: http}

daemonSetVolumes:
  - name: logs
    hostPath: {path: /var/log, type: Directory}
  - name: docker
    hostPath: {path: /var/lib/docker/containers, type: DirectoryOrCreate}
  - name: volatile-logs
    hostPath: {path: /run/log, type: DirectoryOrCreate}
  - name: machine-id
    hostPath: {path: /etc/machine-id, type: FileOrCreate}
  - name: store-tls
    secret: {secretName: klog-store-tls, optional: true}
  - name: state
    hostPath: {path: /var/lib/klog-filter, type: DirectoryOrCreate}
daemonSetVolumeMounts:
  - {name: logs, mountPath: /var/log, readOnly: true}
  - {name: docker, mountPath: /var/lib/docker/containers, readOnly: true}
  - {name: volatile-logs, mountPath: /run/log, readOnly: true}
  - {name: machine-id, mountPath: /etc/machine-id, readOnly: true}
  - {name: store-tls, mountPath: /etc/klog-store, readOnly: true}
  - {name: state, mountPath: /var/lib/klog-filter}
