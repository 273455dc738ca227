# The journal units of Kubernetes and etcd, tagged journal.UNIT. containers.yaml has the reasons for most settings.
#
#   KLOG_JOURNAL   optional: a journal's folder, which has to exist. Without it, this machine's journal is read
#                  from /var/log/journal and /run/log/journal, and neither has to exist.

pipeline:
  inputs:
    - name: systemd
      alias: systemd.1
      tag: journal.*
      path: ${KLOG_JOURNAL}
      systemd_filter:
        - _SYSTEMD_UNIT=kubelet.service
        - _SYSTEMD_UNIT=etcd.service
        - _SYSTEMD_UNIT=k3s.service
        - _SYSTEMD_UNIT=k3s-agent.service
        - _SYSTEMD_UNIT=k0scontroller.service
        - _SYSTEMD_UNIT=k0sworker.service
        - _SYSTEMD_UNIT=snap.microk8s.daemon-kubelite.service
        - _SYSTEMD_UNIT=snap.microk8s.daemon-k8s-dqlite.service
        - _SYSTEMD_UNIT=snap.microk8s.daemon-etcd.service
        # What systemd says of them: starts, stops and exit codes.
        - UNIT=kubelet.service
        - UNIT=etcd.service
        - UNIT=k3s.service
        - UNIT=k3s-agent.service
        - UNIT=k0scontroller.service
        - UNIT=k0sworker.service
        - UNIT=snap.microk8s.daemon-kubelite.service
        - UNIT=snap.microk8s.daemon-k8s-dqlite.service
        - UNIT=snap.microk8s.daemon-etcd.service
      # Leave strip_underscores off: the filter tells writers apart by _SYSTEMD_UNIT and _PID.
      db: ${KLOG_STATE}/journal.db
      mem_buf_limit: 16M

  filters:
    - name: klog
      alias: klog_journal
      match: journal.*
      key: MESSAGE
      # k0s wraps the lines of the programs that it runs.
      envelope: auto
      state_file: ${KLOG_STATE}/journal.held
      spool_file: ${KLOG_STATE}/journal.spool
      cluster: ${KLOG_CLUSTER}
      node: ${NODE_NAME}
      incidents: node
      collapse_by: text
      collapse_after: ${KLOG_COLLAPSE_AFTER}
      # A journal entry has about twenty more, which together are larger than most messages.
      keep_keys: MESSAGE,_SYSTEMD_UNIT,UNIT,_PID,_HOSTNAME
      output_keys: ${KLOG_OUTPUT_KEYS}
      unique_timestamps: on
