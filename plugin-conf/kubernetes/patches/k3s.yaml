# k3s: the audit log where its hardening guide puts it, and the log that k3s writes under OpenRC.
#
#   kubectl -n klog-filter patch daemonset klog-filter --patch-file plugin-conf/kubernetes/patches/k3s.yaml
spec:
  template:
    spec:
      containers:
        - name: fluent-bit
          env:
            - name: KLOG_AUDIT
              value: /var/lib/rancher/k3s/server/logs/audit.log
            - name: KLOG_FILES
              value: /var/log/k3s.log
            # That file has the node's local time, with no zone.
            - name: TZ
              value: /etc/node-localtime
          volumeMounts:
            - {name: server-logs, mountPath: /var/lib/rancher/k3s/server/logs, readOnly: true}
            - {name: localtime, mountPath: /etc/node-localtime, readOnly: true}
      volumes:
        - name: server-logs
          hostPath: {path: /var/lib/rancher/k3s/server/logs, type: DirectoryOrCreate}
        - name: localtime
          hostPath: {path: /etc/localtime, type: FileOrCreate}
