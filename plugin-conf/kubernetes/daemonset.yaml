# Fluent Bit with klog-filter on every control-plane node. Set the image, apply this file, and create the secret
# klog-store with STORE_HOST, STORE_PORT, STORE_TLS, STORE_USER and STORE_PASSWORD.
apiVersion: v1
kind: Namespace
metadata:
  name: klog-filter
  labels:
    # Host paths are allowed at no other level.
    pod-security.kubernetes.io/enforce: privileged
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: klog-filter
  namespace: klog-filter
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: klog-filter
  template:
    metadata:
      labels:
        app.kubernetes.io/name: klog-filter
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "2020"
        prometheus.io/path: /api/v2/metrics/prometheus
    spec:
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            # By the label's presence, because kubeadm gives it the value "" and k3s the value "true".
            # Before Kubernetes 1.20, the label is node-role.kubernetes.io/master.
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
      # It never calls the API server, so it has no token and no role.
      automountServiceAccountToken: false
      enableServiceLinks: false
      # Longer than Fluent Bit's grace: SIGKILL loses the lines that are held.
      terminationGracePeriodSeconds: 30
      containers:
        - name: fluent-bit
          image: registry.example.com/fluent-bit-klog:0.1.0
          # Or elasticsearch, or loki.
          args: [--config=/fluent-bit/etc/klog/opensearch/fluent-bit.yaml]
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
          ports:
            - {name: http, containerPort: 2020}
          livenessProbe:
            httpGet: {path: /, port: http}
          resources:
            requests: {cpu: 20m, memory: 64Mi}
            limits: {cpu: 500m, memory: 256Mi}
          securityContext:
            # The logs belong to root. Reading them as their owner takes no capability.
            runAsUser: 0
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
            seccompProfile: {type: RuntimeDefault}
          volumeMounts:
            # All of it, because the files in containers/ are links into pods/.
            - {name: logs, mountPath: /var/log, readOnly: true}
            - {name: state, mountPath: /var/lib/klog-filter}
      volumes:
        - name: logs
          hostPath: {path: /var/log, type: Directory}
        # The offsets and the buffer stay on the node, so a new pod goes on where the old one stopped.
        - name: state
          hostPath: {path: /var/lib/klog-filter, type: DirectoryOrCreate}
