# Fluent Bit with klog-filter on every control-plane node. Set the image, apply this file, and create the secret
# klog-store with KLOG_CLUSTER, STORE_HOST, STORE_PORT, STORE_TLS, STORE_USER and STORE_PASSWORD. It can also set
# KLOG_COLLAPSE_ROUTINE and STORE_COMPRESS. The files of the optional secret klog-store-tls appear in /etc/klog-store.
# Some distributions need a patch from patches/.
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
            nodeSelectorTerms:
              - matchExpressions: [{key: node-role.kubernetes.io/control-plane, operator: Exists}]
              # kubectl warns of this one. It is all that older OpenShift nodes have, and Kubernetes before 1.20.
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
      # It never calls the API server, so it has no token and no role.
      automountServiceAccountToken: false
      enableServiceLinks: false
      # Longer than Fluent Bit's grace.
      terminationGracePeriodSeconds: 30
      containers:
        - name: fluent-bit
          image: registry.example.com/fluent-bit-klog:0.3.0
          # Or elasticsearch, loki, opentelemetry or prometheus.
          args: [--config=/fluent-bit/etc/klog/opensearch/fluent-bit.yaml]
          envFrom:
            - secretRef: {name: klog-store}
          env:
            - {name: KLOG_CONTAINERS, value: /var/log/containers}
            # The usual places on kubeadm, and OpenShift's.
            - name: KLOG_AUDIT
              value: /var/log/kubernetes/audit.log,/var/log/kubernetes/audit/audit.log,/var/log/kube-apiserver/audit.log
            - {name: KLOG_STATE, value: /var/lib/klog-filter}
            - {name: KLOG_LISTEN, value: 0.0.0.0}
            - {name: KLOG_PORT, value: "2020"}
            - {name: KLOG_METRICS_PORT, value: "2021"}
            - name: NODE_NAME
              valueFrom:
                fieldRef: {fieldPath: spec.nodeName}
          ports:
            - {name: http, containerPort: 2020}
            # Only the prometheus configuration listens here.
            - {name: metrics, containerPort: 2021}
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
            # Under SELinux, a container's usual type may neither read the node's logs nor write its state there.
            seLinuxOptions: {type: spc_t}
          volumeMounts:
            # All of it, because the files in containers/ are links into pods/.
            - {name: logs, mountPath: /var/log, readOnly: true}
            # With Docker, those are links again, to here.
            - {name: docker, mountPath: /var/lib/docker/containers, readOnly: true}
            # A journal that is not persistent, and the id under which either kind is filed.
            - {name: volatile-logs, mountPath: /run/log, readOnly: true}
            - {name: machine-id, mountPath: /etc/machine-id, readOnly: true}
            - {name: store-tls, mountPath: /etc/klog-store, readOnly: true}
            - {name: state, mountPath: /var/lib/klog-filter}
      volumes:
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
        # The offsets and the buffer stay on the node, so a new pod goes on where the old one stopped.
        - name: state
          hostPath: {path: /var/lib/klog-filter, type: DirectoryOrCreate}
