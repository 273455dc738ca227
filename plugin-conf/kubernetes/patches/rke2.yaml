# RKE2: the audit log and the kubelet's. The folders above these hold the cluster's keys, so they are not mounted.
#
#   kubectl -n klog-filter patch daemonset klog-filter --patch-file plugin-conf/kubernetes/patches/rke2.yaml
spec:
  template:
    spec:
      containers:
        - name: fluent-bit
          env:
            - name: KLOG_AUDIT
              value: /var/lib/rancher/rke2/server/logs/audit.log
            - name: KLOG_FILES
              value: /var/lib/rancher/rke2/agent/logs/kubelet.log
            # That file has the node's local time, with no zone.
            - name: TZ
              value: /etc/node-localtime
          volumeMounts:
            - {name: server-logs, mountPath: /var/lib/rancher/rke2/server/logs, readOnly: true}
            - {name: agent-logs, mountPath: /var/lib/rancher/rke2/agent/logs, readOnly: true}
            - {name: localtime, mountPath: /etc/node-localtime, readOnly: true}
      volumes:
        - name: server-logs
          hostPath: {path: /var/lib/rancher/rke2/server/logs, type: DirectoryOrCreate}
        - name: agent-logs
          hostPath: {path: /var/lib/rancher/rke2/agent/logs, type: DirectoryOrCreate}
        - name: localtime
          hostPath: {path: /etc/localtime, type: FileOrCreate}
